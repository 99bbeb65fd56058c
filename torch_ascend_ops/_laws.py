"""The distribution functions and quantiles of torch's families, by our special functions.

Each formula takes a point inside the support, or a probability inside (0, 1), and the parameters.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch import distributions as d

from . import _special as special

Formula = Callable[..., Tensor]


@dataclass(frozen=True)
class Law:
    parameters: tuple[str, ...]  # Attributes of the distribution.
    cdf: Formula
    icdf: Formula | None  # None for a law of counts.
    low: float = 0
    high: float = math.inf
    has_odds: bool = False  # The probabilities of success and of failure follow the parameters.


def _beta_cdf(a: Tensor, b: Tensor, x: Tensor, rest: Tensor) -> Tensor:
    """`rest` is 1 - x. Only the smaller of the two has all its digits."""
    return special.betainc(a, b, x).where(x < rest, special.betaincc(b, a, rest))


def _fisher_cdf(x: Tensor, df1: Tensor, df2: Tensor) -> Tensor:
    ratio = df2 / df1
    return _beta_cdf(df1 / 2, df2 / 2, x / (x + ratio), ratio / (x + ratio))


def _fisher_icdf(p: Tensor, df1: Tensor, df2: Tensor) -> Tensor:
    a, b = df1 / 2, df2 / 2
    return special.betaincinv(a, b, p) / special.betainccinv(b, a, p) * (df2 / df1)


def _inverse_gamma_cdf(x: Tensor, concentration: Tensor, rate: Tensor) -> Tensor:
    # The result is 0 that far down, and the slope of the quotient would overflow.
    return special.gammaincc(concentration, rate / x.clamp(min=rate.detach() * 2**-50))


def _binomial_cdf(count: Tensor, trials: Tensor, success: Tensor, failure: Tensor) -> Tensor:
    return _beta_cdf(trials - count, count + 1, failure, success).masked_fill(count >= trials, 1)


# Chi2 is a subclass of Gamma.
LAWS: dict[type, Law] = {
    d.Beta: Law(
        ("concentration1", "concentration0"),
        lambda x, a, b: special.betainc(a, b, x),
        lambda p, a, b: special.betaincinv(a, b, p),
        high=1,
    ),
    d.Binomial: Law(("total_count",), _binomial_cdf, None, has_odds=True),
    d.FisherSnedecor: Law(("df1", "df2"), _fisher_cdf, _fisher_icdf),
    d.Gamma: Law(
        ("concentration", "rate"),
        lambda x, a, rate: special.gammainc(a, rate * x),
        lambda p, a, rate: special.gammaincinv(a, p) / rate,
    ),
    d.HalfNormal: Law(
        ("scale",),
        lambda x, scale: torch.erf(x / (scale * math.sqrt(2))),
        lambda p, scale: torch.erfinv(p) * (scale * math.sqrt(2)),
    ),
    d.InverseGamma: Law(
        ("concentration", "rate"),
        _inverse_gamma_cdf,
        lambda p, a, rate: rate / special.gammainccinv(a, p),
    ),
    d.LogNormal: Law(
        ("loc", "scale"),
        lambda x, loc, scale: special.ndtr((x.log() - loc) / scale),
        lambda p, loc, scale: (loc + scale * special.ndtri(p)).exp(),
    ),
    d.NegativeBinomial: Law(
        ("total_count",),
        lambda count, total, success, failure: _beta_cdf(total, count + 1, failure, success),
        None,
        has_odds=True,
    ),
    d.Normal: Law(
        ("loc", "scale"),
        lambda x, loc, scale: special.ndtr((x - loc) / scale),
        lambda p, loc, scale: loc + scale * special.ndtri(p),
        low=-math.inf,
    ),
    d.Poisson: Law(("rate",), lambda count, rate: special.gammaincc(count + 1, rate), None),
    d.StudentT: Law(
        ("df", "loc", "scale"),
        lambda x, df, loc, scale: special.stdtr(df, (x - loc) / scale),
        lambda p, df, loc, scale: loc + scale * special.stdtrit(df, p),
        low=-math.inf,
    ),
}
