"""Every distribution that torch has, and a training step with any of them."""

import contextlib
from functools import partial

import torch
from torch import distributions as d


def triangle(a):
    return torch.diag_embed(a)


def matrix(a):
    return torch.diag_embed(a) + 0.1


# Each takes two matrices of positive parameters, as any family that is not here does itself.
_MAKERS = {
    "Bernoulli": lambda a, b: d.Bernoulli(logits=a - b),
    "Binomial": lambda a, b: d.Binomial(torch.full_like(a, 30), logits=a - b),
    "Categorical": lambda a, b: d.Categorical(logits=a - b),
    "Chi2": lambda a, b: d.Chi2(a + b),
    "ContinuousBernoulli": lambda a, b: d.ContinuousBernoulli(logits=a - b),
    "Dirichlet": lambda a, b: d.Dirichlet(a * b),
    "Exponential": lambda a, b: d.Exponential(a + b),
    "GeneralizedPareto": lambda a, b: d.GeneralizedPareto(a, b, a / 9),
    "Geometric": lambda a, b: d.Geometric(logits=a - b),
    "HalfCauchy": lambda a, b: d.HalfCauchy(a + b),
    "HalfNormal": lambda a, b: d.HalfNormal(a + b),
    "Independent": lambda a, b: d.Independent(d.Normal(a, b), 1),
    "LKJCholesky": lambda a, b: d.LKJCholesky(3, a + b),
    "LowRankMultivariateNormal": lambda a, b: d.LowRankMultivariateNormal(a, b[..., None], b),
    "MixtureSameFamily": lambda a, b: d.MixtureSameFamily(d.Categorical(a), d.Normal(a, b)),
    "Multinomial": lambda a, b: d.Multinomial(4, logits=a - b),
    "MultivariateNormal from `scale_tril`": lambda a, b: d.MultivariateNormal(
        a, scale_tril=triangle(b)
    ),
    "MultivariateNormal from a covariance": lambda a, b: d.MultivariateNormal(a, matrix(b)),
    "MultivariateNormal from a precision": lambda a, b: d.MultivariateNormal(a, None, matrix(b)),
    "NegativeBinomial": lambda a, b: d.NegativeBinomial(a, logits=b),
    "OneHotCategorical": lambda a, b: d.OneHotCategorical(logits=a - b),
    "OneHotCategoricalStraightThrough": lambda a, b: d.OneHotCategoricalStraightThrough(a + b),
    "Poisson": lambda a, b: d.Poisson(a * b),
    "RelaxedBernoulli": lambda a, b: d.RelaxedBernoulli(a[0, 0], logits=b),
    "RelaxedOneHotCategorical": lambda a, b: d.RelaxedOneHotCategorical(a[0, 0], logits=b),
    "StudentT": lambda a, b: d.StudentT(a, b, b),
    "TransformedDistribution": lambda a, b: d.TransformedDistribution(
        d.Normal(a, b), d.ExpTransform()
    ),
    "Uniform": lambda a, b: d.Uniform(a, a + b),
    "Wishart": lambda a, b: d.Wishart(a[:, 0] + 4, scale_tril=triangle(b)),
}
_COVERED = {"Distribution", "ExponentialFamily", *(name.split()[0] for name in _MAKERS)}
FAMILIES = _MAKERS | {
    name: family
    for name, family in vars(d).items()
    if isinstance(family, type) and issubclass(family, d.Distribution) and name not in _COVERED
}


def step(name, a, b, value=None):
    """A sample, all that the family offers, and the gradients of their sum."""
    leaves = a.detach().requires_grad_(), b.detach().requires_grad_()
    p, q = FAMILIES[name](*leaves), FAMILIES[name](*leaves[::-1])
    if value is None:
        value = p.rsample() if p.has_rsample else p.sample()
    results = [p.log_prob(value)]
    for call in p.entropy, partial(p.cdf, value), partial(d.kl_divergence, p, q):
        with contextlib.suppress(NotImplementedError):
            results.append(call())
    total = sum(result.sum() for result in results)
    return value.detach(), *results, *torch.autograd.grad(total, leaves)
