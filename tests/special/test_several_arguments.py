"""What every special function of several arguments promises."""

import itertools
import math
from functools import partial

import mpmath as mp
import pytest
import scipy.special
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    FLOATS,
    assert_identical,
    check_derivatives,
    derivatives,
    largest_ulp_error,
    seeds,
    single_and_double,
    values_and_gradients,
    views,
)
from support.accuracy import check_accuracy, precise, rounded, sample
from support.oracles import ORACLES
from support.oracles.gamma import Polygamma, precise_polygamma
from torch import func

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SEVERAL_ARGUMENTS, SPECIAL, polygamma

pytestmark = pytest.mark.operator
every_function = pytest.mark.parametrize("name", SEVERAL_ARGUMENTS)
INCOMPLETE = ["betainc", "betaincc", "gammainc", "gammaincc"]
QUANTILES = ["betainccinv", "betaincinv", "gammainccinv", "gammaincinv", "stdtrit"]
inf, nan = math.inf, math.nan


def check_points(name, inputs, device, **options):
    check_accuracy(ORACLES[name], *(x.to(device) for x in inputs), **options)


@pytest.mark.parametrize("n", [1, 3, 8, 30])
@single_and_double
def test_accuracy_of_other_orders(device, n, dtype):
    oracle = Polygamma(polygamma(n))
    check_accuracy(oracle, sample(oracle, dtype, 60)[0].to(device))


def test_values_that_stock_torch_gets_wrong_or_lacks(device):
    at = partial(torch.tensor, device=device)
    found = [
        ops.digamma(at(1.4616321)),
        ops.betaln(at(1e6), 0.5),
        ops.gammainc(at(195.23), at(117.86353)),
        ops.betainc(2, 3, at(0.4)),
    ]
    wanted = [-1.2036e-8, -6.33539, 4.5836e-11, 0.5248]
    assert [x.item() for x in found] == pytest.approx(wanted, rel=1e-4, abs=0)


ENDS = [-inf, -2, -1, -0.5, 0, 0.25, 1, 3, inf, nan]


def in_scipy(name, *x):
    return torch.from_numpy(getattr(scipy.special, name)(*(each.numpy() for each in x)))


def beta_quantile(name, a, b, mass):
    """SciPy has the limit for an infinite parameter only if the other is 1."""
    a, b = (
        x.masked_fill((x > 0) & (x < other) & (other == inf), 1) for x, other in [(a, b), (b, a)]
    )
    return in_scipy(name, a, b, mass)


PEERS = {name: partial(in_scipy, name) for name in SEVERAL_ARGUMENTS} | {
    "betainccinv": partial(beta_quantile, "betainccinv"),
    "betaincinv": partial(beta_quantile, "betaincinv"),
    "gammainc": torch.special.gammainc,
    "gammaincc": torch.special.gammaincc,
    "polygamma": lambda x: torch.special.polygamma(2, x).where(x < inf, 0),  # Torch gives NaN.
    # SciPy 1.17 gives +inf at 0.
    "stdtrit": lambda df, p: in_scipy("stdtrit", df, p).where((p != 0) | ~(df > 0), -inf),
    "xlog1py": torch.special.xlog1py,
}


def grid(name, numbers, dtype=torch.float32):
    rows = itertools.product(numbers, repeat=len(SPECIAL[name].typical))
    return torch.tensor(list(rows), dtype=dtype).t()


@every_function
def test_poles_infinities_and_nan_are_as_in_torch_or_scipy(device, name):
    x = grid(name, ENDS)
    expected = PEERS[name](*x.double()).where(~x.isnan().any(0), nan).float()
    actual = SPECIAL[name].op(*x.to(device)).cpu()
    differ = ~actual.isclose(expected, 1e-5, 1e-5, equal_nan=True)
    assert torch.stack([*x, actual, expected], 1)[differ].tolist() == []


@pytest.mark.parametrize("name", INCOMPLETE)
@single_and_double
def test_any_size_gives_a_probability(device, name, dtype):
    info = torch.finfo(dtype)
    sizes = [info.tiny / 8, info.tiny, 1e-20, 1e-3, 0.5, 1 - info.eps, 7, 2e4, 3e5, 1e20, info.max]
    x = grid(name, sizes, dtype)
    x = x[:, x[-1] < 1] if "beta" in name else x
    y, *gradients = (t.cpu() for t in values_and_gradients(SPECIAL[name].op, *x.to(device)))
    assert x.t()[~((y >= 0) & (y <= 1))].tolist() == []
    assert x.t()[torch.stack(gradients).isnan().any(0)].tolist() == []


@pytest.mark.parametrize("name", INCOMPLETE)
@pytest.mark.parametrize("size", [1e-6, 1e-3, 2e4, 3e5, 1e7])
@single_and_double
def test_accuracy_beyond_the_usual_parameters(device, name, size, dtype):
    z = torch.tensor([-9, -2, 0, 0.5, 3, 9], dtype=dtype)
    a = torch.full_like(z, size)
    x = size + z * size**0.5 if size > 1 else z.exp()
    inputs = [a, 3 * a, x / (x + 3 * max(size, 1))] if "beta" in name else [a, x]
    check_points(name, inputs, device)


@pytest.mark.parametrize("name", INCOMPLETE)
@pytest.mark.parametrize("count", [50, pytest.param(3000, marks=pytest.mark.slow)])
@single_and_double
def test_accuracy_with_parameters_of_any_size(device, name, count, dtype):
    check_points(name, rounded(ORACLES[name].probes_of_any_size(count), dtype), device, digits=170)


@single_and_double
def test_accuracy_of_betainc_with_one_tiny_parameter(device, dtype):
    other, tiny, steps = (
        10 ** torch.empty(30, dtype=dtype).uniform_(*ends) for ends in [(-1, 3), (-12, -1), (-3, 1)]
    )
    check_points("betainc", [other, tiny, 1 - steps / (other + 10)], device)
    check_points("betainc", [tiny, other, steps / (other + 10)], device)


def test_slopes_of_betainc_with_two_tiny_parameters(device):
    """The mass is b / (a + b) at any x."""
    inputs = torch.tensor([1e-20, 1e-21, 0.5], device=device)
    found = [x.item() for x in values_and_gradients(ops.betainc, *inputs)[:3]]
    assert found == pytest.approx([1 / 11, -8.2645e18, 8.2645e19], rel=1e-4)


@pytest.mark.parametrize("name", ["betaln", "polygamma"])
@single_and_double
def test_negative_arguments(device, name, dtype):
    x = torch.rand(len(SPECIAL[name].typical), 2000, dtype=dtype) * 16 - 10
    actual = SPECIAL[name].op(*x.to(device)).cpu()
    rtol, atol = (2e-5, 2e-4) if dtype == torch.float32 else (1e-10, 1e-9)
    torch.testing.assert_close(actual, PEERS[name](*x.double()).to(dtype), rtol=rtol, atol=atol)


@pytest.mark.parametrize("n", [2, 3, 8, 15, 30])
@single_and_double
def test_polygamma_below_zero(device, n, dtype):
    """Half way between two poles, those of an even order cancel."""
    offsets = torch.tensor([0, 1e-14, 3e-7, -1e-5, 1e-3, -0.03, 0.21, -0.37], dtype=dtype)
    x = (torch.tensor([[-0.5], [-2.5], [-17.5], [-100.5]]) + offsets).flatten()
    found = ops.polygamma(n, x.to(device))
    wanted, reflected = (precise(Polygamma(polygamma(n)), z)[0] for z in (x, 1 - x.double()))
    on_device = device.type == "npu" and dtype == torch.float32
    assert largest_ulp_error(found, wanted, abs(reflected)) <= (6 + 2 * n) * (1 + on_device)


def test_polygamma_falls_to_zero(device):
    x = torch.tensor([inf], device=device)
    for n in 1, 2, 3, 40:
        assert [y.item() for y in values_and_gradients(partial(ops.polygamma, n), x)] == [0, 0]


@single_and_double
def test_derivatives_of_betaln_do_not_cancel(device, dtype):
    points = [
        *itertools.product([1e-9, 0.3, 7.1, 1e7, 1e8], [1e-12, 1e-3, 0.44, 1, -0.1, -0.5, -1e-4]),
        *itertools.product([-0.3, -2.5, -1000.3], [1e-9, -1e-4, 0.1, 1, -2, 0.45, 3]),
    ]
    a, b = torch.tensor(points, dtype=dtype).t()
    with mp.workdps(80):
        pairs = [(mp.mpf(p), mp.mpf(p) + q) for p, q in zip(a.tolist(), b.tolist(), strict=True)]
        wanted = [
            [float(precise_polygamma(n, p) - precise_polygamma(n, s)) for p, s in pairs]
            for n in (0, 1)
        ]
    a, b, ones = a.to(device), b.to(device), torch.ones_like(a).to(device)
    for op in (lambda a: ops.betaln(a, b)), (lambda a: ops.betaln(b, a)):
        _, slope, _, curvature = derivatives(op, a, ones, ones)
        rtol = (1e-5, 1e-4) if dtype == torch.float32 else (1e-13, 1e-11)
        for found, row, bound in zip((slope, curvature), wanted, rtol, strict=True):
            assert found.tolist() == pytest.approx(row, rel=bound, abs=0)


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        (partial(ops.betainc, 2, 3), 0, [0, 12, -48]),  # 6 x^2 - 8 x^3 + 3 x^4
        (partial(ops.betainc, 2, 3), 1, [0, 0, 24]),
        (partial(ops.betainc, 3, 2), 1, [0, -12, -48]),
        (partial(ops.betainc, 1, 3), 0, [3, -6, 6]),
        (partial(ops.betainc, 2, 1), 1, [2, 2, 0]),
        (partial(ops.betainc, 1.5, 3), 0, [0, inf]),
        (partial(ops.betainc, 3, 1.5), 1, [0, -inf]),
        (partial(ops.betainc, 0.5, 3), 0, [inf, -inf]),
        (partial(ops.betainc, 3, 1), 1e-30, [0, 6e-30, 6]),
        (partial(ops.betaincc, 2, 3), 0, [0, -12, 48]),
        (partial(ops.stdtr, 1), 0, [1 / math.pi, 0, -2 / math.pi]),  # atan(t) / pi
        (partial(ops.stdtr, inf), 1, [0.2419707, -0.2419707]),
        (partial(ops.stdtr, 0.5), -1e10, [1.603505e-16, 2.405257e-26]),
        (partial(ops.stdtrit, 1), 0.5, [math.pi]),
        (partial(ops.stdtrit, 1), 0, [inf]),
        (partial(ops.gammaincinv, 1), 0, [1]),
        (partial(ops.gammaincinv, 0.5), 0, [0]),
        (partial(ops.gammaincinv, 2), 0, [inf]),
        (partial(ops.gammainccinv, 1), 0, [-inf]),
        (partial(ops.betaincinv, 1, 4), 0, [0.25]),
        (partial(ops.betainccinv, 4, 1), 0, [-0.25]),
        (partial(ops.gammainc, 1), 0, [1, -1, 1]),
        (partial(ops.gammainc, 2), 0, [0, 1, -2]),  # 1 - (1 + x) exp(-x)
        (partial(ops.gammaincc, 2), 0, [0, -1, 2]),
        (partial(ops.gammainc, 3), 1e-30, [0, 1e-30, 1]),
        (partial(ops.gammainc, 1.5), 0, [0, inf]),
    ],
)
def test_derivatives_by_x_at_the_ends(device, op, x, expected):
    x = torch.tensor(float(x), device=device, requires_grad=True)
    found = [op(x)]
    for _ in expected:
        found += torch.autograd.grad(found[-1], x, create_graph=True)
    assert [y.item() for y in found[1:]] == pytest.approx(expected, rel=1e-4, abs=0)


@every_function
@settings(max_examples=25)
@given(st.data(), st.lists(st.integers(1, 40), max_size=3), st.sampled_from(FLOATS[:3]), seeds)
def test_any_broadcast_layout_and_position_gives_the_same_bits(
    device, name, data, shape, dtype, rng
):
    def draw(make):
        own = [size if rng.random() < 0.7 else 1 for size in shape[rng.integers(2) :]]
        return data.draw(views(own, lambda n: make(torch.tensor(rng.random(n))).to(device, dtype)))

    op, inputs = SPECIAL[name].op, list(map(draw, SPECIAL[name].typical))
    result, whole = op(*inputs), torch.broadcast_tensors(*inputs)
    assert result.shape == whole[0].shape
    order = torch.from_numpy(rng.permutation(result.numel())).to(device)
    assert_identical(op(*(x.flatten()[order] for x in whole)), result.flatten()[order])


@pytest.mark.no_launch("the calls are refused")
def test_bad_arguments(device):
    x = torch.ones(2, device=device)
    for call, error, message in [
        (lambda: ops.betaln(1, 2), TypeError, "betaln: a must be a tensor"),
        (lambda: ops.gammainc(x, "1"), TypeError, "gammainc: x must be a tensor"),
        (lambda: ops.xlog1py(1j, x), TypeError, "xlog1py: x must be a tensor"),
        (lambda: ops.betaln(x, x.new_ones(3)), ValueError, r"b has shape \[3\], but must broad"),
        (lambda: ops.betainc(x, x, x.to("meta")), ValueError, "betainc: x is on meta"),
        (lambda: ops.polygamma(-1, x), ValueError, "polygamma: n is -1"),
        (lambda: ops.polygamma(2**40, x), ValueError, "polygamma: n is 1099511627776"),
        (lambda: ops.polygamma(1.0, x), TypeError, "polygamma: n must be an int"),
    ]:
        with pytest.raises(error, match=message):
            call()


def moderate(name, dtype):
    """Tensors that broadcast, away from every pole."""
    shapes = [(2, 1), (3,), ()][: len(SPECIAL[name].typical)]
    pairs = zip(SPECIAL[name].typical, shapes, strict=True)
    return [make(0.25 + 0.3 * torch.rand(shape, dtype=dtype)) for make, shape in pairs]


@every_function
def test_derivatives_match_finite_differences(name):
    op, x = SPECIAL[name].op, [each.requires_grad_() for each in moderate(name, torch.float64)]
    if name in [*INCOMPLETE, *QUANTILES, "stdtr"]:
        assert torch.autograd.gradcheck(op, x, check_forward_ad=True)
        op, x = partial(op, *(each.detach() for each in x[:-1])), x[-1:]
    if name not in QUANTILES:
        check_derivatives(op, x)


@pytest.mark.parametrize("name", QUANTILES)
def test_a_quantile_refuses_second_derivatives(device, name):
    x = [each.to(device).requires_grad_() for each in moderate(name, torch.float32)]
    slopes = torch.autograd.grad(SPECIAL[name].op(*x).sum(), x, create_graph=True)
    for first, second in itertools.product(slopes, x):
        with pytest.raises(NotImplementedError, match=f"{name}: there is no second derivative"):
            torch.autograd.grad(first.sum(), second, retain_graph=True)


@pytest.mark.parametrize("name", [name for name in SEVERAL_ARGUMENTS if name not in QUANTILES])
def test_float32_derivatives_match_those_in_float64(device, name):
    *others, x = torch.broadcast_tensors(*moderate(name, torch.float32))

    def found(*to):
        op = partial(SPECIAL[name].op, *(each.to(*to) for each in others))
        return derivatives(op, *(each.contiguous().to(*to) for each in (x, x + 1, x - 2)))

    for actual, wanted in zip(found(device), found(torch.float64), strict=True):
        torch.testing.assert_close(actual.cpu(), wanted.float(), rtol=1e-4, atol=0)


@pytest.mark.parametrize("outer", [func.jacrev, func.jacfwd])
@pytest.mark.parametrize("inner", [func.jacrev, func.jacfwd])
def test_mixed_derivatives_match_those_of_stock_operators(device, outer, inner):
    def ours(a, b):
        return ops.betaln(a, b) * ops.xlog1py(a, b)

    def stock(a, b):
        return (a.lgamma() + b.lgamma() - (a + b).lgamma()) * a * b.log1p()

    x = moderate("betaln", torch.float32)
    actual = outer(inner(ours, (0, 1)), (0, 1))(*(each.to(device) for each in x))
    wanted = outer(inner(stock, (0, 1)), (0, 1))(*(each.double() for each in x))
    torch.testing.assert_close(
        actual, wanted, rtol=1e-4, atol=1e-5, check_device=False, check_dtype=False
    )


@pytest.mark.parametrize("name", ["gammainc", "gammaincc"])
def test_the_mixed_derivative_matches_finite_differences(name):
    a, x = (each.requires_grad_() for each in moderate(name, torch.float64))

    def slope(by, a, x):
        return func.grad(lambda *both: SPECIAL[name].op(*both).sum(), by)(a, x)

    assert torch.autograd.gradcheck(partial(slope, 1), (a, x))
    assert torch.autograd.gradcheck(partial(slope, 0, a.detach()), x)


@pytest.mark.parametrize("name", [*INCOMPLETE, "stdtr"])
def test_other_second_derivatives_are_refused(device, name):
    x = [each.to(device).requires_grad_() for each in moderate(name, torch.float32)]
    by_a, *_, by_x = torch.autograd.grad(SPECIAL[name].op(*x).sum(), x, create_graph=True)
    torch.autograd.grad(by_x.sum(), x[-1], retain_graph=True)
    mixed = [(by_a, x[-1]), (by_x, x[0])] if "gamma" not in name else []
    for first, second in (by_a, x[0]), *mixed:
        with pytest.raises(NotImplementedError, match=f"{name}: there is no second derivative by"):
            torch.autograd.grad(first.sum(), second, retain_graph=True)


def test_vmap_with_some_arguments_unbatched(device):
    x = [each.to(device) for each in moderate("betainc", torch.float32)]
    for in_dims in list(itertools.product([-1, None], repeat=3))[:-1]:
        pairs = list(zip(x, in_dims, strict=True))
        halved = [each if dim is None else each / 2 for each, dim in pairs]
        batches = [
            each if dim is None else torch.stack([each, each / 2], -1) for each, dim in pairs
        ]
        expected = torch.stack([ops.betainc(*x), ops.betainc(*halved)])
        assert_identical(func.vmap(ops.betainc, in_dims)(*batches), expected)
