"""Time the CPU kernels beside torch and NumPy, and print a Markdown table.

Run it on an idle machine: one busy core can skew the results tenfold.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

import torch_ascend_ops as ops
from torch_ascend_ops._loader import extension

ELEMENTS = 2**20
ROUNDS = 9
ROUND_SECONDS = 0.05


@dataclass
class Case:
    name: str
    peer_name: str
    ours: Callable[[], torch.Tensor]
    peer: Callable[[], torch.Tensor | np.ndarray]
    rtol: float | None = None


def ndtri_case(name: str, p: torch.Tensor) -> Case:
    def stock() -> torch.Tensor:
        # torch has no half-precision kernel.
        return torch.special.ndtri(p.to(torch.promote_types(p.dtype, torch.float32))).to(p.dtype)

    return Case(f"ndtri, {name}", "torch.special.ndtri", lambda: ops.ndtri(p), stock)


def population_count_case(name: str, dtype: torch.dtype) -> Case:
    # Not negative, because NumPy counts the bits of the absolute value.
    words = torch.randint(torch.iinfo(dtype).max, (ELEMENTS,), dtype=dtype)
    array = words.numpy()
    return Case(
        f"population_count, {name}",
        "numpy.bitwise_count",
        lambda: ops.population_count(words),
        lambda: np.bitwise_count(array),
    )


def add_n_case() -> Case:
    tensors = [torch.randn(ELEMENTS // 4) for _ in range(8)]

    def in_place_loop() -> torch.Tensor:
        total = tensors[0] + tensors[1]
        for tensor in tensors[2:]:
            total += tensor
        return total

    name = "add_n, 8 x 2^18 float32"
    return Case(name, "torch, in-place loop", lambda: ops.add_n(tensors), in_place_loop)


def bincount_case(
    name: str, ids: torch.Tensor, weights: torch.Tensor | None = None, size: int | None = None
) -> Case:
    return Case(
        f"bincount, {name}",
        "torch.bincount",
        lambda: ops.bincount(ids, weights, size=size),
        lambda: torch.bincount(ids, weights, minlength=size or 0),
        rtol=None if weights is None else 1e-4,  # torch adds float32 weights up in float32.
    )


def cases() -> Iterator[Case]:
    uniform = torch.rand(ELEMENTS)
    yield ndtri_case("float32, uniform", uniform)
    yield ndtri_case("float32, log-uniform to 1e-35", 10 ** (-35 * uniform))
    yield ndtri_case("float64, uniform", uniform.double())
    yield ndtri_case("bfloat16, uniform", uniform.bfloat16())
    yield population_count_case("int16", torch.int16)
    yield population_count_case("int64", torch.int64)
    yield add_n_case()
    ids = torch.randint(256, (ELEMENTS,))
    yield bincount_case("256 bins, int32 ids, `size`", ids.int(), size=256)
    yield bincount_case("256 bins, int32 ids", ids.int())
    yield bincount_case("256 bins, int64 ids, `size`", ids, size=256)
    yield bincount_case("256 bins, int64 ids", ids)
    yield bincount_case("256 bins, all one int64 id", torch.full_like(ids, 255))
    yield bincount_case("256 bins, int64 ids, float32 weights", ids, uniform)
    yield bincount_case("65,536 bins, int64 ids", torch.randint(2**16, (ELEMENTS,)))


def seconds_per_call(function: Callable[[], object]) -> float:
    time.sleep(0.02)  # Lets the thread pool stop spinning after the previous round.
    function()
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS:
        function()
        calls += 1
    return elapsed / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", default="", help="run the cases whose name contains this")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)

    print(f"torch {torch.__version__}, NumPy {np.__version__}", end=", ")
    print(f"{extension.instruction_set()}, {args.threads} threads\n")
    print("| Case | Ours (µs) | Peer | Peer (µs) | Speed-up |\n| --- | ---: | --- | ---: | ---: |")
    for case in cases():
        if args.only not in case.name:
            continue
        tolerance = {"rtol": case.rtol, "atol": 0} if case.rtol else {}
        torch.testing.assert_close(case.ours(), torch.as_tensor(case.peer()), **tolerance)
        rounds = [(seconds_per_call(case.ours), seconds_per_call(case.peer)) for _ in range(ROUNDS)]
        ours, peer = (1e6 * statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"| {case.name} | {ours:.0f} | {case.peer_name} | {peer:.0f} | {peer / ours:.1f}x |")


if __name__ == "__main__":
    main()
