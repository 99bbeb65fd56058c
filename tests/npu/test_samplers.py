"""The samplers that accelerate_torch gives to NPU tensors."""

import itertools
import math

import numpy as np
import pytest
import torch
from scipy import stats
from support import (
    HALVES,
    assert_identical,
    gradient,
    largest_ulp_error,
    values_and_gradients,
)
from support.accuracy import precise
from support.oracles import ORACLES
from torch.distributions import Beta, Dirichlet, Gamma

pytestmark = [pytest.mark.npu, pytest.mark.usefixtures("accelerated")]
inf, nan = math.inf, math.nan

# Each takes concentrations, rates or counts.
SAMPLERS = {
    "gamma": torch._standard_gamma,
    "Cauchy": lambda a, **options: torch.empty(a.shape, dtype=a.dtype, device=a.device).cauchy_(
        **options
    ),
    "Dirichlet": torch._sample_dirichlet,
    "Poisson": torch.poisson,
    "binomial": lambda n, **options: torch.binomial(n, torch.full_like(n, 0.3), **options),
}
every_sampler = pytest.mark.parametrize("sample", SAMPLERS.values(), ids=SAMPLERS)


@pytest.fixture(params=[30_000, pytest.param(2_000_000, marks=pytest.mark.slow)])
def count(request):
    return request.param


def repeated(count, *parameters):
    """As the device sees them, rounded to float32."""
    row = torch.tensor(parameters, dtype=torch.float32)
    return row.npu().expand(count, -1), row.tolist()


def assert_fits(samples, distribution):
    """Pearson's test, with fine bins in both tails. Each bin holds whole float32 numbers."""
    samples = samples.cpu().numpy()
    tail = np.geomspace(20 / len(samples), 0.02, 5)
    shares = np.concatenate([tail, np.linspace(0.04, 0.96, 47), 1 - tail])
    edges = np.unique(distribution.ppf(shares).astype(np.float32).clip(2.0**-126, None))
    edges = edges[edges < 1 - 2**-23] if distribution.support()[1] == 1 > samples.max() else edges
    below = distribution.cdf(edges.astype(np.float64) + np.spacing(edges).astype(np.float64) / 2)
    expected = np.diff([0, *below, 1]) * len(samples)
    found = np.bincount(np.searchsorted(edges, samples), minlength=len(expected))
    possible = expected > 0
    assert possible.sum() > 1
    assert stats.chisquare(found[possible], expected[possible]).pvalue > 1e-4


@pytest.mark.parametrize("a", [1e-4, 0.01, 0.3, 0.999, 1, 2.5, 100, 1e5, 1e10])
def test_gamma_fits(count, a):
    parameters, (a,) = repeated(count, a)
    assert_fits(torch._standard_gamma(parameters[:, 0]), stats.gamma(a))


@pytest.mark.parametrize(
    "row",
    [
        [1e-3, 1e-3],
        [0.01, 0.02, 1e-3],
        [0.5, 0.5],
        [2, 3, 0.1],
        [1e-2, 1e6],
        [1e7, 3e7],
        [0.2] * 17,
    ],
    ids=str,
)
def test_dirichlet_fits(count, row):
    parameters, row = repeated(count // (1 + len(row) // 4), *row)
    samples = torch._sample_dirichlet(parameters)
    assert ((samples > 0) & (samples < 1)).all()
    assert (samples.sum(1) - 1).abs().max() < 1e-6
    for i in 0, -1:
        assert_fits(samples[:, i], stats.beta(row[i], sum(row) - row[i]))


@pytest.mark.parametrize(("median", "sigma"), [(0, 1), (-3, 0.25)])
def test_cauchy_fits(count, median, sigma):
    samples = torch.empty(count, 2, device="npu")[:, 0]
    assert samples.cauchy_(median, sigma) is samples
    assert_fits(samples, stats.cauchy(median, sigma))


def test_cauchy_refuses_what_torch_does():
    x = torch.zeros(3, device="npu")
    for call, message in [
        (lambda: x.cauchy_(0, 0), "expects sigma > 0"),
        (lambda: x.expand(2, 3).cauchy_(), "single memory location"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()
    assert not x.any()


@pytest.mark.parametrize("rate", [2e-3, 0.5, 9.99, 10, 13.7, 300, 1e5, 1e7, 1e10])
def test_poisson_fits(count, rate):
    parameters, (rate,) = repeated(count, rate)
    assert_fits(torch.poisson(parameters[:, 0]), stats.poisson(rate))


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, 0.3),
        (19, 0.5),
        (20, 0.5),
        (50, 0.97),
        (1000, 0.011),
        (1e9, 3e-9),
        (1e7, 0.7),
        (1e10, 0.4),
    ],
)
def test_binomial_fits(count, n, p):
    parameters, (n, p) = repeated(count, n, p)
    assert_fits(torch.binomial(*parameters.unbind(1)), stats.binom(int(n), p))


def test_tiny_concentrations_do_not_underflow_to_an_even_split():
    for size in 1e-3, 1e-30, 1e-44:
        a = torch.full([20_000], size).npu()
        samples = Beta(a, a).sample().cpu()
        assert ((samples > 0.4) & (samples < 0.6)).float().mean() < 1e-3
        assert 0.48 < (samples > 0.5).float().mean() < 0.52


@pytest.mark.operator
@pytest.mark.parametrize("shape", [(), (1,), (3, 16), (3, 17), (2, 3, 257), (5000,)], ids=str)
def test_rows_of_any_length_add_up_to_one(shape):
    a = 1e8 * (torch.rand(shape) + 1)
    samples = torch._sample_dirichlet(a.npu()).cpu()
    torch.testing.assert_close(samples, a / a.sum(-1, keepdim=True), rtol=1e-3, atol=0)


@every_sampler
def test_neighbours_and_successive_calls_are_uncorrelated(sample):
    a = torch.full([20_000, 2], 30.0).npu()
    first, second = (sample(a)[:, 0].cpu() for _ in range(2))
    for other in second, first.roll(1), first.roll(128), second.roll(2), second.roll(-2):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.03


def from_one_seed(sample, a, dtype):
    """A draw in `dtype`, and the same in float32."""
    a = a.to(dtype).npu()
    return [sample(x, generator=torch.Generator("npu").manual_seed(1)) for x in (a, a.float())]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("gamma", torch.bfloat16), *itertools.product(["Poisson", "binomial"], HALVES)],
    ids=str,
)
def test_half_types_round_the_same_draw(name, dtype):
    def binomial(n, **options):
        return torch.binomial(n, torch.full_like(n, 0.25), **options)

    sample = binomial if name == "binomial" else SAMPLERS[name]
    actual, expected = from_one_seed(sample, torch.randint(2, 50, (500, 3)), dtype)
    assert_identical(actual, expected.to(dtype))


@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((300, 100), 0.1),
        ((3, 10_000), 0.01),
        ((5000, 3), 0.01),
        ((5000, 3), 2),
        ((9, 255), 6e4),
        ((9, 1021), 6e4),
        ((), 1),
    ],
    ids=str,
)
def test_half_shares_add_up_to_one(dtype, shape, size):
    a = torch.full(shape, float(size))
    shares, unrounded = from_one_seed(torch._sample_dirichlet, a, dtype)
    assert (shares > 0).all()
    assert (shares.sum(-1) == 1).all()
    assert largest_ulp_error(shares, unrounded.cpu().double().numpy()) <= 2


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_half_samples_pass_validation_and_have_a_finite_log_prob(dtype):
    a = torch.full((200, 100), 0.1, dtype=dtype).npu()
    for distribution in Dirichlet(a), Beta(a / 10, a / 10), Beta(a * 1000, a):
        assert distribution.log_prob(distribution.sample()).isfinite().all()


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_half_types_are_refused_where_torch_would_lose_their_digits(dtype):
    a = torch.tensor([1000.0, 0.1], dtype=dtype).npu().requires_grad_()
    refused = [Beta(*a).rsample().backward, Dirichlet(a).rsample()[0].backward]
    if dtype == torch.float16:
        refused += [Gamma(a, 1).sample, Dirichlet(a[0].expand(2**17 + 1)).sample]
    for call in refused:
        with pytest.raises(NotImplementedError, match=r"float16.* Use float32"):
            call()


@pytest.mark.parametrize("size", [0.1, 3, 1000])
def test_bfloat16_gamma_samples_and_their_gradients_are_unbiased(size):
    a = torch.full([30_000], size, dtype=torch.bfloat16).npu()
    samples, slopes = values_and_gradients(lambda a: Gamma(a, 1).rsample(), a)
    assert samples.float().mean().item() == pytest.approx(size, rel=0.06)
    assert slopes.float().mean().item() == pytest.approx(1, rel=0.04)


@every_sampler
def test_the_generator_decides_the_result(sample):
    a = torch.rand(300, 7).npu() * 40
    torch.npu.manual_seed(5)
    first, state, second = sample(a), torch.npu.get_rng_state(), sample(a)
    assert not first.equal(second)
    torch.npu.set_rng_state(state)
    own = torch.Generator("npu").manual_seed(5)
    assert_identical(sample(a.t().contiguous().t(), generator=own), first)
    assert_identical(sample(a), second)
    assert_identical(sample(a, generator=own), second)
    for seed in 6, 5 + 2**32:
        torch.npu.manual_seed(seed)
        assert not sample(a).equal(first)


@every_sampler
def test_the_number_of_cores_changes_no_bit(sample):
    a, stream = torch.rand(3000, 7).npu() * 40, torch.npu.Stream()
    expected = sample(a, generator=torch.Generator("npu").manual_seed(1)).cpu()
    try:
        for cores in 1, 5:
            torch.npu.set_stream_limit(stream, vector_num=cores)
            with torch.npu.stream(stream):
                own = torch.Generator("npu").manual_seed(1)
                assert_identical(sample(a, generator=own), expected)
    finally:
        torch.npu.reset_stream_limit(stream)


@every_sampler
def test_a_replay_draws_what_the_same_calls_would(sample):
    a, graph = torch.rand(50, 3).npu() * 40, torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        results = sample(a), sample(a)
    torch.npu.manual_seed(3)
    replayed = []
    for _ in range(2):
        graph.replay()
        replayed += [result.cpu() for result in results]
    assert not replayed[0].equal(replayed[2])
    torch.npu.manual_seed(3)
    for result in replayed:
        assert_identical(result, sample(a))


def test_odd_parameters():
    odd = torch.tensor([nan, inf, -inf, -1, 0, 3e38]).npu()
    tiny = torch.finfo().tiny
    assert_identical(torch._standard_gamma(odd), torch.tensor([nan, inf, nan, nan, tiny, 3e38]))
    assert_identical(torch.poisson(odd), torch.tensor([nan, inf, nan, nan, 0, 3e38]))
    halves = torch.binomial(odd, torch.full_like(odd, 0.5))
    assert_identical(halves, torch.tensor([nan, inf, 0, 0, 0, 1.5e38]))
    of_nine = torch.binomial(torch.full_like(odd, 9), odd)
    assert_identical(of_nine, torch.tensor([nan, 9, 0, 0, 0, 9]))
    shares = torch._sample_dirichlet(torch.stack([odd, torch.full_like(odd, 3e38)], 1))
    assert_identical(shares[:, 0], torch.tensor([nan, nan, nan, nan, tiny, 0.5]))
    assert torch.poisson(odd[:0]).shape == torch._sample_dirichlet(odd[:0]).shape == (0,)


def assert_close(actual, wanted):
    wanted = torch.tensor(list(map(float, wanted)))
    torch.testing.assert_close(actual.cpu(), wanted, rtol=2e-3, atol=1e-37)


def test_the_gradient_of_a_gamma_sample_keeps_its_quantile():
    a = torch.logspace(-2, 5, 150).npu().requires_grad_()
    x = torch._standard_gamma(a)
    _, by_a, by_x = precise(ORACLES["gammainc"], a, x)
    assert_close(torch.autograd.grad(x.sum(), a)[0], -np.divide(by_a, by_x))


def test_the_gradient_of_a_dirichlet_sample_keeps_its_quantile():
    a = (10 ** (5 * torch.rand(150, 2) - 1)).npu()
    a[-1] = a.new_tensor([66575, 1.5])
    x, total = torch._sample_dirichlet(a)[:, 0], a.sum(1)
    inputs = [a[:, 0], total - a[:, 0], x]
    _, by_a, _, by_x = precise(ORACLES["betainc"], *inputs)
    wanted = -np.divide(by_a, by_x) / (1 - x.cpu().double().numpy())
    assert_close(torch._dirichlet_grad(x, a[:, 0], total), wanted)


def test_the_gradient_of_a_gamma_sample_at_the_ends_of_the_range():
    a = torch.tensor([1e20, 1e38, 3e38]).npu()
    assert torch._standard_gamma_grad(a, a).tolist() == pytest.approx([1, 1, 1], rel=1e-5)
    a, x = torch.tensor([[1e-20, 1e-3, 0.01], [1e-30, 2e-38, 2e-38]]).npu()
    _, by_a, by_x = precise(ORACLES["gammainc"], a, x)
    assert_close(torch._standard_gamma_grad(a, x), -np.divide(by_a, by_x))


def test_a_share_next_to_1_has_a_finite_gradient():
    a, masked = torch.full((1000, 2), 1e-35).npu(), (torch.arange(1000.0) % 2).npu()
    found = gradient(lambda p: Beta(*p.unbind(1)).rsample(), masked, a).cpu()
    assert found.isfinite().all()
    assert found[1::2].any()
    assert not found[::2].any()


@pytest.mark.parametrize(("a", "b"), [(66575, 1.5), (0.01, 0.02), (3, 1e6), (1e6, 2e6), (2, 5)])
def test_gradients_of_beta_samples_average_to_that_of_the_mean(a, b):
    parameters, _ = repeated(10_000, a, b)
    found = gradient(lambda p: Beta(*p.unbind(1)).rsample(), torch.ones(10_000).npu(), parameters)
    found, wanted = found.cpu().double(), torch.tensor([b, -a]) / (a + b) ** 2
    assert found.isfinite().all()
    assert ((found.mean(0) - wanted).abs() < found.std(0) / 25 + 2e-3 * wanted.abs()).all()
