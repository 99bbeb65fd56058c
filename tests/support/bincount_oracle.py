"""bincount in NumPy, and inputs on which that is exact."""

import numpy as np
import torch

from support import COMPOSED_ON, assert_identical, random_bits, round_to, to_numpy, ulp

ID_PATTERNS = {
    "uniform": lambda rng, bins, count: rng.integers(0, bins, count),
    "padded": lambda rng, bins, count: rng.integers(-bins // 8, bins + bins // 8 + 1, count),
    "zipf": lambda rng, bins, count: rng.zipf(1.3, count) - 1,
    "sorted": lambda rng, bins, count: np.sort(rng.integers(-1, bins + 1, count)),
    "one id": lambda rng, bins, count: np.full(count, bins - 1),
    "nearly one id": lambda rng, bins, count: (rng.random(count) < 0.01).astype(int),
}


def expected_bins(ids, weights, bins, dim=None):
    ids = to_numpy(ids)
    dtype = torch.int64
    if weights is not None and (weights.is_floating_point() or weights.itemsize >= 4):
        dtype = weights.dtype
    addends = np.ones(ids.shape, np.int64) if weights is None else to_numpy(weights)
    if dim is None or ids.ndim == 0:
        ids, addends, dim = ids.ravel(), addends.ravel(), 0
    shape = list(ids.shape)
    shape[dim] = bins
    sums = np.zeros(shape, np.float64 if dtype.is_floating_point else np.int64)
    kept = (ids.astype(np.float64) >= 0) & (ids.astype(np.float64) < bins)
    index = list(np.nonzero(kept))
    index[dim] = ids[kept].astype(np.int64)
    np.add.at(sums, tuple(index), addends[kept].astype(sums.dtype))
    return round_to(sums, dtype) if dtype.is_floating_point else torch.from_numpy(sums).to(dtype)


def assert_bins(result, ids, weights, bins, dim=None):
    """The kernels are exact on these tests' weights. The composed form has a bound for floats."""
    expected = expected_bins(ids, weights, bins, dim)
    if not COMPOSED_ON or not expected.is_floating_point() or expected.dtype == torch.float64:
        return assert_identical(result, expected)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    wide = weights.cpu().double()
    exact, sizes = (expected_bins(ids, x, bins, dim).numpy() for x in (wide, wide.abs()))
    found = to_numpy(result).astype(np.float64)
    assert np.all(np.abs(found - exact) <= 1e-5 * sizes + ulp(found, result.dtype) / 2)


def random_weights(rng, count, dtype):
    if not dtype.is_floating_point:
        return random_bits(rng, count, dtype)
    # Their float64 sums are exact in any order while float32 ones are not.
    unit = 2**26 if dtype == torch.float64 else 2**20
    return torch.from_numpy(rng.integers(-4 * unit, 4 * unit, count) / unit).to(dtype)
