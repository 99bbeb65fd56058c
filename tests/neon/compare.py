"""Compare the kernels of an aarch64 run_kernel, under qemu, with the portable ones. Prints "ok"."""

import math
import subprocess
import sys

import numpy as np
import torch
from normal_oracle import (
    ORACLES,
    assert_within_bounds,
    float32_inputs,
    largest_errors,
    upstream_for,
)
from support import (
    FLOATS,
    HALVES,
    INTEGERS,
    assert_identical,
    every_value,
    random_bits,
)

import torch_ascend_ops as ops
from torch_ascend_ops._loader import extension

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


def check_integers(dtype):
    words = [random_bits(rng, LENGTH, dtype) for _ in range(3)]
    counts = neon("population_count", words[0], dtype=torch.uint8)
    assert_identical(counts, ops.population_count(words[0]))
    if dtype != torch.bool:
        assert_identical(neon("add_n", *words), ops.add_n(words))
    for ids in words[0], torch.randint(120, (LENGTH,)).to(dtype):
        largest = neon("largest_word", ids, dtype=torch.uint64, length=1).item()
        assert largest == ids.numpy().view(f"u{dtype.itemsize}").max()
        if dtype.itemsize < 4:
            slots = neon("to_slots", ids, dtype=torch.int32).numpy()
            assert (
                np.bincount(slots, minlength=101)[:100].tolist()
                == ops.bincount(ids, size=100).tolist()
            )


def check_floats(dtype):
    addends = [random_bits(rng, LENGTH, dtype), *torch.randn(2, LENGTH).to(dtype)]
    assert_identical(neon("add_n", *addends), ops.add_n(addends))
    if dtype in HALVES:
        assert_identical(neon("widen", addends[0], dtype=torch.float64), addends[0].double())


def check_real_function(name, dtype):
    oracle = ORACLES[name]
    special = torch.tensor([0, 1, 0.5, 2, math.inf, -math.inf, math.nan], dtype=dtype)
    x = every_value(dtype) if dtype in HALVES else torch.from_numpy(oracle.probes(500)).to(dtype)
    if dtype == torch.float32:
        x = torch.cat([x, float32_inputs(oracle, 4099)])
    grad = upstream_for(x)
    values, slopes = neon(name, x), neon(f"{name}_gradient", grad, x)
    # Fused multiply-adds change the last bits, so the oracle has the last word.
    torch.testing.assert_close(values, oracle.op(x), equal_nan=True)
    assert_identical(neon(name, special), oracle.op(special))
    assert not neon(f"{name}_gradient", torch.zeros_like(special), special).any()
    assert_within_bounds(oracle, x, largest_errors(oracle, x, values, grad, slopes))


def check_codes():
    for width in 1, 7, 8, 16, 31, 32, 64, 128, 205, 70_001:
        codes = random_bits(rng, 5 * width, torch.uint8).view(5, width)
        codes[1] = ~codes[0]
        distances = neon("hamming_distance", codes, dtype=torch.int32, length=25)
        assert_identical(distances.view(5, 5), ops.hamming_distance(codes, codes))
        bools = (codes & codes.roll(1) & 0x93).view(torch.bool)
        expected = ops.pack_bits(bools).flatten()
        assert_identical(
            neon("pack_bits", bools, dtype=torch.uint8, length=len(expected)), expected
        )
    values = torch.randint(97, 160, (1000,), dtype=torch.int32)
    keys = [value << 16 | i for i, value in enumerate(values.tolist()) if value < 100]
    assert neon("list_below", values, dtype=torch.int64).tolist() == keys + [-1] * (
        1000 - len(keys)
    )


if __name__ == "__main__":
    assert extension.instruction_set() == "portable"
    for dtype in torch.bool, *INTEGERS:
        check_integers(dtype)
    for dtype in FLOATS:
        check_floats(dtype)
        for name in ORACLES:
            check_real_function(name, dtype)
    check_codes()
    print("ok")
