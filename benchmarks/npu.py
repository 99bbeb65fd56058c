"""Time our NPU kernels against stock torch_npu, and print a Markdown table.

On the simulator, where a timing would mean nothing, print modelled costs instead.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import torch
from timing import microseconds
from torch import Tensor

import torch_ascend_ops as ops

# Of a 950PR with 64 vector cores at 1.65 GHz and 1.6 TB/s.
BYTES_PER_CORE_CYCLE = 1.6e12 / 64 / 1.65e9
CALLS_PER_WAIT = 20

Call = Callable[[], Tensor]


def cases(length: int) -> Iterator[tuple[str, Call, Call | None]]:
    for dtype in torch.int8, torch.int16, torch.int64:
        words = torch.randint(100, (length,), dtype=dtype).npu()
        yield f"population_count {dtype}", partial(ops.population_count, words), None
    for dtype in torch.float32, torch.bfloat16:
        p, *others = (torch.rand(length).to(dtype).npu() for _ in range(8))
        yield f"ndtri {dtype}", partial(ops.ndtri, p), partial(stock_ndtri, p)
        yield f"ndtri_exp {dtype}", partial(ops.ndtri_exp, -p), None
        yield f"add_n of 8 {dtype}", partial(ops.add_n, [p, *others]), partial(sum, others, p)
    yield "pack_bits", partial(ops.pack_bits, (torch.rand(length) < 0.5).npu()), None
    a, b = (torch.randint(100, (rows, 4)).npu() for rows in (8, length // 8))
    yield "hamming_distance, 256 bits", partial(ops.hamming_distance, a, b), None
    ids, weights = torch.randint(256, (length,), dtype=torch.int32).npu(), torch.rand(length).npu()
    for name, inputs in ("", [ids]), (", float32 weights", [ids, weights]):
        ours = partial(ops.bincount, *inputs, size=256)
        yield f"bincount int32, 256 bins{name}", ours, partial(torch.bincount, *inputs)


def stock_ndtri(p: Tensor) -> Tensor:
    return torch.special.ndtri(p.float()).to(p.dtype)


def repeat_and_wait(call: Call) -> None:
    for _ in range(CALLS_PER_WAIT):
        call()
    torch.npu.synchronize()


def timed_row(ours: Call, stock: Call | None) -> list[str]:
    calls = {"ours": ours} | ({"stock": stock} if stock else {})
    times = microseconds({name: partial(repeat_and_wait, call) for name, call in calls.items()})
    return [f"{time / CALLS_PER_WAIT:.1f}" for time in times.values()]


def modelled_row(ours: Call, length: int) -> list[str]:
    import ascend_sim

    torch.npu.synchronize()
    before = Counter(ascend_sim.counters())
    ours()
    torch.npu.synchronize()
    spent = Counter(ascend_sim.counters()) - before
    moved = (spent["gm_bytes_read"] + spent["gm_bytes_written"]) / length
    cycles = f"{spent['vector_cycles'] / length:.3f}" if spent["vector_cycles"] else "not modelled"
    return [f"{moved:.1f}", cycles, f"{moved / BYTES_PER_CORE_CYCLE:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=2**22)
    parser.add_argument("--time", action="store_true", help="time even on the simulator")
    args = parser.parse_args()
    modelled = find_spec("ascend_sim") and not args.time
    columns = (
        ["Bytes", "Vector cycles", "Bandwidth bound"] if modelled else ["Ours (µs)", "Stock (µs)"]
    )
    print("Modelled, for each element:\n" if modelled else "Time of a call:\n")
    print("| Case |", " | ".join(columns), "|\n| --- |" + " ---: |" * len(columns))
    for name, ours, stock in cases(args.length):
        if stock:
            torch.testing.assert_close(ours().cpu(), stock().cpu(), rtol=0.03, atol=1e-5)
        row = modelled_row(ours, args.length) if modelled else timed_row(ours, stock)
        print(f"| {name.replace('torch.', '')} |", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
