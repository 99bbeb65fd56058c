"""`cdf` and `icdf` of torch's distributions, against SciPy's."""

import math
from functools import partial

import numpy as np
import pytest
import torch
from scipy import special, stats
from support import HALVES, assert_identical
from torch import distributions as d

import torch_ascend_ops as ops

inf, nan = math.inf, math.nan

# Each makes torch's distribution, and SciPy's, from two positive parameters.
CONTINUOUS = {
    "Beta": (d.Beta, stats.beta),
    "Chi2": (lambda a, b: d.Chi2(a * b), lambda a, b: stats.chi2(a * b)),
    "FisherSnedecor": (d.FisherSnedecor, stats.f),
    "Gamma": (d.Gamma, lambda a, b: stats.gamma(a, scale=1 / b)),
    "HalfNormal": (lambda a, b: d.HalfNormal(a * b), lambda a, b: stats.chi(1, scale=a * b)),
    "InverseGamma": (d.InverseGamma, lambda a, b: stats.invgamma(a, scale=b)),
    "LogNormal": (
        lambda a, b: d.LogNormal(a / 8, b / 8),
        lambda a, b: stats.lognorm(b / 8, scale=np.exp(a / 8)),
    ),
    "Normal": (d.Normal, stats.norm),
    "StudentT": (lambda a, b: d.StudentT(a, b, b), lambda a, b: stats.t(a, b, b)),
}
COUNTS = {
    "Poisson": (lambda a, b: d.Poisson(a * b), lambda a, b: stats.poisson(a * b)),
    "Binomial": (
        lambda a, b: d.Binomial(20, a / (a + b)),
        lambda a, b: stats.binom(20, a / (a + b)),
    ),
    "Binomial by logits": (
        lambda a, b: d.Binomial(20, logits=a - b),
        lambda a, b: stats.binom(20, special.expit(a - b)),
    ),
    "NegativeBinomial": (
        lambda a, b: d.NegativeBinomial(a, 1 / (1 + b)),
        lambda a, b: stats.nbinom(a, b / (1 + b)),
    ),
    "NegativeBinomial by logits": (
        lambda a, b: d.NegativeBinomial(a, logits=b),
        lambda a, b: stats.nbinom(a, special.expit(-b)),
    ),
}
FAMILIES = CONTINUOUS | COUNTS
stock_operators_suffice = pytest.mark.no_launch("erf and erfinv are stock", name=["HalfNormal"])
A, B = torch.tensor([[1.5], [3.25], [9]]), torch.tensor([[1.75], [6], [2.5]])
P = torch.tensor([1e-12, 1e-8, 1e-3, 0.3, 0.8, 0.999])


def assert_matches_scipy(device, name, function, method, x):
    """In its values, and in its slopes by both parameters."""
    ours, theirs = FAMILIES[name]
    a, b = (each.expand(3, x.shape[-1]).to(device).requires_grad_() for each in (A, B))
    result = function(ours(a, b), x.to(device))
    found = result, *torch.autograd.grad(result.sum(), (a, b))

    def wanted(by_a=1, by_b=1):
        return getattr(theirs(A.double().numpy() * by_a, B.double().numpy() * by_b), method)(
            x.double().numpy()
        )

    step = 1e-5
    by_a = (wanted(by_a=1 + step) - wanted(by_a=1 - step)) / (2 * step * A.numpy())
    by_b = (wanted(by_b=1 + step) - wanted(by_b=1 - step)) / (2 * step * B.numpy())
    np.testing.assert_allclose(found[0].detach().cpu(), wanted(), rtol=5e-5, atol=1e-37)
    for actual, slope in zip(found[1:], (by_a, by_b), strict=True):
        assert (
            abs(actual.cpu().numpy() - slope) <= 2e-3 * abs(slope) + 1e-6 * abs(wanted()) + 1e-37
        ).all()


@pytest.mark.parametrize("name", CONTINUOUS)
@stock_operators_suffice
def test_values_and_slopes_far_into_the_lower_tail(device, name):
    assert_matches_scipy(device, name, ops.icdf, "ppf", P)
    x = CONTINUOUS[name][1](A.double().numpy(), B.double().numpy()).ppf(P.double().numpy())
    assert_matches_scipy(device, name, ops.cdf, "cdf", torch.from_numpy(x).float())


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.parametrize(
    "counts",
    [[-3, -1, 0, 1, 7, 19, 20, 50], [-inf, -0.5, 0.5, 7.9, 20.5, inf]],
    ids=["int", "float"],
)
def test_counts(device, name, counts):
    assert_matches_scipy(device, name, ops.cdf, "cdf", torch.tensor(counts))


def test_digits_next_to_1_are_kept(device):
    at = partial(torch.tensor, device=device)
    binomial = d.Binomial(at(3.0), logits=at(20.0))
    assert binomial.probs == 1  # It now stores these too.
    fisher = d.FisherSnedecor(at(1e6), at(1.0))
    found = [ops.cdf(binomial, 2), ops.cdf(fisher, 0.03), ops.icdf(fisher, 1e-10)]
    wanted = [3 * special.expit(-20), stats.f(1e6, 1).cdf(0.03), stats.f(1e6, 1).ppf(1e-10)]
    assert [x.item() for x in found] == pytest.approx(wanted, rel=3e-5, abs=0)


@pytest.mark.parametrize(
    ("given", "value", "failure"),
    [("logits", 20.0, special.expit(-20)), ("probs", 1.0, 0), ("probs", 1 - 2**-24, 2**-24)],
)
def test_expanding_after_both_odds_are_stored_loses_no_digits(device, given, value, failure):
    at = partial(torch.tensor, device=device)
    binomial = d.Binomial(at(3.0), **{given: at(value)})
    assert binomial.probs.shape == binomial.logits.shape
    found = ops.cdf(binomial.expand([2]), 2).tolist()
    assert found == pytest.approx([3 * failure] * 2, rel=3e-5, abs=0)


@pytest.mark.parametrize(
    ("family", "parameters", "function", "ends"),
    [
        (d.InverseGamma, [1e-3, 1e-3], ops.icdf, [0.0, 1.0]),
        (d.LogNormal, [100.0, 1.0], ops.icdf, [0.0, 1.0]),
        (d.Normal, [0.0, 1e-30], ops.cdf, [-inf, inf]),
    ],
)
def test_slopes_at_the_ends_are_0_for_any_parameters(device, family, parameters, function, ends):
    parameters = torch.tensor(parameters, device=device, requires_grad=True)
    function(family(*parameters), torch.tensor(ends, device=device)).sum().backward()
    assert parameters.grad.tolist() == [0, 0]


@pytest.mark.parametrize("name", CONTINUOUS)
@stock_operators_suffice
def test_the_ends_and_beyond(device, name):
    a, b = (torch.tensor(x, device=device, requires_grad=True) for x in (0.75, 2.0))
    ours, theirs = CONTINUOUS[name][0](a, b), CONTINUOUS[name][1](0.75, 2)
    x, p = [-inf, -1e9, 0, 1e-30, 1, 1e9, inf], [-1, 0, 0.4, 1, 1.5]
    masses, quantiles = (
        f(ours, torch.tensor([*at, nan], device=device)) for f, at in [(ops.cdf, x), (ops.icdf, p)]
    )
    np.testing.assert_allclose(masses.detach().cpu(), theirs.cdf([*x, nan]), rtol=1e-4, atol=1e-35)
    np.testing.assert_allclose(quantiles.detach().cpu(), theirs.ppf([*p, nan]), rtol=1e-4)
    total = ops.cdf(ours, torch.tensor(x, device=device)).sum()
    total = total + ops.icdf(ours, torch.tensor(p, device=device))[2]
    assert all(slope.isfinite() for slope in torch.autograd.grad(total, (a, b)))


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_half_types_are_rounded_once(device, dtype):
    a, b, p = (x.to(device, dtype) for x in (A, B, P[2:5]))
    for function in ops.cdf, ops.icdf:
        wide = function(d.StudentT(a.float(), b.float(), b.float()), p.float())
        assert_identical(function(d.StudentT(a, b, b), p), wide.to(dtype))
        with torch.autocast(device.type, dtype):
            assert_identical(function(d.StudentT(a, b, b), p), wide)


def test_numbers_and_cpu_scalars_follow_the_device(device):
    a = torch.tensor(2.0, requires_grad=True)
    x = ops.icdf(d.Gamma(a, 3.0), P.to(device))
    assert x.device.type == device.type
    assert torch.autograd.grad(x.sum(), a)[0] > 0
    assert ops.icdf(d.Normal(torch.zeros((), device=device), 1), 1e-8).item() == pytest.approx(
        -5.612
    )


def test_float64_keeps_the_digits_of_a_number():
    normal = d.Normal(torch.zeros((), dtype=torch.float64), 1)
    assert ops.icdf(normal, 1e-300).item() == pytest.approx(special.ndtri(1e-300), rel=1e-15)


@pytest.mark.sim
@pytest.mark.parametrize("name", [*FAMILIES, "Weibull"])
def test_nothing_waits_for_the_device(measure, name):
    a, b, p = (x.npu().requires_grad_() for x in (A, B, P))
    distribution = d.Weibull(a, b) if name == "Weibull" else FAMILIES[name][0](a, b)

    def step():
        total = ops.cdf(distribution, p) + ops.cdf(distribution, 2)
        (total if name in COUNTS else total + ops.icdf(distribution, p)).sum().backward()

    assert measure(step)[1]["host_waits"] == 0


def test_a_subclass_gets_ours_unless_it_has_its_own():
    class Plain(d.Gamma):
        pass

    class Shifted(d.Normal):
        def icdf(self, value):
            return super().icdf(value) + 1

    assert_identical(ops.icdf(Plain(A, B), P), ops.icdf(d.Gamma(A, B), P))
    assert ops.icdf(Shifted(0.0, 1.0), 0.5) == 1
    assert ops.cdf(Shifted(0.0, 1.0), -9) > 0


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (d.Exponential, lambda a: stats.expon(scale=1 / a)),
        (lambda a: d.Pareto(a, 3.0), lambda a: stats.pareto(3, scale=a)),
        (lambda a: d.Uniform(a, a + 0.5), lambda a: stats.uniform(a, 0.5)),
        (lambda a: d.Weibull(a, 0.5), lambda a: stats.weibull_min(0.5, scale=a)),
        (lambda a: d.Cauchy(a, 1.0), stats.cauchy),
    ],
)
def test_other_families_use_their_own_methods(ours, theirs):
    a = torch.tensor(2.0, requires_grad=True)
    distribution, x, p = ours(a), [-1, 0, 1, 2, 2.25, 9], [-1, 0.3, 2]
    masses = ops.cdf(distribution, torch.tensor(x))
    np.testing.assert_allclose(masses.detach(), theirs(2).cdf(x), rtol=1e-5)
    np.testing.assert_allclose(
        ops.icdf(distribution, torch.tensor(p)).detach(), theirs(2).ppf(p), rtol=1e-5
    )
    assert torch.autograd.grad(masses.sum(), a)[0].isfinite()
    with pytest.raises(ValueError, match="within the support"):  # It still checks its own calls.
        distribution.log_prob(torch.tensor(nan))


def test_errors():
    for call, error, message in [
        (lambda: ops.cdf(d.Dirichlet(P), P), NotImplementedError, "cdf: Dirichlet has none"),
        (lambda: ops.icdf(d.Poisson(P), P), NotImplementedError, "icdf: Poisson has none"),
        (lambda: ops.cdf(d.Geometric(P), P), NotImplementedError, "cdf: Geometric has none"),
        (lambda: ops.cdf(d.Normal, P), TypeError, "cdf: distribution must be a torch"),
        (lambda: ops.icdf(d.Normal(0, 1), [0.5]), TypeError, "icdf: p must be a real tensor"),
        (lambda: ops.cdf(d.Normal(0, 1), P * 1j), TypeError, "cdf: value must be a real tensor"),
        (lambda: ops.cdf(d.Normal(P, 1), P[:2]), ValueError, r"cdf: value has shape \[2\]"),
        (lambda: ops.icdf(d.Gamma(P, 1), P.to("meta")), ValueError, "icdf: .* on meta"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("name", ["FisherSnedecor", "Binomial by logits"])
def test_compiling_and_vmap(name, monkeypatch):
    monkeypatch.setattr(d.Distribution, "_validate_args", False)

    def both(a, b):
        distribution = FAMILIES[name][0](a, b)
        return ops.cdf(distribution, 2 if name in COUNTS else ops.icdf(distribution, P))

    compiled = torch.compile(both, fullgraph=True, backend="aot_eager")
    for transformed in compiled, torch.vmap(both):
        assert_identical(transformed(A, B).flatten(), both(A, B).flatten())
