"""What every special function of one argument promises."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    FLOATS,
    INTEGERS,
    assert_identical,
    check_derivatives,
    derivatives,
    falls_back,
    gradient,
    largest_ulp_error,
    seeds,
    shapes,
    views,
)
from support.accuracy import (
    as_float32,
    assert_within_bounds,
    check_accuracy,
    errors,
    exact,
    float32_bits,
    largest_error,
    limit,
    precise,
    typical,
)
from support.oracles import ORACLES

from torch_ascend_ops._selftest.special import ONE_ARGUMENT, SPECIAL

pytestmark = [pytest.mark.operator, pytest.mark.parametrize("name", ONE_ARGUMENT)]


@pytest.mark.slow
def test_every_float32_input(device, name):
    found = []
    bits = float32_bits(SPECIAL[name])
    for start in range(0, len(bits), 2**16):
        x = as_float32(bits[start : start + 2**16]).to(device)
        found.append(errors(ORACLES[name], x))
    assert_within_bounds(SPECIAL[name], x, np.max(found, axis=0))


@pytest.mark.parametrize("default", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("dtype", [torch.bool, *INTEGERS], ids=str)
@falls_back(default=[torch.float64])
def test_integers_promote_to_the_default_dtype(device, name, dtype, default):
    x = torch.tensor([0, 1, 2]).to(dtype)
    torch.set_default_dtype(default)
    try:
        result = SPECIAL[name].op(x.to(device))
        assert_identical(result, SPECIAL[name].op(x.to(default)))
        torch.testing.assert_close(
            result.cpu(), torch.tensor(exact(ORACLES[name], x)[0].tolist()), equal_nan=True
        )
    finally:
        torch.set_default_dtype(torch.float32)


@settings(max_examples=50)  # For each function, and all share the code that reads layouts.
@given(st.data(), shapes, st.sampled_from(FLOATS), seeds)
def test_any_layout_and_position_gives_the_same_bits(device, name, data, shape, dtype, rng):
    def inputs(count):
        # Mostly central, so that an element has neighbours of each kind in different calls.
        p = rng.random(count) ** rng.choice([1, 60], count, p=[0.98, 0.02])
        return typical(SPECIAL[name], p).to(device, dtype)

    op = SPECIAL[name].op
    x, grad = (data.draw(views(shape, inputs)) for _ in range(2))
    result = op(x).flatten()
    bound = ORACLES[name].scipy_error if dtype == torch.float64 else limit(SPECIAL[name].value, x)
    floor = name == "gammaln" and dtype == torch.float64  # Next to its zeros, SciPy's cancels.
    assert largest_ulp_error(result, exact(ORACLES[name], x.flatten())[0], floor) <= bound

    order = torch.from_numpy(rng.permutation(x.numel())).to(device)
    shuffled_x, shuffled_grad = x.flatten()[order], grad.flatten()[order]
    assert_identical(op(shuffled_x), result[order])
    assert_identical(
        gradient(op, shuffled_grad, shuffled_x), gradient(op, grad, x).flatten()[order]
    )


def test_derivatives_match_finite_differences(name):
    x = typical(SPECIAL[name], [1e-4, 0.02, 0.3, 0.5, 0.9, 0.9999])
    x.requires_grad_()
    check_derivatives(SPECIAL[name].op, x, eps=1e-8)
    # At a zero upstream gradient, and one order higher.
    backward = getattr(torch.ops.torch_ascend_ops, f"_{name}_backward")
    check_derivatives(backward, (torch.zeros_like(x, requires_grad=True), x), eps=1e-8)


def derivative_case(name, device, dtype=torch.float32):
    """Inputs from the centre and both tails, with slopes and curvatures that float32 can hold."""
    usual = typical(SPECIAL[name], [1e-15, 1e-4, 0.02, 0.3, 0.55, 0.9, 0.9999])
    x = torch.cat([usual, torch.from_numpy(ORACLES[name].probes(20))]).to(dtype)
    low, high = SPECIAL[name].domain
    is_finite = torch.from_numpy(np.isfinite(exact(ORACLES[name], x)).all(0))
    x = x[(low < x) & (x < high) & (x.abs() < 1e12) & is_finite]
    wanted = torch.tensor(precise(ORACLES[name], x).clip(-1e300, 1e300).astype(float))
    fits = ((wanted[1:].abs() > 1e-33) & (wanted[1:].abs() < 1e33)).all(0)
    return x[fits].to(device, dtype), wanted[1, fits], wanted[2, fits]


def assert_close(actual, wanted, rtol):
    torch.testing.assert_close(actual.cpu().double(), wanted, rtol=rtol, atol=0)


def assert_slopes(name, x, actual, factor, slope):
    case = SPECIAL[name]
    error = largest_error(case, case.gradient, x, actual, slope.numpy(), factor.numpy())
    assert error <= limit(case.gradient, x)


def test_float32_derivatives_match_the_oracle(device, name):
    x, slope, curvature = derivative_case(name, device)
    upstream, tangent = torch.rand(2, len(x)) + 0.5
    forward, reverse, *seconds = derivatives(
        SPECIAL[name].op, x, upstream.to(device), tangent.to(device)
    )
    assert_slopes(name, x, forward, tangent, slope)
    assert_slopes(name, x, reverse, upstream, slope)
    for second in seconds:
        assert_close(second, upstream * tangent * curvature, rtol=1e-4)


def test_a_zero_upstream_gradient_keeps_its_own_derivatives(device, name):
    x, slope, curvature = derivative_case(name, device)
    zeros, ones = torch.zeros_like(x, requires_grad=True), torch.ones_like(x)
    (first,) = torch.autograd.grad(
        SPECIAL[name].op(x.requires_grad_()), x, zeros, create_graph=True
    )
    by_upstream, by_x = torch.autograd.grad(first, (zeros, x), ones, create_graph=True)
    assert not first.any()
    assert not by_x.any()
    assert_slopes(name, x, by_upstream, ones.cpu(), slope)
    assert_close(torch.autograd.grad(by_upstream, x, ones)[0], curvature, rtol=1e-4)


@pytest.mark.parametrize(("dtype", "rtol"), [(torch.float32, 1e-4), (torch.float64, 1e-11)])
@falls_back(dtype=[torch.float64])
def test_second_derivatives_overflow_only_where_the_product_does(device, name, dtype, rtol):
    x, _, curvature = derivative_case(name, device, dtype)
    info = torch.finfo(dtype)
    for sizes in (info.max / 2, 4 / info.max), (4 / info.max, info.max / 2):
        a, b = (torch.full_like(x, size) for size in sizes)
        (first,) = torch.autograd.grad(
            SPECIAL[name].op(x.requires_grad_()), x, a, create_graph=True
        )
        assert_close(torch.autograd.grad(first, x, b)[0], 2 * curvature, rtol)


def test_second_derivatives_ignore_masked_outputs(device, name):
    ends = [0, 1, -1e30, 1e30, math.inf, -math.inf, math.nan]
    x = torch.tensor([*ends, typical(SPECIAL[name], 0.3).item()], device=device)
    op = SPECIAL[name].op
    _, product = torch.autograd.functional.hvp(lambda x: op(x)[-1], x, torch.ones_like(x))
    _, _, (curvature,) = precise(ORACLES[name], x[-1:])
    assert_close(product, torch.tensor([0] * len(ends) + [float(curvature)]).double(), 1e-4)


@pytest.mark.parametrize("size", [1.3e-42, 1.3, 1.3e37])
def test_gradients_reach_as_far_as_the_dtype_for_any_upstream(device, name, size):
    x = torch.from_numpy(ORACLES[name].probes(2000)).float().to(device)
    check_accuracy(ORACLES[name], x, grad=torch.full_like(x, size))
