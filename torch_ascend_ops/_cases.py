"""The table of cases: an entry for each operator. The self-test, tests and benchmarks read it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

import torch_ascend_ops as ops

_SIGNED = [torch.int8, torch.int16, torch.int32, torch.int64]
_IDS = [torch.bool, *_SIGNED, torch.uint8, torch.uint16, torch.uint32, torch.uint64]
_FLOATS = [torch.float16, torch.bfloat16, torch.float32]

# Enough for every core of the largest part, and not a whole number of registers.
_LENGTH = 300_007


class Check(NamedTuple):
    """A call that must give the same result on the device as on the CPU."""

    label: str
    function: Callable[..., Tensor]
    inputs: list[Tensor]
    ulp: float = 0
    may_flush: bool = False


@dataclass(frozen=True)
class Operator:
    # On ids below 4 and probabilities of the same shape. The result is one tensor.
    call: Callable[[Tensor, Tensor], Tensor]
    checks: Callable[[], Iterator[Check]]


@dataclass(frozen=True)
class Special:
    """A special function. Each pair of bounds is in ulp, for its value and for its gradient."""

    op: Callable[..., Tensor]
    typical: Callable[[Tensor], Tensor]  # Makes inputs from numbers that are uniform in [0, 1).
    domain: tuple[float, float] = -math.inf, math.inf
    float32: tuple[float, float] = 4, 8
    float64: tuple[float, float] = 4, 8
    device: tuple[float, float] = 8, 16
    halves: tuple[float, float] = 0.5, 0.51
    may_flush: bool = False  # Whether the device may give 0 for a subnormal result.

    def call(self, ids: Tensor, p: Tensor) -> Tensor:
        return self.op(self.typical(p))

    def checks(self) -> Iterator[Check]:
        for dtype in _FLOATS:
            info = torch.finfo(dtype)
            ends = torch.tensor([0, info.tiny * info.eps, 0.5, 1, 2, info.max, math.inf, math.nan])
            any_size = torch.randint(256, (_LENGTH // 2 * dtype.itemsize,), dtype=torch.uint8)
            usual = torch.cat([ends, -ends, self.typical(torch.rand(_LENGTH // 2))])
            x = torch.cat([usual.to(dtype), any_size.view(dtype)])
            both = map(sum, zip(self.float32, self.device, strict=True))
            value, gradient = both if dtype == torch.float32 else (1.5, 1.5)
            yield Check(f"{dtype}", self.op, [x], value, self.may_flush)
            inputs = [x, torch.full_like(x, 2**-10)]
            function = partial(_gradient, self.op)
            yield Check(f"gradient {dtype}", function, inputs, gradient, self.may_flush)


def _values(dtype: torch.dtype, length: int) -> Tensor:
    if dtype.is_floating_point:
        return torch.rand(length).to(dtype)
    if dtype == torch.bool:
        return (_values(torch.uint8, length) * (torch.rand(length) < 0.5)).view(dtype)
    return torch.randint(256, (length * dtype.itemsize,), dtype=torch.uint8).view(dtype)


def _gradient(op: Callable[[Tensor], Tensor], x: Tensor, grad: Tensor) -> Tensor:
    x = x.detach().requires_grad_()
    return torch.autograd.grad(op(x), x, grad)[0]


def _population_count() -> Iterator[Check]:
    for dtype in _IDS:
        yield Check(f"{dtype}", ops.population_count, [_values(dtype, _LENGTH)])


def _pack_bits() -> Iterator[Check]:
    for shape in (600, 512), (601, 499), (301, 999):
        yield Check(f"{shape}", ops.pack_bits, [_values(torch.bool, math.prod(shape)).view(shape)])
        for dtype in _FLOATS:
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


def _apply_bitmask() -> Iterator[Check]:
    bitmask = _values(torch.int32, 9 * 1000).view(9, 1000)
    for dtype in _FLOATS:
        inputs = [_values(dtype, 9 * 32_077).view(9, -1), bitmask]
        yield Check(f"{dtype}", ops.apply_bitmask, inputs)
        yield Check(f"rows of {dtype}", _mask_in_place, [*inputs, torch.tensor([7, -1, 2, 7])])


def _mask_by_ids(ids: Tensor, p: Tensor) -> Tensor:
    return ops.apply_bitmask(p, ids.to(torch.uint8), 0.5)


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
    for dtype in [torch.int32, torch.int64, *_FLOATS]:
        for count, length in (3, _LENGTH), (150, 5001):
            tensors = [_values(dtype, length) for _ in range(count)]
            yield Check(f"of {count} {dtype}", lambda *x: ops.add_n(x), tensors)
    for dtype in _FLOATS[:2]:
        tensors = [_values(dtype, _LENGTH) for _ in range(3)]
        yield Check(f"of {dtype} in float32", lambda *x: ops.add_n(x, dtype=torch.float32), tensors)


def _weight_gradient(ids: Tensor, weights: Tensor, grad: Tensor) -> Tensor:
    return _gradient(partial(ops.bincount, ids, size=len(grad)), weights, grad)


def _bincount() -> Iterator[Check]:
    ids = torch.randint(-1, 101, (_LENGTH,))
    for dtype in _IDS:
        yield Check(f"{dtype} ids", ops.bincount, [ids.abs().to(dtype)])
        inputs = [ids.to(dtype), _values(torch.float32, _LENGTH), torch.rand(100)]
        yield Check(f"gradient, {dtype} ids", _weight_gradient, inputs)
    rows = ids[: _LENGTH // 3000 * 3000].view(-1, 1000, 3)
    for dtype in [*_IDS[:-2], *_FLOATS]:
        weights = _values(dtype, rows.numel()).view_as(rows)
        for size, dim in (100, None), (100_000, None), (100, 1):
            count = partial(ops.bincount, size=size, dim=dim)
            yield Check(f"{dtype} weights, size={size}, dim={dim}", count, [rows, weights], 1)
        wider = torch.float32 if dtype.is_floating_point else torch.int64
        count = partial(ops.bincount, size=100, dtype=wider)
        yield Check(f"of {dtype} in {wider}", count, [rows[:9], weights[:9]], 1)


SPECIAL = {
    "erfcx": Special(ops.erfcx, lambda u: 12 * u - 3, may_flush=True),
    # Far below 0, float64 cannot tell its value from a tie between two bfloat16.
    "log_ndtr": Special(ops.log_ndtr, lambda u: 12 * u - 8, halves=(0.501, 0.51)),
    "ndtr": Special(ops.ndtr, lambda u: 12 * u - 8),
    "ndtri": Special(ops.ndtri, lambda u: u, (0, 1), (2, 6), (3, 6), (4, 8)),
    "ndtri_exp": Special(ops.ndtri_exp, torch.log, (-math.inf, 0), (4, 6), (4, 6), (8, 8)),
}
OPERATORS: dict[str, Operator | Special] = {
    "population_count": Operator(lambda ids, p: ops.population_count(ids), _population_count),
    "pack_bits": Operator(lambda ids, p: ops.pack_bits(ids > 1), _pack_bits),
    "unpack_bits": Operator(lambda ids, p: ops.unpack_bits(ids), _unpack_bits),
    "apply_bitmask": Operator(_mask_by_ids, _apply_bitmask),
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
