"""Time our NPU kernels against stock torch_npu, and print a Markdown table.

On the simulator, where a timing would mean nothing, print modelled times instead.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import plain_atomics
import torch
from timing import microseconds
from torch import Tensor
from torch.distributions import Beta

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import ONE_ARGUMENT, SEVERAL_ARGUMENTS, SPECIAL

BYTES_PER_MICROSECOND = 1.6e6  # Of a 950PR.
CALLS_PER_WAIT = 20

Call = partial[Any]
Case = tuple[str, Call, Call | None]


def elementwise_cases(length: int) -> Iterator[Case]:
    for dtype in torch.int8, torch.int16, torch.int64:
        words = torch.randint(100, (length,), dtype=dtype).npu()
        yield f"population_count {dtype}", partial(ops.population_count, words), None
    for dtype in torch.float32, torch.bfloat16:
        p, *others = (torch.rand(length).to(dtype).npu() for _ in range(8))
        for name, case in ONE_ARGUMENT.items():
            (x,), stock = case.inputs(p), getattr(torch.special, name, None)
            yield f"{name} {dtype}", partial(case.op, x), stock and partial(in_float32, stock, x)
        yield f"add_n of 8 {dtype}", partial(ops.add_n, [p, *others]), partial(sum, others, p)
    for width in 1024, 100:
        bools = (torch.rand(8 * length // width, width) < 0.5).npu()
        yield f"pack_bits {len(bools):,} x {width:,}", partial(ops.pack_bits, bools), None
    floats = torch.randn(2 * length // 1024, 1024).npu()
    yield (
        f"pack_bits {len(floats):,} x 1,024 float32",
        partial(ops.pack_bits, floats, threshold=0),
        None,
    )
    for count in 1024, 100:
        codes = torch.randint(256, (8 * length // count, -(-count // 8)), dtype=torch.uint8).npu()
        yield (
            f"unpack_bits {len(codes):,} x {count:,}",
            partial(ops.unpack_bits, codes, count),
            None,
        )
    rows = max(length >> 17, 1)
    bitmask = torch.randint(2**31, (rows, 4748), dtype=torch.int32).npu()
    for dtype in torch.float32, torch.bfloat16:
        mask = partial(ops.apply_bitmask, torch.randn(rows, 151_936).to(dtype).npu(), bitmask)
        yield f"apply_bitmask {rows} x 151,936 {dtype}", mask, None
    listed = partial(mask, rows=torch.arange(rows).npu())
    yield "The same, with every row listed", listed, None
    yield "The same, with a compact mask", partial(listed, compact=True), None


def long_cases(length: int) -> Iterator[Case]:
    """Those that run on SIMT threads, but for xlog1py, on a sixteenth of the elements."""
    for name, case in SEVERAL_ARGUMENTS.items():
        x = case.draw(length if name == "xlog1py" else length // 16)
        yield f"{name}, {len(x[0]):,}", partial(case.op, *(each.npu() for each in x)), None
    a, b, p = (each.npu() for each in SPECIAL["betainc"].draw(length // 16))
    ops.accelerate_torch()
    for name, *call in [
        ("Gamma samples", torch._standard_gamma, a),
        ("Their gradient", torch._standard_gamma_grad, a, torch._standard_gamma(a)),
        ("Dirichlet samples, rows of 16", torch._sample_dirichlet, a.view(-1, 16)),
        ("Their gradient", torch._dirichlet_grad, Beta(a, b).sample(), a, a + b),
        ("Poisson samples", torch.poisson, a),
        ("Binomial samples", torch.binomial, a.ceil(), p),
    ]:
        yield f"{name}, {len(a):,}", partial(*call), None
    ops.accelerate_torch(False)


def logprob_cases(length: int) -> Iterator[Case]:
    raw = torch.ops.torch_ascend_ops
    shapes = [
        (4, 151_936),
        (length >> 16, 151_936),
        (length >> 12, 151_936),
        (length // 1024, 1000),
        (length // 32, 8),
        (length // 64, 17),
    ]
    for rows, width in shapes:
        logits, ids = torch.randn(rows, width).bfloat16().npu(), torch.zeros(rows).long().npu()
        name = f"token_logprobs {rows:,} x {width:,} bfloat16"
        yield name, partial(ops.token_logprobs, logits, ids), None
        inputs = logits, ids, 1.0, None
        backward = partial(raw._token_logprobs_backward, *raw._token_logprobs(*inputs), *inputs)
        yield f"{name}, backward", backward, None


def hamming_cases(length: int) -> Iterator[Case]:
    for queries, rows in (256, length // 64), (1, length // 4):
        a, b = (torch.randint(2**62, (count, 4)).npu() for count in (queries, rows))
        shape = f"{queries} x {rows:,}"
        yield f"hamming_distance {shape}", partial(ops.hamming_distance, a, b), None
        yield f"hamming_topk {shape}, k = 10", partial(ops.hamming_topk, a, b, 10), None
        mask = (torch.rand(rows) < 0.5).npu()
        yield "The same, with a mask", partial(ops.hamming_topk, a, b, 10, mask=mask), None
    a, b = b[:32], b[: length // 64]
    yield f"hamming_topk 32 x {len(b):,}, k = 1,000", partial(ops.hamming_topk, a, b, 1000), None


def bincount_cases(length: int, modelled: bool) -> Iterator[Case]:
    def case(name: str, bins: int, ids: Tensor, *weights: Tensor) -> Case:
        inputs = [tensor.npu() for tensor in (ids, *weights)]
        ours = partial(ops.bincount, *inputs, size=bins, dim=-1)
        stock = partial(torch.bincount, *inputs, minlength=bins) if ids.ndim == 1 else None
        if modelled and stock and ids.dtype == torch.int32:
            stock = partial(plain_atomics.bincount, bins, ids, *weights)
        return f"bincount {bins:,} bins{name}", ours, stock

    def uniform(bins: int) -> Tensor:
        return torch.randint(bins, (length,), dtype=torch.int32)

    yield case("", 256, uniform(256))
    yield case(", one id", 256, uniform(1))
    yield case(", 4,096 ids", 256, uniform(256)[:4096])
    yield case(", int64 ids", 256, uniform(256).long())
    yield case(", rows of 1,024", 256, uniform(256).view(-1, 1024))
    yield case(", rows of 32", 16, uniform(16).view(-1, 32))
    for bins in 50_000, 150_000, 1_000_000:
        yield case("", bins, uniform(bins))
        yield case(", Zipf", bins, (bins ** torch.rand(length)).int() - 1)
    for bins in 256, 50_000:
        yield case(", float32 weights", bins, uniform(bins), torch.randn(length))
        yield case(", their cubes", bins, uniform(bins), torch.randn(length) ** 3)


def in_float32(function: Any, x: Tensor) -> Tensor:
    return function(x.float()).to(x.dtype)


def repeat_and_wait(call: Call) -> None:
    for _ in range(CALLS_PER_WAIT):
        call()
    torch.npu.synchronize()


def timed_row(ours: Call, stock: Call | None) -> list[str]:
    calls = {"ours": ours} | ({"stock": stock} if stock else {})
    times = microseconds({name: partial(repeat_and_wait, call) for name, call in calls.items()})
    return [f"{time / CALLS_PER_WAIT:.1f}" for time in times.values()]


def spent_by(call: Call) -> Counter[str]:
    import ascend_sim

    torch.npu.synchronize()
    before = Counter(ascend_sim.counters())
    call()
    torch.npu.synchronize()
    return Counter(ascend_sim.counters()) - before


def modelled_row(ours: Call, stock: Call | None) -> list[str]:
    spent = spent_by(ours)
    row = [f"{spent['modelled_ns'] / 1000:.1f}", str(spent["launches"]), ""]
    if stock and stock.func is plain_atomics.bincount:  # Stock operators are not modelled.
        row[-1] = f"{spent_by(stock)['modelled_ns'] / 1000:.1f}"
    return row


def bytes_in(value: object) -> int:
    if isinstance(value, list | tuple):
        return sum(map(bytes_in, value))
    return value.nbytes if isinstance(value, Tensor) else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=2**22, help="rounded up to 2^16")
    parser.add_argument("--only", default="", help="the cases whose names start with this")
    parser.add_argument("--time", action="store_true", help="time even on the simulator")
    args = parser.parse_args()
    length = -(-args.length // 2**16) * 2**16
    modelled = find_spec("ascend_sim") is not None and not args.time
    columns = (
        ["Modelled (µs)", "Launches", "Plain atomics (µs)"]
        if modelled
        else ["Ours (µs)", "Stock (µs)"]
    )
    print(
        "| Case | Bound (µs) |", " | ".join(columns), "|\n| --- |" + " ---: |" * (len(columns) + 1)
    )
    torch.manual_seed(0)
    bincounts = partial(bincount_cases, modelled=modelled)
    for cases in elementwise_cases, long_cases, logprob_cases, hamming_cases, bincounts:
        for name, ours, stock in cases(length):
            if not name.startswith(args.only):
                continue
            result = ours()
            if stock:
                torch.testing.assert_close(
                    result.cpu(), stock().cpu(), rtol=0.03, atol=1e-3, check_dtype=False
                )
            bound = bytes_in([ours.args, result]) / BYTES_PER_MICROSECOND
            row = modelled_row(ours, stock) if modelled else timed_row(ours, stock)
            print(
                f"| {name.replace('torch.', '')} | {bound:.1f} |", " | ".join(row), "|", flush=True
            )


if __name__ == "__main__":
    main()
