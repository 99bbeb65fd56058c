"""The quantiles, by Newton's method on the oracles of incomplete.py, and Student's distribution.

They work in u, which is log(x) for gamma and the log of the odds for beta.
"""

import math

import mpmath as mp
import numpy as np
from scipy import special

from .base import Oracle, spread
from .incomplete import PARAMETERS, betainc, gammainc


def gamma_at(a, u):
    """The mass below, and its slopes by the parameter and by u."""
    mass, by_a, density = gammainc(a, mp.exp(u))
    return mass, by_a, density * mp.exp(u)


def beta_at(a, b, u):
    if u > 0:
        mass, by_b, by_a, by_u = beta_at(b, a, -u)
        return 1 - mass, -by_a, -by_b, by_u
    x = 1 / (1 + mp.exp(-u))
    mass, by_a, by_b, density = betainc(a, b, x)
    return mass, by_a, by_b, density * x * (1 - x)


def solve(at, parameters, below, u):
    """The u with that mass below it, and its slopes by the parameters and by the mass."""
    for _ in range(100):
        mass, *slopes, by_u = at(*parameters, u)
        tail, wanted = (mass, below) if below < 0.5 else (mass - 1, below - 1)
        step = mp.log(wanted / tail) * tail / by_u
        u += step
        if abs(step) < 1e-13:
            return u, *(-slope / by_u for slope in slopes), 1 / by_u
    raise ArithmeticError(f"No quantile for {parameters} and {below}")


def gammaincinv(a, p):
    inverse, mass = (special.gammaincinv, p) if p < 0.5 else (special.gammainccinv, 1 - p)
    start = inverse(float(a), float(mass))
    u = mp.log(start) if start > 1e-300 else (mp.log(p) + mp.loggamma(a + 1)) / a
    u, *slopes = solve(gamma_at, [a], p, u)
    return [mp.exp(u), *(mp.exp(u) * slope for slope in slopes)]


def beta_root(a, b, p):
    # SciPy only starts the search. Where it underflows, the mass is a power of x or of 1 - x.
    args = float(a), float(b), float(min(p, 1 - p))
    below, above = special.betaincinv, special.betainccinv
    x = (below if p < 0.5 else above)(*args)
    y = (above if p < 0.5 else below)(args[1], args[0], args[2])
    log_x = mp.log(x) if x > 1e-300 else mp.log(p * a * mp.beta(a, b)) / a
    log_y = mp.log(y) if y > 1e-300 else mp.log((1 - p) * b * mp.beta(a, b)) / b
    return solve(beta_at, [a, b], p, min(log_x, 0) - min(log_y, 0))


def betaincinv(a, b, p):
    u, *slopes = beta_root(a, b, p)
    return [1 / (1 + mp.exp(-u)), *(slope / (2 * mp.cosh(u / 2)) ** 2 for slope in slopes)]


def of_the_mass_above(quantile):
    def mirrored(*arguments):
        *results, by_mass = quantile(*arguments[:-1], 1 - arguments[-1])
        return [*results, -by_mass]

    return mirrored


def peak_density(df):
    return 1 / (mp.sqrt(df) * mp.beta(df / 2, 0.5))


def stdtr(df, t):
    if t == 0:
        return [mp.mpf(0.5), 0, peak_density(df)]
    tails, by_a, _, by_u = beta_at(df / 2, mp.mpf(0.5), mp.log(df / t**2))
    by_df = -mp.sign(t) * (by_a / 2 + by_u / df) / 2
    return [tails / 2 if t < 0 else 1 - tails / 2, by_df, by_u / abs(t)]


def stdtrit(df, p):
    if p == 0.5:
        return [mp.mpf(0), 0, 1 / peak_density(df)]
    u, by_a, _, by_tails = beta_root(df / 2, mp.mpf(0.5), 2 * min(p, 1 - p))
    t = mp.sign(p - 0.5) * mp.sqrt(df) * mp.exp(-u / 2)
    return [t, t * (1 / df - by_a / 2) / 2, abs(t) * by_tails]


def probabilities(rng, count):
    """Ordinary ones, and those next to 0, 1 and 1/2."""
    kinds = [
        rng.random(count),
        spread(rng, count, 1e-30, 1),
        1 - spread(rng, count, 1e-7, 1),
        0.5 + rng.choice([-1, 1], count) * spread(rng, count, 1e-7, 0.4),
    ]
    return np.choose(rng.choice(4, count, p=[0.45, 0.3, 0.15, 0.1]), kinds)


def points(parameters, low=0.1, high=1e4):
    def draw(count):
        rng = np.random.default_rng(0)
        return *spread(rng, (parameters, count), low, high), probabilities(rng, count)

    return staticmethod(draw)


def student_points(count):
    df, p = Stdtrit.probes(count)
    return df, special.stdtrit(df, p).clip(-1e30, 1e30)


# Where the starting value is taken for the result, in float32.
NORMAL = 2.0**20
MASSES = 1e-29, 0.3, 1 - 2.0**-20


class Gammaincinv(Oracle):
    switches = (
        *(([a], p) for a in [1 / 16, 1, 100, NORMAL] for p in MASSES),
        (3.3, [0.5]),
        (1.1, [2.0**-33 / math.gamma(2.1)]),  # The quantile is negligible.
    )
    digits = 80
    precise = staticmethod(gammaincinv)
    probes = points(1)


class Gammainccinv(Gammaincinv, Oracle):
    precise = staticmethod(of_the_mass_above(gammaincinv))


class Betaincinv(Oracle):
    switches = (
        *(([a], 2.9 * a, p) for a in [*PARAMETERS[:2], NORMAL] for p in MASSES),
        ([2.9], 2.9, 0.3),
        (7.7, [1 / 16], 0.1),
        (3.3, 9.1, [0.5]),
    )
    digits = 80
    precise = staticmethod(betaincinv)
    probes = points(2)


class Betainccinv(Betaincinv, Oracle):
    precise = staticmethod(of_the_mass_above(betaincinv))


# The derivative by df changes method, in float32 and in float64.
DEGREES = [20, 256]


class Stdtr(Oracle):
    switches = (
        *(([df], t) for df in DEGREES for t in (-4.1, 0.01)),
        *((df, [-math.sqrt(df)]) for df in (0.5, 7.7, 30)),
        (0.5, [-(2.0**14.5)]),
    )
    digits = 80
    precise = staticmethod(stdtr)
    probes = staticmethod(student_points)


class Stdtrit(Oracle):
    switches = (*(([df], p) for df in [1, *DEGREES] for p in (1e-20, 0.49)), (3.3, [0.25]))
    digits = 80
    precise = staticmethod(stdtrit)
    probes = points(1, 0.5, 1e9)
