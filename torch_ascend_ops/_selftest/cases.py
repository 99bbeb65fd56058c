"""The table of cases: an entry for each operator. The self-test, tests and benchmarks read it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

import torch_ascend_ops as ops

from .._diagnostics import why_no_ascend950
from .checks import FLOATS, LENGTH, Check, gradient
from .samplers import sampler_checks
from .special import SPECIAL, Special

_SIGNED = [torch.int8, torch.int16, torch.int32, torch.int64]
_IDS = [torch.bool, *_SIGNED, torch.uint8, torch.uint16, torch.uint32, torch.uint64]


@dataclass(frozen=True)
class Operator:
    # On ids below 4 and probabilities of the same shape. The result is one tensor.
    call: Callable[[Tensor, Tensor], Tensor]
    checks: Callable[[], Iterator[Check]]


def _values(dtype: torch.dtype, length: int) -> Tensor:
    if dtype.is_floating_point:
        return torch.rand(length).to(dtype)
    if dtype == torch.bool:
        return (_values(torch.uint8, length) * (torch.rand(length) < 0.5)).view(dtype)
    return torch.randint(256, (length * dtype.itemsize,), dtype=torch.uint8).view(dtype)


def _population_count() -> Iterator[Check]:
    for dtype in _IDS:
        yield Check(f"{dtype}", ops.population_count, [_values(dtype, LENGTH)])


def _pack_bits() -> Iterator[Check]:
    for shape in (600, 512), (601, 499), (301, 999):
        yield Check(f"{shape}", ops.pack_bits, [_values(torch.bool, math.prod(shape)).view(shape)])
        for dtype in FLOATS:
            pack = partial(ops.pack_bits, threshold=0, bitorder="little", dtype=torch.int32)
            bits = _values(torch.uint8, math.prod(shape) * dtype.itemsize)
            yield Check(f"{shape} {dtype}", pack, [bits.view(dtype).view(shape)])


def _unpack_bits() -> Iterator[Check]:
    words = _values(torch.int32, 600 * 17).view(600, 17)
    yield Check("big", ops.unpack_bits, [words])
    yield Check("little", partial(ops.unpack_bits, count=499, bitorder="little"), [words])


def _mask_in_place(logits: Tensor, bitmask: Tensor, rows: Tensor) -> Tensor:
    logits = logits.clone()
    return ops.apply_bitmask(logits, bitmask, rows=rows, out=logits)


def _mask_compactly(logits: Tensor, bitmask: Tensor, rows: Tensor) -> Tensor:
    return ops.apply_bitmask(logits, bitmask[: len(rows)], rows=rows, compact=True)


def _apply_bitmask() -> Iterator[Check]:
    bitmask = _values(torch.int32, 9 * 1000).view(9, 1000)
    for dtype in FLOATS:
        inputs = [_values(dtype, 9 * 32_077).view(9, -1), bitmask]
        yield Check(f"{dtype}", ops.apply_bitmask, inputs)
        with_rows = [*inputs, torch.tensor([7, -1, 2, 7])]
        yield Check(f"rows of {dtype}", _mask_in_place, with_rows)
        yield Check(f"compact, {dtype}", _mask_compactly, with_rows)


def _mask_by_ids(ids: Tensor, p: Tensor) -> Tensor:
    return ops.apply_bitmask(p, ids.to(torch.uint8), 0.5)


def _logprobs(logits: Tensor, ids: Tensor, bitmask: Tensor | None = None) -> Tensor:
    return torch.stack(ops.token_logprobs(logits, ids, temperature=1.25, bitmask=bitmask))


def _logit_gradient(grad: Tensor, logits: Tensor, *others: Tensor) -> Tensor:
    return gradient(lambda x: _logprobs(x, *others), grad, logits)


def _token_logprobs() -> Iterator[Check]:
    for dtype in FLOATS:
        for rows, length, has_mask in (9, 32_077, True), (80, 300, False), (1000, 11, True):
            inputs = [(3 * torch.randn(rows, length)).to(dtype), torch.randint(-1, length, (rows,))]
            inputs += [_values(torch.uint8, rows * length).view(rows, -1)] * has_mask
            label = f"{rows} x {length} {dtype}"
            yield Check(label, _logprobs, inputs, 80, floor=0.2)
            ulp, floor = (80, 0.1) if dtype == torch.float32 else (1, 0.01)
            inputs = [torch.rand(2, rows), *inputs]
            yield Check(f"gradient, {label}", _logit_gradient, inputs, ulp, floor=floor)


def _logprobs_of_ids(ids: Tensor, p: Tensor) -> Tensor:
    logprobs, entropy = ops.token_logprobs(torch.stack([p, -p, p + p, p * p, 1 - p], -1), ids)
    return logprobs + entropy


def _codes(dtype: torch.dtype) -> list[Tensor]:
    return [_values(dtype, rows * 3).view(rows, 3) for rows in (101, 1003)]


def _hamming_distance() -> Iterator[Check]:
    for dtype in _IDS[1:]:
        yield Check(f"{dtype}", ops.hamming_distance, _codes(dtype))


def _search(
    queries: Tensor, database: Tensor, mask: Tensor | None = None, **options: int
) -> Tensor:
    distances, indices = ops.hamming_topk(queries, database, mask=mask, **options)
    return torch.cat([distances.long(), indices])


def _hamming_topk() -> Iterator[Check]:
    yield Check("k=10", partial(_search, k=10), _codes(torch.uint64))
    for shape in (1003,), (101, 1003):
        inputs = [*_codes(torch.uint64), _values(torch.bool, math.prod(shape)).view(shape)]
        yield Check(f"mask of {shape}", partial(_search, k=10, max_distance=82), inputs)


def _add_n() -> Iterator[Check]:
    for dtype in [torch.int32, torch.int64, *FLOATS]:
        for count, length in (3, LENGTH), (150, 5001):
            tensors = [_values(dtype, length) for _ in range(count)]
            # On other chips CANN's own operator adds float32, in an order of its own.
            ulp = count if dtype == torch.float32 and why_no_ascend950() else 0
            yield Check(f"of {count} {dtype}", lambda *x: ops.add_n(x), tensors, ulp)
    for dtype in FLOATS[:2]:
        tensors = [_values(dtype, LENGTH) for _ in range(3)]
        yield Check(f"of {dtype} in float32", lambda *x: ops.add_n(x, dtype=torch.float32), tensors)


def _weight_gradient(ids: Tensor, weights: Tensor, grad: Tensor) -> Tensor:
    return gradient(partial(ops.bincount, ids, size=len(grad)), grad, weights)


def _bincount() -> Iterator[Check]:
    ids = torch.randint(-1, 101, (LENGTH,))
    for dtype in _IDS:
        yield Check(f"{dtype} ids", ops.bincount, [ids.abs().to(dtype)])
        inputs = [ids.to(dtype), _values(torch.float32, LENGTH), torch.rand(100)]
        yield Check(f"gradient, {dtype} ids", _weight_gradient, inputs)
    rows = ids[: LENGTH // 3000 * 3000].view(-1, 1000, 3)
    for dtype in [*_IDS[:-2], *FLOATS]:
        weights = _values(dtype, rows.numel()).view_as(rows)
        for size, dim in (100, None), (100_000, None), (100, 1):
            count = partial(ops.bincount, size=size, dim=dim)
            yield Check(f"{dtype} weights, size={size}, dim={dim}", count, [rows, weights], 1)
        wider = torch.float32 if dtype.is_floating_point else torch.int64
        count = partial(ops.bincount, size=100, dtype=wider)
        yield Check(f"of {dtype} in {wider}", count, [rows[:9], weights[:9]], 1)


OPERATORS: dict[str, Operator | Special] = {
    "population_count": Operator(lambda ids, p: ops.population_count(ids), _population_count),
    "pack_bits": Operator(lambda ids, p: ops.pack_bits(ids > 1), _pack_bits),
    "unpack_bits": Operator(lambda ids, p: ops.unpack_bits(ids), _unpack_bits),
    "apply_bitmask": Operator(_mask_by_ids, _apply_bitmask),
    "token_logprobs": Operator(_logprobs_of_ids, _token_logprobs),
    "hamming_distance": Operator(
        lambda ids, p: ops.hamming_distance(ids.view(-1, 1), ids.view(-1, 1)[:4]), _hamming_distance
    ),
    "hamming_topk": Operator(
        lambda ids, p: _search(ids.view(-1, 1), ids.view(-1, 1), k=2), _hamming_topk
    ),
    "add_n": Operator(lambda ids, p: ops.add_n([p, p, p]), _add_n),
    "bincount": Operator(lambda ids, p: ops.bincount(ids, p, size=4), _bincount),
    **SPECIAL,
}


def checks_of(kernel: str) -> Iterator[Check]:
    return OPERATORS[kernel].checks() if kernel in OPERATORS else sampler_checks(kernel)
