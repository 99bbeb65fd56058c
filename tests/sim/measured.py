"""The vendor's published times on a 950PR, beside the cost model's. Prints them as a table.

Run it under tests/sim/run.py.
"""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from programs import compile_program

KERNELS = Path(__file__).with_name("measured_kernels.cpp")
MEASURED_CHIP = "Ascend950PR_9589 3510 64 253952"
CYCLES_PER_US = 1650
FITTED = "fitted"  # Its figure had, or may have had, a part in choosing a constant or a rule.
REPEAT = "repeat"  # A second figure of a fitted sample.
HELD_OUT = "held out"


class Sample(NamedTuple):
    name: str
    published_us: float
    use: str
    kernel: str  # The arguments of measured_kernels.cpp.


SAMPLES = [
    Sample(*row)
    for row in [
        ("atomics 1: GM, 1,024 on one address", 87.60, FITTED, "gm_atomic 1 1024 1 32 0"),
        ("atomics 2: UB, 1,024 on one address", 1.84, FITTED, "ub_atomic 1 1024 0"),
        ("atomics 3: GM, 8 blocks", 351.47, FITTED, "gm_atomic 8 1024 1 32 0"),
        ("atomics 4: UB, then GM, 8 blocks", 2.25, HELD_OUT, "ub_atomic 8 1024 0"),
        ("atomics 5: GM, 2,048, result used", 421.59, FITTED, "gm_atomic 1 2048 1 32 1"),
        ("atomics 6: GM, 2,048", 159.88, FITTED, "gm_atomic 1 2048 1 32 0"),
        ("atomics 7: UB, 2,048, result used", 3.17, FITTED, "ub_atomic 1 2048 1"),
        ("atomics 8: UB, 2,048", 2.76, FITTED, "ub_atomic 1 2048 0"),
        ("atomics 9: 12,288 int32, result used", 15.54, FITTED, "gm_atomic 48 256 12288 32 1"),
        ("atomics 10: 1,024 int32, result used", 111.30, FITTED, "gm_atomic 48 256 1024 32 1"),
        ("atomics 11: 32 int32, result used", 2233.62, FITTED, "gm_atomic 48 256 32 32 1"),
        ("atomics 12: 1 int32, result used", 2136.16, FITTED, "gm_atomic 48 256 1 32 1"),
        ("atomics 13: 12,288 int64, result used", 9.29, FITTED, "gm_atomic 48 256 12288 64 1"),
        ("atomics 14: 1,024 int64, result used", 61.10, FITTED, "gm_atomic 48 256 1024 64 1"),
        ("atomics 15: 32 int64, result used", 1120.19, FITTED, "gm_atomic 48 256 32 64 1"),
        ("atomics 16: 1 int64, result used", 2135.92, FITTED, "gm_atomic 48 256 1 64 1"),
        ("atomics 17: 1,024 int32", 1.89, FITTED, "gm_atomic 48 256 1024 32 0"),
        ("atomics 18: 1,024 int64", 58.46, FITTED, "gm_atomic 48 256 1024 64 0"),
        ("atomics 19: as 10", 110.95, REPEAT, "gm_atomic 48 256 1024 32 1"),
        ("atomics 20: as 14", 54.28, REPEAT, "gm_atomic 48 256 1024 64 1"),
        ("empty kernel, 1 block", 3.933, FITTED, "empty 1"),
        ("empty kernel, 32 blocks", 4.413, HELD_OUT, "empty 32"),
        ("empty kernel, 128 blocks", 5.269, HELD_OUT, "empty 128"),
        ("empty kernel, 1,024 blocks", 13.687, FITTED, "empty 1024"),
        ("GELU", 348.868, HELD_OUT, "gelu 64 65536 16 8192 2"),
        ("GELU, vector time", 66.277, FITTED, "gelu 64 65536 16 8192 2 vector"),
        ("GELU and 5 more, vector time", 125.203, FITTED, "long_gelu 64 65536 16 8192 2 vector"),
        ("GELU in 2 loops, vector time", 97.184, FITTED, "split_gelu 64 65536 16 8192 2 vector"),
        ("add, 1 core", 8924.021, FITTED, "add 1 65536 512 2048 1"),
        ("add, 8 KiB tiles", 310.489, FITTED, "add 64 32768 16 2048 1"),
        ("add, 42.5 KiB tiles", 251.684, FITTED, "add 64 65536 8 10880 1"),
        ("copy in pieces of 128 B", 884.06, FITTED, "copy 64 36864 32 128"),
        ("copy in pieces of 2 KiB", 188.52, HELD_OUT, "copy 64 36864 32 2048"),
        ("integer division", 110.167, FITTED, "divide 4096 2048 1 2048 1"),
        ("division by multiplying", 98.235, FITTED, "multiply 4096 2048 1 2048 1"),
        ("floor mod, from GM", 812.063, FITTED, "direct_mod 64 16384 64"),
        ("floor mod, strided in UB", 538.098, FITTED, "strided_mod 64 32768 32 8192 2"),
        ("floor mod, in UB", 463.179, FITTED, "mod 64 32768 32 8192 2"),
        ("gather 2^21, 64 blocks", 62.649, FITTED, "gather 64 32768 2200000"),
        ("gather 2^14, 8 blocks", 8.755, HELD_OUT, "gather 8 2048 2200000"),
        ("gather 2^14, 32 blocks", 7.959, HELD_OUT, "gather 32 512 2200000"),
        ("softmax 1: 896 barriers", 31894 / CYCLES_PER_US, HELD_OUT, "softmax_by_sweeps 1 vector"),
        ("softmax 2: masks", 3413 / CYCLES_PER_US, HELD_OUT, "softmax 1 1 1 vector"),
        (
            "softmax 3: masks, 2 rows at once",
            2197 / CYCLES_PER_US,
            HELD_OUT,
            "softmax 1 2 1 vector",
        ),
        ("softmax 4", 3424 / CYCLES_PER_US, HELD_OUT, "softmax 1 1 0 vector"),
        ("softmax 5: 2 rows at once", 1785 / CYCLES_PER_US, HELD_OUT, "softmax 1 2 0 vector"),
        ("softmax of rows of 2,048", 2.823, HELD_OUT, "long_softmax 32 1 1 vector"),
        ("softmax of rows of 2,048, 2 at once", 1.673, HELD_OUT, "long_softmax 32 2 1 vector"),
        ("histogram, 4 blocks of 1,024", 255.8, HELD_OUT, "histogram 4 1024"),
        ("histogram, 16 blocks of 512", 69.9, HELD_OUT, "histogram 16 512"),
        ("sine and cosine, 512 threads", 96.22, HELD_OUT, "sincos 48"),
        ("integer division, vector time", 40.685, REPEAT, "divide 4096 2048 1 2048 1 vector"),
        (
            "division by multiplying, vector time",
            22.497,
            REPEAT,
            "multiply 4096 2048 1 2048 1 vector",
        ),
        ("floor mod, in UB, vector time", 301.474, REPEAT, "mod 64 32768 32 8192 2 vector"),
    ]
]


def modelled_us(program: Path, sample: Sample) -> float:
    environment = os.environ | {"ASCEND_SIM_CHIP": MEASURED_CHIP}
    return int(subprocess.check_output([program, *sample.kernel.split()], env=environment)) / 1000


def main() -> None:
    print("| Sample | Published, µs | Modelled, µs | Ratio | |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        program = compile_program(KERNELS, Path(folder))
        for sample in SAMPLES:
            ours, theirs = modelled_us(program, sample), sample.published_us
            figures = f"{theirs:.1f} | {ours:.1f} | {ours / theirs:.2f}"
            print(f"| {sample.name} | {figures} | {sample.use} |")


if __name__ == "__main__":
    main()
