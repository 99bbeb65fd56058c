"""Compare the functions of probes.h with stock operators, on the device that is named."""

import itertools
import sys
from functools import partial

import pytest
import torch
from support import check_derivatives
from torch import distributed as dist
from torch import func
from torch.distributed.tensor import Replicate, Shard, distribute_tensor
from torch.testing import assert_close

from torch_ascend_ops._calls import make_calls
from torch_ascend_ops._elementwise import register_elementwise

device = sys.argv[1]


def function_of(name, *first):
    register_elementwise(name, f"_{name}_backward")
    calls = make_calls(name)
    return lambda *x, out=None: calls[torch.compiler.is_dynamo_compiling()](out, *first, *x)


two, three = function_of("probe_two"), function_of("probe_three")
CASES = [
    (two, lambda a, b: a * a * b, [(4, 1), (3,)]),
    (two, lambda a, b: a * a * b, [(), (2, 300)]),
    (three, lambda a, b, c: a * b + 3 * b * c, [(2, 1, 1), (4, 1), (3,)]),
    (function_of("probe_int", 5), lambda x: 5 * x**3, [(4, 3)]),
]


def whole_numbers(shape, dtype=torch.float32):
    return torch.randint(-3, 4, shape).to(device, dtype)


def check_values(ours, stock, shapes):
    for dtypes in itertools.product([torch.float16, torch.float32], repeat=len(shapes)):
        x = list(map(whole_numbers, shapes, dtypes))
        assert_close(ours(*x), stock(*x))
        assert_close(ours(*x, out=torch.empty(0, device=device)), stock(*x).float())
        batches = [torch.stack([one, one + 1], -1) for one in x]
        assert_close(func.vmap(ours, -1)(*batches), func.vmap(stock, -1)(*batches))
    with torch.autocast(device, torch.bfloat16):
        assert ours(*(one.bfloat16() for one in x)).dtype == torch.float32


def check_transforms(ours, stock, shapes):
    x, every = list(map(whole_numbers, shapes)), tuple(range(len(shapes)))
    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager")
    assert_close(compiled(*x), stock(*x))
    for outer, inner in itertools.product([func.jacrev, func.jacfwd], repeat=2):
        if x[-1].numel() < 100:
            assert_close(*(outer(inner(f, every), every)(*x) for f in (ours, stock)))
    for in_dims in list(itertools.product([0, None], repeat=len(x)))[:-1]:
        batches = [
            a if d is None else torch.stack([a, -a]) for a, d in zip(x, in_dims, strict=True)
        ]
        assert_close(*(func.vmap(f, in_dims)(*batches) for f in (ours, stock)))


def check_on_the_cpu():
    for ours, _, shapes in CASES[::2]:
        check_derivatives(ours, [torch.rand(s).double().requires_grad_() for s in shapes])
    assert two(torch.tensor([3]), torch.tensor([0.5]).half()).dtype == torch.float16
    assert_close(two(torch.tensor([3]), torch.tensor([2, 1])), torch.tensor([18.0, 9.0]))

    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    place = partial(distribute_tensor, device_mesh=dist.init_device_mesh("cpu", (1,)))
    a, b = whole_numbers((4, 1)), whole_numbers((3,))
    for placements, result in ([Shard(0), Replicate()], 0), ([Replicate(), Shard(0)], 1):
        found = two(*(place(x, placements=[p]) for x, p in zip((a, b), placements, strict=True)))
        assert found.placements == (Shard(result),)
        assert_close(found.full_tensor(), a * a * b)


if __name__ == "__main__":
    for case in CASES:
        check_values(*case)
        check_transforms(*case)
    with pytest.raises(ValueError, match=r"probe_two: b has shape \[3\], but must broadcast"):
        two(whole_numbers((2,)), whole_numbers((3,)))
    with pytest.raises(ValueError, match="probe_int: n is -1"):
        torch.ops.torch_ascend_ops.probe_int(-1, whole_numbers((2,)))
    if device == "cpu":
        check_on_the_cpu()
    print("ok")
