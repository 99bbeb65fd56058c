"""ndtri, ndtri_exp and their slopes from SciPy and mpmath, and inputs that probe them.

Each oracle gives:
    op              our function
    ULP, NPU_ULP    the largest errors allowed, by dtype, in its value and in its gradient
    FLOAT32_BITS    the bit patterns of its domain, as int32
    exact(x)        value and slope in float64, which is exact for any narrower dtype
    precise(x)      the same for one number, in mpmath
    curvature(y, s) the second derivative, from the value and the slope
    from_p(p)       an input for each probability
    probes(count)   float64 inputs from each region in which the error behaves differently
"""

import math

import mpmath as mp
import numpy as np
import torch
from scipy import special
from support import HALVES, largest_ulp_error, to_numpy, ulp

import torch_ascend_ops as ops


def limits(half, float32, float64=None):
    return dict.fromkeys(HALVES, half) | {torch.float32: float32, torch.float64: float64}


class Ndtri:
    op = staticmethod(ops.ndtri)
    ULP = limits((0.5, 0.51), (2, 6), (3, 6))
    NPU_ULP = limits((1, 1), (4, 8))  # Its Ln, Sqrt and Div are good to only 1 ulp.
    FLOAT32_BITS = range(0x3F800001)
    from_p = np.asarray

    @staticmethod
    def exact(p):
        y = special.ndtri(p)
        return y, math.sqrt(2 * math.pi) * np.exp(y**2 / 2)

    @staticmethod
    def precise(p):
        """One Newton step doubles the digits of SciPy's answer."""
        tail = min(p, 1 - p)
        y = mp.mpf(float(special.ndtri(tail)))
        y -= (mp.ncdf(y) - tail) / mp.npdf(y)
        return y if p < 0.5 else -y, 1 / mp.npdf(y)

    @staticmethod
    def curvature(y, slope):
        return y * slope**2

    @staticmethod
    def probes(count):
        rng = np.random.default_rng(0)
        # Where -log2(4 p (1 - p)) is a whole number, the pieces and the exponents change.
        variance = 2.0 ** -rng.integers(3, 100, count)
        edges = 2 * variance / (1 + np.sqrt(1 - 4 * variance))
        return np.concatenate(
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


class NdtriExp:
    op = staticmethod(ops.ndtri_exp)
    ULP = limits((0.5, 0.51), (4, 6), (4, 6))
    NPU_ULP = limits((1, 1), (8, 8))
    FLOAT32_BITS = range(-(2**31), -0x800000 + 1)
    from_p = np.log

    @staticmethod
    def exact(x):
        def slope(y):
            return math.sqrt(math.pi / 2) * special.erfcx(-y / math.sqrt(2))

        # SciPy's own answer loses digits near log(1/2) and in the lower tail.
        with mp.workdps(40):
            shifted = x + math.log(2) + float(mp.ln2 - math.log(2))
        y = special.ndtri_exp(x)
        y = np.where((x < -2) & (x > -1e300), y - (special.log_ndtr(y) - x) * slope(y), y)
        y = np.where(abs(shifted) < 0.4, math.sqrt(2) * special.erfinv(np.expm1(shifted)), y)
        return y, slope(y)

    @staticmethod
    def precise(x):
        def slope(y):
            if y > -1e5:
                return mp.ncdf(y) / mp.npdf(y)
            return -1 / (y + 1 / (y + 2 / (y + 3 / (y + 4 / y))))  # Laplace's continued fraction.

        upper = x > -mp.ln2
        log_tail = mp.log(-mp.expm1(x)) if upper else mp.mpf(x)
        y = mp.mpf(float(special.ndtri_exp(float(log_tail))))
        for _ in range(2):
            ratio = slope(y)
            y -= (mp.log(ratio) - y**2 / 2 - mp.log(2 * mp.pi) / 2 - log_tail) * ratio
        y = -y if upper else y
        return y, slope(y)

    @staticmethod
    def curvature(y, slope):
        return slope * (1 + y * slope)

    @staticmethod
    def probes(count):
        rng = np.random.default_rng(0)
        return -np.concatenate(
            [
                rng.uniform(0, 8, count),
                math.log(2) + rng.choice([-1, 1], count) * 2 ** rng.uniform(-54, -1, count),
                2 ** rng.uniform(-20, 0, count),
                2 ** rng.uniform(-1074, -20, count),
                2 ** rng.uniform(3, 13, count),
                2 ** rng.uniform(13, 1024, count),
                [5e-324, math.log(2), 740, np.nextafter(740, 741), np.finfo(float).max],
            ]
        )


ORACLES = {"ndtri": Ndtri, "ndtri_exp": NdtriExp}


def float32_inputs(oracle, step=1, start=0, stop=None):
    bits = oracle.FLOAT32_BITS[start:stop:step]
    return torch.arange(bits.start, bits.stop, step, dtype=torch.int32).view(torch.float32)


@np.errstate(all="ignore")
def exact(oracle, x):
    return oracle.exact(to_numpy(x).astype(np.float64))


def largest_errors(oracle, x, values, grad, gradients):
    """In ulp, of the `values` at `x`, and of the `gradients` for the upstream `grad`."""
    if x.dtype != torch.float64:
        y, slope = exact(oracle, x)
        return largest_ulp_error(values, y), largest_ulp_error(gradients, to_numpy(grad) * slope)

    def error(value, wanted):
        assert math.isfinite(value)
        return float(abs(value - wanted) / ulp(float(wanted), torch.float64))

    errors = []
    with mp.workdps(45):
        for row in zip(*(tensor.tolist() for tensor in (x, values, grad, gradients)), strict=True):
            y, slope = oracle.precise(row[0])
            errors.append((error(row[1], y), error(row[3], row[2] * slope)))
    return tuple(np.max(errors, axis=0))


def upstream_for(x):
    """Small enough that no float32 or float64 gradient overflows."""
    return torch.full_like(x, {torch.float32: 1.3e-10, torch.float64: 1.3e-20}.get(x.dtype, 0.003))


def bounds(oracle, x):
    return (x.device.type == "npu" and oracle.NPU_ULP[x.dtype]) or oracle.ULP[x.dtype]


def assert_within_bounds(oracle, x, errors):
    label = f"{oracle.op.__name__} {x.device} {x.dtype}"
    print(f"\n{label}: {errors[0]:.2f} ulp, its gradient {errors[1]:.2f} ulp")
    value_bound, gradient_bound = bounds(oracle, x)
    assert errors[0] <= value_bound
    assert errors[1] <= gradient_bound
