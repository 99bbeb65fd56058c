"""The normal quantile and its derivative from SciPy and mpmath, and inputs that probe them."""

import math

import mpmath as mp
import numpy as np
import scipy.special
import torch
from support import to_numpy, ulp

# The largest errors that the CPU kernels may make.
ULP = {torch.float16: 0.5, torch.bfloat16: 0.5, torch.float32: 2, torch.float64: 3}
GRADIENT_ULP = {torch.float16: 0.51, torch.bfloat16: 0.51, torch.float32: 6, torch.float64: 6}


def quantile(p):
    """In float64, which is exact for the purposes of any narrower dtype."""
    with np.errstate(invalid="ignore"):
        return scipy.special.ndtri(to_numpy(p).astype(np.float64))


def gradient(grad, y):
    with np.errstate(invalid="ignore"):
        grad = to_numpy(grad).astype(np.float64)
        product = grad * math.sqrt(2 * math.pi) * np.exp(y**2 / 2)
    return np.where(grad == 0, 0, product)


def precise_quantile(p):
    """One Newton step doubles the digits of SciPy's answer."""
    if p > 0.5:
        return -precise_quantile(1 - p)
    y = mp.mpf(float(scipy.special.ndtri(p)))
    return y - (mp.ncdf(y) - p) / mp.npdf(y)


@mp.workdps(40)
def largest_float64_errors(p, quantiles, grad, gradients):
    """The largest errors, in ulp, of float64 `quantiles` and `gradients` of `p` in (0, 1)."""

    def error(value, exact):
        assert math.isfinite(value)
        return float(abs(value - exact) / ulp(float(exact), torch.float64))

    errors = []
    rows = zip(p.tolist(), quantiles.tolist(), grad.tolist(), gradients.tolist(), strict=True)
    for probability, y, upstream, slope in rows:
        exact = precise_quantile(probability)
        errors.append((error(y, exact), error(slope, upstream / mp.npdf(exact))))
    return np.max(errors, axis=0)


def float64_probes(count):
    """`count` probabilities from each region in which the error behaves differently."""
    rng = np.random.default_rng(0)
    # Where -log2(4 p (1 - p)) is a whole number, the pieces and the exponents change.
    variance = 2.0 ** -rng.integers(3, 100, count)
    edges = 2 * variance / (1 + np.sqrt(1 - 4 * variance))
    p = np.concatenate(
        [
            rng.random(count),
            0.5 + rng.choice([-1, 1], count) * 2 ** rng.uniform(-54, -2, count),
            2 ** rng.uniform(-20, -1, count),
            2 ** rng.uniform(-1074, -20, count),
            1 - 2 ** rng.uniform(-53, -1, count),
            edges * (1 + 2.0**-52 * rng.integers(-4, 5, count)),
            [5e-324, 2.0**-1022, 0.25, 1 - 2.0**-53],
        ]
    )
    return torch.from_numpy(p)
