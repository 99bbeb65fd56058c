"""The ways in which the device sums: see csrc/ops/bincount/ascend/strategy.h."""

import math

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
