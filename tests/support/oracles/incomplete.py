"""The incomplete gamma and beta functions."""

import decimal
import math

import mpmath as mp
import numpy as np
from scipy.special import lambertw

from .base import Oracle, spread
from .gamma import Betaln


def sum_of_series(above, rise, below):
    """A sum of positive terms, which mpmath's own would give up on. Decimals are quicker.

    The first is 1, and term n + 1 is term n times (above + n rise) / (below + n).
    """
    with decimal.localcontext(decimal.Context(mp.mp.dps, Emax=decimal.MAX_EMAX)):
        above, rise, below = (decimal.Decimal(str(each)) for each in (above, rise, below))
        total = term = decimal.Decimal(1)
        while total + term > total:
            term *= above / below
            total, above, below = total + term, above + rise, below + 1
    return mp.mpf(str(total))


def with_slopes(function, parameters, *others):
    """The value, and central differences by each parameter."""
    results = [function(*parameters, *others)]
    for i, parameter in enumerate(parameters):
        step = mp.ldexp(parameter, -60)
        moved = ([*parameters[:i], parameter + s, *parameters[i + 1 :]] for s in (step, -step))
        above, below = (function(*each, *others) for each in moved)
        results.append((above - below) / (2 * step))
    return results


LARGE = 1e5  # Beyond this parameter a series takes too long, and the density is nearly normal.


def by_quadrature(log_density, scores, mean, deviation, x):
    """The mass below x, its slopes by the parameters, and the density.

    `scores(t)` gives the slopes of the log of the density by the parameters.
    """
    sign, step = 1 if x < mean else -1, deviation / max(1, abs(x - mean) / deviation)
    sums = 0
    for node, weight in zip(*np.polynomial.legendre.leggauss(60), strict=True):
        for start, width in (0, 8), (8, 40):
            t = x - sign * step * (start + width * (mp.mpf(node) + 1) / 2)
            mass = mp.exp(log_density(t)) * step * width * weight / 2
            sums = sums + np.array([1, *scores(t)]) * mass
    return [(x >= mean) + sign * sums[0], *(sign * sums[1:]), mp.exp(log_density(x))]


def gamma_density(a, x):
    return mp.exp((a - 1) * mp.log(x) - x - mp.loggamma(a))


def lower_gamma(a, x):
    return gamma_density(a, x) * x / a * sum_of_series(x, 0, a + 1)


def gammainc(a, x):
    if x > 2 * a + 300:  # The rest is below 1e-100.
        return [mp.mpf(1), 0, 0]
    if a > LARGE and x > a / 2:
        log_norm, mean_log = mp.loggamma(a), mp.psi(0, a)
        return by_quadrature(
            lambda t: (a - 1) * mp.log(t) - t - log_norm,
            lambda t: [mp.log(t) - mean_log],
            *(a, mp.sqrt(a), x),
        )
    return [*with_slopes(lower_gamma, [a], x), gamma_density(a, x)]


def gammaincc(a, x):
    value, *slopes = gammainc(a, x)
    return [1 - value, *(-slope for slope in slopes)]


def beta_density(a, b, x):
    return x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)


def lower_beta(a, b, x):
    series = sum_of_series(x * (a + b), x, a + 1)
    return beta_density(a, b, x) * x * (1 - x) / a * series


def betainc(a, b, x):
    if min(a, b) > LARGE:
        log_norm, by_a, by_b = Betaln.precise(a, b)
        return by_quadrature(
            lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - log_norm,
            lambda t: [mp.log(t) - by_a, mp.log1p(-t) - by_b],
            *(a / (a + b), mp.sqrt(a * b / (a + b) ** 3), x),
        )
    if x <= 0.5:
        return [*with_slopes(lower_beta, [a, b], x), beta_density(a, b, x)]
    above, by_b, by_a = with_slopes(lower_beta, [b, a], 1 - x)
    return [1 - above, -by_a, -by_b, beta_density(a, b, x)]


def betaincc(a, b, x):
    value, *slopes = betainc(a, b, x)
    return [1 - value, *(-slope for slope in slopes)]


def gamma_points(count):
    rng = np.random.default_rng(0)
    a = spread(rng, count, 0.1, 1e4)
    near = a * np.exp(rng.normal(size=count) * rng.choice([1, 5], count) / np.sqrt(a + 1))
    return a, np.where(rng.random(count) < 0.8, near, spread(rng, count, 1e-20, 100))


def beta_points(count):
    rng = np.random.default_rng(0)
    a, b = spread(rng, (2, count), 0.1, 1e4)
    width = rng.choice([1, 5], count) * np.sqrt(1 / (a + 0.5) + 1 / (b + 0.5))
    odds = a / b * np.exp(rng.normal(size=count) * width)
    return a, b, np.minimum(odds / (1 + odds), 1 - 2.0**-24)


def parameters_of_any_size(rng, count):
    usual, extreme = spread(rng, count, 1e-4, 1e9), spread(rng, count, 1e-30, 1e30)
    return np.where(rng.random(count) < 0.5, usual, extreme)


def gamma_points_of_any_size(count):
    rng = np.random.default_rng(0)
    a = parameters_of_any_size(rng, count)
    steps = rng.normal(size=count) * rng.choice([1, 5], count) / np.sqrt(a + 1)
    return a, (a + 0.3) * np.exp(steps)


def beta_points_of_any_size(count):
    rng = np.random.default_rng(0)
    a, b = (parameters_of_any_size(rng, count) for _ in range(2))
    b = np.where(rng.random(count) < 0.25, a * spread(rng, count, 0.01, 100), b)
    width = rng.choice([1, 5], count) * np.sqrt(1 / (a + 0.5) + 1 / (b + 0.5))
    odds = (a + 0.3) / (b + 0.3) * np.exp(rng.normal(size=count) * width)
    x = odds / (1 + odds)
    # Next to 1, float32 has no x in the bulk of the distribution.
    return np.array([a, b, x])[:, x < 1 - 1e-6]


# The series, Stirling's formula, and the normal limit in float32 and in float64.
PARAMETERS = [1 / 16, 1, 2**14, 2**18]
# Where x / a - 1 - log(x / a) is 1/8.
CENTRAL_ENDS = [-lambertw(-math.exp(-1.125), branch).real for branch in (0, -1)]


def gamma_switches():
    for a in [*PARAMETERS, 100, 2.0**-30]:
        yield from (([a], max(a + z * math.sqrt(a), 0.3)) for z in (-4.3, 0.1, 6.1))
    for a in 0.01, 0.7, 5.3, 170.1:
        yield from ((a, [x]) for x in [a + 1, a / 2, 2 * a, *np.multiply(a, CENTRAL_ENDS)])


def beta_switches():
    for size in PARAMETERS:
        for z in -9.1, 0.1, 4.3:
            odds = math.exp(z / math.sqrt(size + 1)) / 2.9
            yield [size], 2.9 * size, odds / (1 + odds)
            yield 2.9 * size, [size], 1 / (1 + odds)
    for a, b in (1e-3, 0.02), (0.01, 7.7), (7.7, 0.01), (2.1, 9.3), (900.1, 7000.3):
        yield a, b, [(a + 1) / (a + b + 2)]
    mean = 2.1 / 11.4
    yield from ((2.1, 9.3, [x]) for x in (mean / 2, 2 * mean, (1 + mean) / 2))
    yield [3.3], 3.3, 0.4
    yield from ((size, [2.0**60], (size + 2.7) * 2.0**-60) for size in (0.01, 3.3))


class Betainc(Oracle):
    switches = tuple(beta_switches())
    digits = 80
    precise = staticmethod(betainc)
    probes = staticmethod(beta_points)
    probes_of_any_size = staticmethod(beta_points_of_any_size)


class Gammainc(Oracle):
    stock = "igamma"
    switches = tuple(gamma_switches())
    digits = 80
    precise = staticmethod(gammainc)
    probes = staticmethod(gamma_points)
    probes_of_any_size = staticmethod(gamma_points_of_any_size)


class Gammaincc(Gammainc, Oracle):
    stock = "igammac"
    precise = staticmethod(gammaincc)


class Betaincc(Betainc, Oracle):
    precise = staticmethod(betaincc)
