"""Compare every NPU kernel with the CPU's, for every dtype that it takes."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from . import (
    add_n,
    bincount,
    hamming_distance,
    hamming_topk,
    ndtri,
    ndtri_exp,
    pack_bits,
    population_count,
)

_SIGNED = [torch.int8, torch.int16, torch.int32, torch.int64]
_IDS = [torch.bool, *_SIGNED, torch.uint8, torch.uint16, torch.uint32, torch.uint64]
_FLOATS = [torch.float16, torch.bfloat16, torch.float32]

# Enough for every core of the largest part, and not a whole number of registers.
_LENGTH = 300_007

# Name, function, its CPU inputs, and the relative tolerance in units of the dtype's epsilon.
_Case = tuple[str, Callable[..., Tensor], list[Tensor], float]


def _values(dtype: torch.dtype, length: int) -> Tensor:
    if dtype.is_floating_point:
        return torch.rand(length).to(dtype)
    if dtype == torch.bool:
        return (_values(torch.uint8, length) * (torch.rand(length) < 0.5)).view(dtype)
    return torch.randint(256, (length * dtype.itemsize,), dtype=torch.uint8).view(dtype)


def _probabilities(dtype: torch.dtype) -> Tensor:
    info = torch.finfo(dtype)
    special = [0, -0.0, 0.5, 1, -1, 2, math.inf, math.nan, info.tiny * info.eps, 1 - info.eps]
    uniform = torch.rand(_LENGTH // 2)
    return torch.cat([torch.tensor(special), uniform, info.tiny ** (1.1 * uniform)]).to(dtype)


def _log_probabilities(dtype: torch.dtype) -> Tensor:
    info = torch.finfo(dtype)
    special = [0, -0.0, math.log(0.5), 1, -math.inf, math.nan, -info.tiny * info.eps, info.min]
    uniform = torch.rand(_LENGTH // 2)
    return torch.cat([torch.tensor(special), uniform.log(), -(info.max ** (2 * uniform - 1))]).to(
        dtype
    )


def _gradient(op: Callable[[Tensor], Tensor], x: Tensor, grad: Tensor) -> Tensor:
    x = x.detach().requires_grad_()
    return torch.autograd.grad(op(x), x, grad)[0]


def _weight_gradient(ids: Tensor, weights: Tensor, grad: Tensor) -> Tensor:
    return _gradient(partial(bincount, ids, size=len(grad)), weights, grad)


def _search(queries: Tensor, database: Tensor) -> Tensor:
    distances, indices = hamming_topk(queries, database, 10)
    return torch.cat([distances.long(), indices])


def _cases() -> Iterator[_Case]:
    for dtype in _IDS:
        yield f"population_count {dtype}", population_count, [_values(dtype, _LENGTH)], 0
    for shape in (600, 512), (601, 499):
        bools = _values(torch.bool, math.prod(shape)).view(shape)
        yield f"pack_bits {shape}", pack_bits, [bools], 0
    for dtype in _IDS[1:]:
        codes = [_values(dtype, rows * 3).view(rows, 3) for rows in (101, 1003)]
        yield f"hamming_distance {dtype}", hamming_distance, codes, 0
    yield "hamming_topk", _search, codes, 0
    for dtype in _FLOATS:
        for op, x, epsilons in (
            (ndtri, _probabilities(dtype), 6),
            (ndtri_exp, _log_probabilities(dtype), 12),
        ):
            narrow = dtype != torch.float32
            yield f"{op.__name__} {dtype}", op, [x], 1.5 if narrow else epsilons
            inputs = [x, torch.full_like(x, 2**-10 if op is ndtri else 1)]
            yield (
                f"{op.__name__} gradient {dtype}",
                partial(_gradient, op),
                inputs,
                1.5 if narrow else 14,
            )
    for dtype in [torch.int32, torch.int64, *_FLOATS]:
        for count, length in (3, _LENGTH), (150, 5001):
            tensors = [_values(dtype, length) for _ in range(count)]
            yield f"add_n of {count} {dtype}", lambda *tensors: add_n(tensors), tensors, 0

    for dtype in _FLOATS[:2]:
        tensors = [_values(dtype, _LENGTH) for _ in range(3)]
        yield f"add_n of {dtype} in float32", lambda *x: add_n(x, dtype=torch.float32), tensors, 0

    ids = torch.randint(-1, 101, (_LENGTH,))
    for dtype in _IDS:
        yield f"bincount {dtype} ids", bincount, [ids.abs().to(dtype)], 0
        inputs = [ids.to(dtype), _values(torch.float32, _LENGTH), torch.rand(100)]
        yield f"bincount gradient, {dtype} ids", _weight_gradient, inputs, 0
    rows = ids[: _LENGTH // 3000 * 3000].view(-1, 1000, 3)
    for dtype in [*_IDS[:-2], *_FLOATS]:
        weights = _values(dtype, rows.numel()).view_as(rows)
        for size, dim in (100, None), (100_000, None), (100, 1):
            name = f"bincount {dtype} weights, size={size}, dim={dim}"
            yield name, partial(bincount, size=size, dim=dim), [rows, weights], 1
        wider = torch.float32 if dtype.is_floating_point else torch.int64
        yield (
            f"bincount of {dtype} in {wider}",
            partial(bincount, size=100, dtype=wider),
            [rows[:9], weights[:9]],
            1,
        )


def selftest(device: torch.device) -> bool:
    """Print a line for each case, and return whether all passed."""
    os.environ["TORCH_ASCEND_OPS_STRICT"] = "1"  # A call that went to the CPU would prove nothing.
    torch.manual_seed(0)
    results = []
    for name, function, inputs, epsilons in _cases():
        expected = function(*inputs)
        rtol = epsilons * torch.finfo(expected.dtype).eps if expected.is_floating_point() else 0
        try:
            actual = function(*(tensor.to(device) for tensor in inputs)).cpu()
            torch.testing.assert_close(actual, expected, rtol=rtol, atol=0, equal_nan=True)
        except (AssertionError, RuntimeError) as error:
            print(f"FAILED {name}: {error}", flush=True)
            results.append(False)
        else:
            print(f"ok     {name}", flush=True)
            results.append(True)
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return all(results)
