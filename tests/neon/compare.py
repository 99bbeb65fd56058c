"""Compare the kernels of an aarch64 run_kernel, under qemu, with the portable ones. Prints "ok"."""

import math
import subprocess
import sys

import normal_oracle as oracle
import numpy as np
import torch
from support import (
    FLOATS,
    HALVES,
    INTEGERS,
    assert_identical,
    every_value,
    largest_ulp_error,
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
    dtype, count = dtype or inputs[0].dtype, len(inputs[0])
    numbers = DTYPE_CODES[inputs[0].dtype], count, (length or count) * dtype.itemsize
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

    special = torch.tensor([0, 1, 0.5, -1, 2, math.inf, math.nan], dtype=dtype)
    p = every_value(dtype) if dtype in HALVES else oracle.float64_probes(500).to(dtype)
    if dtype == torch.float32:
        p = torch.cat([p, torch.arange(0, 0x3F800000, 4099, dtype=torch.int32).view(dtype)])
    grad = torch.full_like(p, 0.003 if dtype in HALVES else 1.3e-20)
    values, slopes = neon("ndtri", p), neon("ndtri_gradient", grad, p)
    # Fused multiply-adds change the last bits, so the oracle has the last word.
    torch.testing.assert_close(values, ops.ndtri(p), equal_nan=True)
    assert_identical(neon("ndtri", special), ops.ndtri(special))
    assert not neon("ndtri_gradient", torch.zeros_like(special), special).any()
    if dtype == torch.float64:
        errors = oracle.largest_float64_errors(p, values, grad, slopes)
    else:
        y = oracle.quantile(p)
        errors = largest_ulp_error(values, y), largest_ulp_error(slopes, oracle.gradient(grad, y))
    print(f"{dtype}: ndtri {errors[0]:.2f} ulp, its gradient {errors[1]:.2f} ulp")
    assert errors[0] <= oracle.ULP[dtype]
    assert errors[1] <= oracle.GRADIENT_ULP[dtype]


if __name__ == "__main__":
    assert extension.instruction_set() == "portable"
    for dtype in torch.bool, *INTEGERS:
        check_integers(dtype)
    for dtype in FLOATS:
        check_floats(dtype)
    print("ok")
