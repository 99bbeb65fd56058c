"""The ways in which the device sums: see csrc/ops/bincount/ascend/strategy.h."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
import torch
from support import HALVES, assert_identical, ulp
from support.bincount_oracle import ID_PATTERNS, assert_bins, random_weights

import torch_ascend_ops as ops

pytestmark = [pytest.mark.npu, pytest.mark.operator]

# The number of ids and of bins that takes float weights each way.
FLOAT_PATHS = {
    "one table": (3000, 7),
    "small tables, merged": (150_000, 40),
    "large tables, merged": (150_000, 9000),
    "grouped": (80_000, 300_000),
}


def check(ids, weights, bins, dim=None):
    on_npu = None if weights is None else weights.npu()
    result = ops.bincount(ids.npu(), on_npu, size=bins, dim=dim)
    assert_bins(result, ids, weights, bins, dim)


@pytest.mark.parametrize("bins", [1, 255, 256, 257, 1000, 2048, 2049])
@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64], ids=str
)
def test_counts_of_few_bins(dtype, bins):
    values = torch.randint(-300, bins + 300, (120_003,))
    # Ids whose low bytes alone would have a bin.
    values[::7] += 1 << torch.randint(8, 63, values[::7].shape)
    check(values.to(dtype), None, bins)


@pytest.mark.parametrize("pattern", ["padded", "zipf", "sorted", "one id"])
@pytest.mark.parametrize(
    ("shape", "dim", "dtype"),
    [
        ((120_001,), 0, None),
        ((2, 40_001), 1, torch.int64),
        ((30_001, 2), 0, torch.float32),
    ],
)
def test_grouped_ids(shape, dim, dtype, pattern):
    rng, count, bins = np.random.default_rng(0), math.prod(shape), 250_000
    ids = torch.from_numpy(ID_PATTERNS[pattern](rng, bins, count)).view(shape)
    weights = dtype and random_weights(rng, count, dtype).view(shape)
    check(ids if dtype else ids.int(), weights, bins, dim)


@pytest.mark.slow
def test_more_windows_than_groups():
    rng, bins = np.random.default_rng(0), 9_000_000
    ids = torch.from_numpy(ID_PATTERNS["padded"](rng, bins, 50_000))
    check(ids, random_weights(rng, len(ids), torch.float32), bins)


@pytest.mark.parametrize("order", ["shuffled", "growing", "shrinking"])
@pytest.mark.parametrize("dtype", [torch.float32, *HALVES], ids=str)
@pytest.mark.parametrize("path", FLOAT_PATHS)
@pytest.mark.kernel
def test_float_sums_are_within_their_bound(path, dtype, order):
    count, bins = FLOAT_PATHS[path]
    exponents = torch.rand(count) if order == "shuffled" else torch.linspace(0, 1, count)
    exponents = 1 - exponents if order == "shrinking" else exponents
    weights = torch.randn(count) * (torch.finfo(dtype).max / 1e4) ** (2 * exponents - 1)
    ids, weights = torch.randint(5, (count,)) * (bins // 5), weights.to(dtype)

    sums = ops.bincount(ids.npu(), weights.npu(), size=bins).cpu()
    assert sums.count_nonzero() == 5
    for id in ids.unique():
        addends = weights[ids == id].double()
        bound = len(addends) * count * 2.0**-60 * addends.abs().max().item()
        total = sums[id].item()
        assert abs(total - math.fsum(addends.tolist())) <= ulp(total, dtype) / 2 + bound


@pytest.mark.parametrize("path", FLOAT_PATHS)
@pytest.mark.kernel
def test_float_sums_repeat_their_bits(path):
    # Pairs cancel, so all that is left is rounding. The simulator reorders threads at each launch.
    count, bins = FLOAT_PATHS[path]
    large = torch.randn(count // 3) * 2 ** (20 * torch.rand(count // 3))
    weights = torch.cat([large, torch.randn_like(large) * 1e-6, -large]).npu()
    ids = torch.randint(5, large.shape).repeat(3).npu()
    first, *others = (ops.bincount(ids, weights, size=bins) for _ in range(3))
    assert first.count_nonzero() == 5
    for other in others:
        assert_identical(other, first)


@pytest.mark.parametrize("path", FLOAT_PATHS)
def test_weights_that_are_not_finite_in_different_parts(path):
    count, bins = FLOAT_PATHS[path]
    ids, weights = torch.arange(count) % 5, torch.ones(count)
    weights[:3] = torch.tensor([math.inf, math.inf, math.nan])
    weights[-4], weights[-2] = -math.inf, -math.inf
    sums = ops.bincount(ids.npu(), weights.npu(), size=bins)
    assert_identical(sums[:5], torch.tensor([math.inf, math.nan, math.nan, -math.inf, count / 5]))


@pytest.mark.kernel
def test_a_weight_far_below_the_largest_of_its_bin_is_lost():
    ids, weights = torch.tensor([0, 0, 0, 1]), torch.tensor([1e30, -1e30, 1, 1])
    assert ops.bincount(ids.npu(), weights.npu(), size=2).tolist() == [0, 1]


@pytest.fixture
def two_cores():
    """The ways below need many ids for each core, which on all cores would take long."""
    stream = torch.npu.Stream()
    torch.npu.set_stream_limit(stream, vector_num=2)
    with torch.npu.stream(stream):
        yield
    torch.npu.reset_stream_limit(stream)


@pytest.mark.parametrize("pattern", ["padded", "one id"])
@pytest.mark.parametrize("count", [9001, 2 * 65_535, 2 * 65_536])
@pytest.mark.kernel
def test_counts_of_a_part_that_just_fit_16_bits(two_cores, count, pattern):
    ids = ID_PATTERNS[pattern](np.random.default_rng(0), 2200, count)
    check(torch.from_numpy(ids).int(), None, 2200)


# The shape and dtype of the ids, and the bins, that take an exact sum each way.
EXACT_PATHS = {
    "lanes": ((20_001,), torch.int32, 256),
    "lanes, int64 ids": ((20_001,), torch.int64, 7),
    "lanes, a row on each core": ((2, 10_001), torch.int64, 100),
    "atomics": ((20_001,), torch.int16, 7),
    "atomics, two windows": ((20_001,), torch.int32, 20_000),
    "atomics, short rows": ((500, 41), torch.int32, 7),
    "grouped": ((20_001,), torch.int32, 80_000),
}


def rounded_once(total, dtype):
    """`total` is a Fraction. Python rounds one to an integer with ties to even."""
    step = Fraction(ulp(float(total), dtype))
    return torch.tensor(float(round(total / step) * step), dtype=torch.float64).to(dtype)


def assert_exact(ids, weights, bins, dtype=None):
    sums = ops.bincount(ids.npu(), weights.npu(), size=bins, dim=-1, dtype=dtype).cpu()
    totals = defaultdict(Fraction)
    for row, pairs in enumerate(
        zip(*(x.view(-1, x.shape[-1]) for x in (ids, weights)), strict=True)
    ):
        for id, weight in zip(*(x.tolist() for x in pairs), strict=True):
            if 0 <= id < bins:
                totals[row * bins + id] += Fraction(weight)
    expected = torch.zeros_like(sums)
    for slot, total in totals.items():
        expected.view(-1)[slot] = rounded_once(total, sums.dtype)
    assert_identical(sums, expected)


def cancelling_weights(shape, exponents, dtype=torch.float32):
    """With exponents from both ends of a range. The large ones cancel in pairs of neighbours."""
    weights = (1 + torch.rand(shape) * 0.99) * (1 - 2 * torch.randint(2, shape))
    weights *= 2.0 ** torch.tensor(exponents)[torch.randint(3, shape)]
    weights[..., 1::3] = -weights[..., :-1:3]
    weights[..., 2::3] = (1 + torch.rand(shape)[..., 2::3] * 0.99) * 2.0 ** min(exponents)
    return weights.to(dtype)


def triples_of_ids(shape, dtype, bins):
    ids = torch.randint(-1, 8, shape).repeat_interleave(3, -1)[..., : shape[-1]]
    return (ids * (bins // 7)).to(dtype).contiguous()


@pytest.mark.parametrize("path", EXACT_PATHS)
@pytest.mark.kernel
def test_weights_within_62_bits_are_summed_exactly(two_cores, path):
    shape, id_dtype, bins = EXACT_PATHS[path]
    assert_exact(
        triples_of_ids(shape, id_dtype, bins), cancelling_weights(shape, [5, -9, -33]), bins
    )


@pytest.mark.parametrize(
    ("exponents", "dtype", "sum_dtype"),
    [
        ([123, 100, 85], torch.float32, None),
        ([-64, -80, -102], torch.float32, None),
        ([20, 0, -34], torch.bfloat16, None),
        ([15, 0, -20], torch.float16, None),
        ([15, 0, -20], torch.float16, torch.float32),
    ],
    ids=str,
)
@pytest.mark.parametrize("path", ["lanes", "atomics"])
@pytest.mark.kernel
def test_exact_sums_at_the_ends_of_each_dtype(two_cores, path, exponents, dtype, sum_dtype):
    shape, id_dtype, bins = EXACT_PATHS[path]
    weights = cancelling_weights(shape, exponents, dtype)
    assert_exact(triples_of_ids(shape, id_dtype, bins), weights, bins, sum_dtype)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("id_dtype", [torch.int32, torch.int16], ids=["lanes", "atomics"])
@pytest.mark.kernel
def test_exact_sums_carry(two_cores, id_dtype, sign):
    # Enough of the largest weight, and of one that is all fraction, to overflow any one word.
    weights = torch.full((140_000,), sign * (2 - 2.0**-23))
    ids = torch.zeros(len(weights), dtype=id_dtype)
    ids[-3000:], weights[-3000:] = 1, sign * (2 - 2.0**-23) * 2.0**-31
    assert_exact(ids, weights, 2)


@pytest.mark.parametrize("odd", [2.0**-39 * (1 + 2.0**-23), 1e-42, 3e38, math.inf, math.nan])
@pytest.mark.parametrize("path", ["lanes", "atomics, two windows"])
@pytest.mark.kernel
def test_one_weight_outside_the_range_of_exact_sums(two_cores, path, odd):
    shape, id_dtype, bins = EXACT_PATHS[path]
    ids, weights = torch.zeros(shape, dtype=id_dtype), torch.ones(shape)
    ids[-1], weights[-1] = 1, odd
    sums = ops.bincount(ids.npu(), weights.npu(), size=bins)
    assert_identical(sums[:2], torch.tensor([len(ids) - 1, odd]))
