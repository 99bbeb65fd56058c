"""The `dtype` of add_n and bincount, and an `out` that is wider than the sum."""

from fractions import Fraction

import numpy as np
import pytest
import torch
from support import COMPOSED_ON, FLOATS, HALVES, INTEGERS, assert_identical, random_bits
from torch.autograd import forward_ad

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator
raw = torch.ops.torch_ascend_ops


def by_add_n(rows, **options):
    return ops.add_n(rows.unbind(), **options)


def by_bins(rows, **options):
    ids = torch.arange(rows.shape[1], device=rows.device).expand_as(rows)
    return ops.bincount(ids, rows, size=rows.shape[1], **options)


def by_long_rows(rows, **options):
    """The first two columns alone, in tables."""
    weights = torch.cat([rows[:, :2], rows.new_zeros(70, 2)]).t()
    ids = torch.arange(2, device=rows.device)[:, None].expand_as(weights)
    return ops.bincount(ids, weights, size=2, **options)


def exact_sums(rows, dtype):
    """Each column's sum, rounded or wrapped once."""
    totals = [sum(map(Fraction, column)) for column in rows.cpu().t().tolist()]
    if not dtype.is_floating_point:
        return torch.from_numpy(np.array([int(t) % 2**64 for t in totals], np.uint64)).to(dtype)

    def rounded(total):
        spacing = Fraction(2) ** (np.frexp(float(total))[1].item() - 1) * Fraction(
            torch.finfo(dtype).eps
        )
        return float(round(total / spacing) * spacing)

    return torch.tensor([rounded(total) for total in totals], dtype=torch.float64).to(dtype)


def addends(dtype, count):
    """Their sums are exact in what any device adds in, but not in their own dtype."""
    if dtype in HALVES:
        return (torch.randint(-255, 256, (count, 67)) * 2 ** torch.randint(8, (count, 67))).to(
            dtype
        )
    if dtype == torch.float32:
        return torch.randint(2**24, (count, 67)).float()
    bits = random_bits(np.random.default_rng(0), count * 67, dtype).view(count, 67)
    return (bits.view(torch.int64) >> 20).view(dtype) if dtype.itemsize == 8 else bits


PAIRS = [
    (narrow, wide)
    for narrow in INTEGERS + FLOATS
    for wide in FLOATS + INTEGERS * (narrow in INTEGERS)
    if wide.itemsize > narrow.itemsize or (narrow in INTEGERS and wide in FLOATS)
]
BINCOUNT_PAIRS = [
    (narrow, wide)
    for narrow, wide in PAIRS
    if narrow not in (torch.uint32, torch.uint64) and (wide in FLOATS or wide.itemsize == 8)
]


def on_device(pairs):
    return [(a, b) for a, b in pairs if b != torch.float64 and a.itemsize < 8]


def check(device, function, narrow, wide, count):
    rows = addends(narrow, count)
    if narrow == torch.uint64:
        rows = rows.view(torch.int64).abs().view(narrow)
    result = function(rows.to(device), dtype=wide)
    expected = exact_sums(rows, wide)[: len(result)]
    assert_identical(result, expected)
    assert_identical(function(rows.to(device), out=torch.empty_like(result)), expected)


@pytest.mark.parametrize("count", [1, 11])
def test_add_n_into_every_wider_dtype(device, count):
    for pair in PAIRS if device.type != "npu" else on_device(PAIRS):
        check(device, by_add_n, *pair, count)


@pytest.mark.parametrize("function", [by_bins, by_long_rows])
def test_bincount_into_every_wider_dtype(device, function):
    for pair in BINCOUNT_PAIRS if device.type != "npu" else on_device(BINCOUNT_PAIRS):
        check(device, function, *pair, 11)


def test_known_values(device):
    ids = torch.zeros(1001, dtype=torch.int64, device=device)
    out = torch.empty(1, device=device)
    for dtype in HALVES:
        assert ops.bincount(ids, (ids + 1).to(dtype), out=out).tolist() == [1001]
    assert ops.bincount(ids, dtype=torch.float32).tolist() == [1001]
    assert ops.bincount(ids[:2], ids[:2].int() + 2**30, dtype=torch.int64).tolist() == [2**31]
    large = torch.tensor(6e4, dtype=torch.float16, device=device)
    assert ops.add_n([large, large], dtype=torch.float32).item() == 120_000
    assert raw.add_n([large, large], dtype=torch.float32, out=out[0]).item() == 120_000


@pytest.mark.parametrize("function", [by_add_n, by_bins])
def test_extremes(device, function):
    tie_and_one = torch.tensor([[2**30 + 2**22, -(2**30) - 3 * 2**22], [1, 1]], dtype=torch.int32)
    result = function(tie_and_one.to(device), dtype=torch.bfloat16)
    assert result.tolist() == [2**30 + 2**23, -(2**30) - 2**23]
    halves = torch.tensor([[2**-24, torch.inf, 1], [2**-24, 1, torch.nan]], dtype=torch.float16)
    expected = torch.tensor([2**-23, torch.inf, torch.nan])
    assert_identical(function(halves.to(device), dtype=torch.float32), expected)


@pytest.mark.parametrize("function", [by_add_n, by_bins])
@pytest.mark.skipif(COMPOSED_ON == "npu", reason="it goes to the CPU, which strict mode forbids")
@pytest.mark.no_launch("the NPU has no float64")
def test_a_float_sum_of_int64_does_not_wrap(device, function):
    huge = torch.full((4, 1), 2**62, device=device)
    assert function(huge, dtype=torch.float32).tolist() == [2**64]


@pytest.mark.parametrize("shape", [(300_000,), (9000, 3), (2, 100_000)])
@pytest.mark.parametrize("bins", [5, 70_000])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_counts_as_floats(shape, bins, dtype):
    ids = torch.randint(min(bins, 500 * shape[-1]) if len(shape) == 1 else 5, shape)
    bins = min(bins, 2**20 // len(ids)) if len(shape) > 1 else bins
    counts = torch.zeros(*shape[:-1], max(bins, 5)).scatter_add(-1, ids, torch.ones(shape))
    result = ops.bincount(ids, size=counts.shape[-1], dim=-1, dtype=dtype)
    assert_identical(result, counts.to(dtype))


def test_complex_and_unrelated_outs():
    z = torch.tensor([2**24 + 1j]), torch.tensor([1 + 2**24 * 1j])
    assert ops.add_n(z, dtype=torch.complex128).item() == (2**24 + 1) * (1 + 1j)
    for function in by_add_n, by_bins:
        ones = torch.ones(1001, 1, dtype=torch.bfloat16)
        for dtype in torch.complex64, torch.float16:
            assert function(ones, out=torch.empty(1, dtype=dtype)).item() == 1001


@pytest.mark.parametrize("function", [by_add_n, by_bins])
def test_derivatives_and_transforms(device, function):
    def widened(rows):
        return function(rows, dtype=torch.float32)

    rows = torch.ones(259, 2, dtype=torch.bfloat16, device=device, requires_grad=True)
    widened(rows).backward(torch.tensor([3.0, 5.0], device=device))
    assert_identical(rows.grad, torch.tensor([3, 5], dtype=torch.bfloat16).expand(259, 2))
    rows, expected = rows.detach(), torch.full((2,), 259.0)
    with forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(widened(forward_ad.make_dual(rows, rows))).tangent
    assert_identical(tangent, expected)
    assert_identical(torch.vmap(widened)(rows[None])[0], expected)
    few = rows[:3]
    compiled = torch.compile(widened, fullgraph=True, backend="aot_eager")
    assert_identical(compiled(few), torch.full((2,), 3.0))
    assert widened(few.to("meta")).dtype == torch.float32
