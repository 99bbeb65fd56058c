"""Compare the kernels of an aarch64 run_kernel, under qemu, with the oracles. Prints "ok"."""

import itertools
import math
import subprocess
import sys

import numpy as np
import torch
from support import FLOATS, HALVES, INTEGERS, assert_identical, random_bits, round_to
from support.accuracy import assert_within_bounds, largest_errors, sample, upstream_for
from support.oracles import ORACLES
from support.softmax_oracle import Softmax

from torch_ascend_ops._selftest.cases import OPERATORS

LENGTH = 10_007
# As numbered by c10::ScalarType.
DTYPE_CODES = {
    **{torch.uint8: 0, torch.int8: 1, torch.int16: 2, torch.int32: 3, torch.int64: 4},
    **{torch.float16: 5, torch.float32: 6, torch.float64: 7, torch.bool: 11, torch.bfloat16: 15},
    **{torch.uint16: 27, torch.uint32: 28, torch.uint64: 29},
}
rng = np.random.default_rng(0)


def neon(name, *inputs, dtype=None, length=None):
    dtype, count = dtype or inputs[0].dtype, inputs[0].numel()
    numbers = (
        DTYPE_CODES[inputs[0].dtype],
        count,
        (length or count) * dtype.itemsize,
        len(inputs[0]),
    )
    command = ["qemu-aarch64", sys.argv[1], name, *map(str, numbers)]
    data = b"".join(tensor.view(torch.uint8).numpy().tobytes() for tensor in inputs)
    return torch.frombuffer(bytearray(subprocess.check_output(command, input=data)), dtype=dtype)


def check_population_count():
    for dtype in torch.bool, *INTEGERS:
        words = random_bits(rng, LENGTH, dtype)
        expected = np.bitwise_count(words.numpy().view(f"u{dtype.itemsize}"))
        assert_identical(neon("population_count", words, dtype=torch.uint8), torch.tensor(expected))


def check_add_n():
    for dtype in INTEGERS:
        words = [random_bits(rng, LENGTH, dtype) for _ in range(3)]
        assert_identical(neon("add_n", *words), torch.tensor(sum(x.numpy() for x in words)))
    for dtype in FLOATS:
        addends = [random_bits(rng, LENGTH, dtype), *torch.randn(2, LENGTH, dtype=dtype)]
        a, b, c = (x.to(torch.promote_types(dtype, torch.float32)) for x in addends)
        assert_identical(neon("add_n", *addends), (a + b + c).to(dtype))
        if dtype in HALVES:
            assert_identical(neon("widen", addends[0], dtype=torch.float64), addends[0].double())


def check_bincount():
    for dtype in torch.bool, *INTEGERS:
        for ids in random_bits(rng, LENGTH, dtype), torch.randint(120, (LENGTH,)).to(dtype):
            largest = neon("max_as_unsigned", ids, dtype=torch.uint64, length=1).item()
            assert largest == ids.numpy().view(f"u{dtype.itemsize}").max()
            if dtype.itemsize < 4:
                slots, wide = neon("to_slots", ids, dtype=torch.int32).numpy(), ids.long().numpy()
                found, kept = slots[slots < 100], wide[(wide >= 0) & (wide < 100)]
                assert sorted(found) == sorted(kept)
    for dtype, length, method in itertools.product(FLOATS, [2, 7], range(3)):
        ids, weights = torch.randint(5, (300, length)), torch.randn(300, length, dtype=dtype)
        sums = torch.zeros(300, 5, dtype=torch.float64).scatter_add(1, ids, weights.double())
        found = neon(f"fill_rows {method}", weights, ids.int(), length=sums.numel())
        assert_identical(found, round_to(sums.numpy(), dtype).flatten())


def codes_of_each_width():
    for width in 1, 7, 8, 16, 31, 32, 64, 128, 205, 70_001:
        codes = random_bits(rng, 5 * width, torch.uint8).view(5, width)
        codes[1] = ~codes[0]
        yield codes


def check_pack_bits():
    for codes, order in itertools.product(codes_of_each_width(), ["big", "little"]):
        truths = codes & codes.roll(1) & 0x93
        expected = torch.tensor(np.packbits(truths.numpy(), axis=1, bitorder=order)).flatten()
        assert_identical(neon(f"pack_bits_{order}", truths, length=len(expected)), expected)
    for dtype in FLOATS:
        floats = random_bits(rng, LENGTH, dtype)
        assert_identical(neon("is_positive", floats, dtype=torch.bool), floats > 0)


def check_unpack_bits():
    for codes, order in itertools.product(codes_of_each_width(), ["big", "little"]):
        bits = np.unpackbits(codes.numpy(), axis=1, count=-3, bitorder=order).flatten()
        assert_identical(neon(f"unpack_bits_{order}", codes, length=len(bits)), torch.tensor(bits))


def check_apply_bitmask():
    for dtype, name in itertools.product(
        INTEGERS[1:4], ["apply_bitmask", "apply_bitmask_in_place"]
    ):
        words, kept = (
            random_bits(rng, LENGTH, dtype),
            rng.random(LENGTH) < np.linspace(0, 1, LENGTH),
        )
        bitmask = torch.tensor(np.packbits(kept, bitorder="little"))
        assert_identical(neon(name, words, bitmask), words.where(torch.tensor(kept), 7))


def check_token_logprobs():
    for dtype, (rows, length) in itertools.product(FLOATS, [(20, 37), (3, 4001)]):
        logits = (4 * torch.randn(rows, length)).to(dtype)
        bitmask = random_bits(rng, length // 8 + 1, torch.uint8)
        bitmask[:3] = 255
        wide = torch.promote_types(dtype, torch.float32)
        sizes = [2 * rows * wide.itemsize, logits.nbytes]
        data = neon("token_logprobs", logits, bitmask, dtype=torch.uint8, length=sum(sizes))
        results, gradient = data.split(sizes)
        results = results.view(wide).view(2, rows)
        oracle = Softmax(logits, torch.arange(rows), 1.5, bitmask)
        oracle.check(*results)
        oracle.check_gradient(gradient.view(dtype).view_as(logits), *results)


def check_hamming_distance():
    for codes in codes_of_each_width():
        distances = neon("hamming_distance", codes, dtype=torch.int32, length=25)
        expected = np.bitwise_count((codes[:, None] ^ codes).numpy()).sum(2)
        assert distances.view(5, 5).tolist() == expected.tolist()


def check_hamming_topk():
    values = torch.randint(97, 160, (1000,), dtype=torch.int32)
    mask = torch.randint(3, (1000,), dtype=torch.uint8)
    keys = [value << 16 | i for i, value in enumerate(values.tolist()) if value < 100 and mask[i]]
    unused = [-1] * (1000 - len(keys))
    assert neon("list_below", values, mask, dtype=torch.int64).tolist() == keys + unused
    rows = mask.nonzero().flatten()
    assert_identical(neon("list_true", mask, dtype=torch.int64, length=len(rows)), rows)


def special(case, wrt, *inputs):
    """`wrt` is -1 for the value, and else the tensor of the gradient."""
    (n,) = case.ints or [53 if inputs[0].dtype == torch.float64 else 24]
    return neon(f"{case.name} {wrt} {n}", *inputs)


def check_special(oracle, dtype):
    case, count = oracle.case, 20
    if case.has_one_argument:
        count = 2**17 if dtype == torch.float32 else 200
        ends = torch.tensor([0, 1, 0.5, 2, math.inf, -math.inf, math.nan], dtype=dtype)
        torch.testing.assert_close(special(case, -1, ends), case.op(ends), equal_nan=True)
        assert not special(case, 0, torch.zeros_like(ends), ends).any()
    x = sample(oracle, dtype, count)
    grad = upstream_for(case, x[0])
    gradients = [special(case, wrt, grad, *x) for wrt in range(len(x))]
    found = largest_errors(oracle, x, grad, special(case, -1, *x), *gradients)
    assert_within_bounds(case, x[0], found)


if __name__ == "__main__":
    for name in OPERATORS:
        if name in ORACLES:
            for dtype in FLOATS:
                check_special(ORACLES[name], dtype)
        else:
            globals()[f"check_{name}"]()
    print("ok")
