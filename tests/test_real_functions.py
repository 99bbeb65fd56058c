"""What ndtri and ndtri_exp both promise, against the oracle of each."""

import itertools

import mpmath as mp
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from normal_oracle import (
    ORACLES,
    assert_within_bounds,
    bounds,
    exact,
    float32_inputs,
    largest_errors,
    upstream_for,
)
from support import (
    FLOATS,
    HALVES,
    INTEGERS,
    assert_identical,
    check_derivatives,
    derivatives,
    every_value,
    falls_back,
    gradient,
    largest_ulp_error,
    run_python,
    seeds,
    shapes,
    views,
)

pytestmark = [
    pytest.mark.operator,
    pytest.mark.parametrize("oracle", ORACLES.values(), ids=ORACLES),
]


def errors(oracle, x):
    grad = upstream_for(x)
    return largest_errors(oracle, x, oracle.op(x), grad, gradient(oracle.op, grad, x))


def check_accuracy(oracle, x):
    assert_within_bounds(oracle, x, errors(oracle, x))


def float32_sample(oracle, step, uniform):
    ends = float32_inputs(oracle, stop=4096), float32_inputs(oracle, start=-(2**15))
    typical = torch.from_numpy(oracle.from_p(np.random.default_rng(0).random(uniform))).float()
    probes = torch.from_numpy(oracle.probes(2000)).float()
    return torch.cat([float32_inputs(oracle, step), *ends, typical, probes])


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_every_16_bit_input(device, oracle, dtype):
    check_accuracy(oracle, every_value(dtype).to(device))


def test_float32_accuracy(device, oracle):
    check_accuracy(oracle, float32_sample(oracle, 1021, 2**20).to(device))


@pytest.mark.sim
@pytest.mark.parametrize("pushes", list(itertools.product([-1, 1], repeat=3)), ids=str)
def test_accuracy_when_ln_sqrt_and_div_are_an_ulp_out(sim, oracle, pushes):
    names = ["push_ln", "push_sqrt", "push_div"]
    try:
        for name, push in zip(names, pushes, strict=True):
            sim.set_setting(name, push)
        for x in float32_sample(oracle, 8191, 2**18), *map(every_value, HALVES):
            check_accuracy(oracle, x.npu())
    finally:
        for name in names:
            sim.set_setting(name, 0)


@pytest.mark.slow
def test_every_float32_input(device, oracle):
    found = []
    for start in range(0, len(oracle.FLOAT32_BITS), 2**16):
        x = float32_inputs(oracle, start=start, stop=start + 2**16).to(device)
        found.append(errors(oracle, x))
    assert_within_bounds(oracle, x, np.max(found, axis=0))


@pytest.mark.parametrize("count", [500, pytest.param(100_000, marks=pytest.mark.slow)])
def test_float64_accuracy(oracle, count):
    check_accuracy(oracle, torch.from_numpy(oracle.probes(count)))


@pytest.mark.parametrize("default", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("dtype", [torch.bool, *INTEGERS], ids=str)
@falls_back()
def test_integers_promote_to_the_default_dtype(device, oracle, dtype, default):
    x = torch.tensor([0, 1, 2]).to(dtype)
    torch.set_default_dtype(default)
    try:
        assert_identical(oracle.op(x.to(device)), torch.tensor(exact(oracle, x)[0].tolist()))
    finally:
        torch.set_default_dtype(torch.float32)


@given(st.data(), shapes, st.sampled_from(FLOATS), seeds)
def test_any_layout_and_position_gives_the_same_bits(device, oracle, data, shape, dtype, rng):
    def inputs(count):
        # Mostly central, so that an element has neighbours of each kind in different calls.
        p = rng.random(count) ** rng.choice([1, 60], count, p=[0.98, 0.02])
        with np.errstate(divide="ignore"):
            return torch.from_numpy(oracle.from_p(p)).to(device, dtype)

    op = oracle.op
    x, grad = (data.draw(views(shape, inputs)) for _ in range(2))
    result = op(x).flatten()
    # SciPy is itself a few ulp out in float64.
    bound = 10 if dtype == torch.float64 else bounds(oracle, x)[0]
    assert largest_ulp_error(result, exact(oracle, x.flatten())[0]) <= bound

    order = torch.from_numpy(rng.permutation(x.numel())).to(device)
    shuffled_x, shuffled_grad = x.flatten()[order], grad.flatten()[order]
    assert_identical(op(shuffled_x), result[order])
    assert_identical(
        gradient(op, shuffled_grad, shuffled_x), gradient(op, grad, x).flatten()[order]
    )


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@falls_back(dtype=[torch.float64])
def test_autocast_works_in_at_least_float32(device, oracle, dtype):
    op = oracle.op
    x = torch.from_numpy(oracle.from_p([0.01, 0.3])).to(device, dtype).requires_grad_()
    with torch.autocast(device.type, torch.bfloat16):
        result = op(x)
        written = op(x.detach(), out=torch.empty_like(x))
    assert_identical(result, op(x.to(torch.promote_types(dtype, torch.float32))))
    assert_identical(written, op(x))
    result.sum().backward()
    assert x.grad.dtype == dtype


def test_a_first_call_under_flush_denormal_does_not_spoil_later_calls(oracle):
    x = torch.tensor([1e-40, -1e-40], dtype=torch.bfloat16)
    program = f"""if True:
        import torch
        from torch_ascend_ops import {oracle.op.__name__} as op
        x = torch.tensor({x.tolist()}, dtype=torch.bfloat16)
        torch.set_flush_denormal(True)
        op(x)
        torch.set_flush_denormal(False)
        print(op(x).tolist())
    """
    expected = torch.from_numpy(exact(oracle, x)[0]).bfloat16()
    assert str(expected.tolist()) in run_python("-c", program)


def test_derivatives_match_finite_differences(oracle):
    x = torch.from_numpy(oracle.from_p([1e-4, 0.02, 0.3, 0.5, 0.9, 0.9999]))
    x.requires_grad_()
    check_derivatives(oracle.op, x, eps=1e-8)
    # At a zero upstream gradient, and one order higher.
    backward = getattr(torch.ops.torch_ascend_ops, f"_{oracle.op.__name__}_backward")
    check_derivatives(backward, (torch.zeros_like(x, requires_grad=True), x), eps=1e-8)


def derivative_case(oracle, device):
    """Float32 inputs from both tails and the centre, with their slopes and curvatures."""
    p = [1e-15, 1e-4, 0.02, 0.3, 0.55, 0.9, 0.9999]
    tail = [-90, -740, -800, -1e4] if oracle is ORACLES["ndtri_exp"] else []
    x = torch.tensor([*oracle.from_p(p), *tail], dtype=torch.float32)
    with mp.workdps(45):
        pairs = list(map(oracle.precise, x.tolist()))
        wanted = [[float(slope), float(oracle.curvature(y, slope))] for y, slope in pairs]
    return x.to(device), *torch.tensor(wanted, dtype=torch.float64).t()


def assert_close(actual, wanted, rtol):
    torch.testing.assert_close(actual.cpu().double(), wanted, rtol=rtol, atol=0)


def test_float32_derivatives_match_the_oracle(device, oracle):
    x, slope, curvature = derivative_case(oracle, device)
    upstream, tangent = torch.rand(2, len(x)) + 0.5
    forward, reverse, *seconds = derivatives(oracle.op, x, upstream.to(device), tangent.to(device))
    assert largest_ulp_error(forward, (tangent * slope).numpy()) <= bounds(oracle, x)[1]
    assert largest_ulp_error(reverse, (upstream * slope).numpy()) <= bounds(oracle, x)[1]
    for second in seconds:
        assert_close(second, upstream * tangent * curvature, rtol=1e-4)


def test_a_zero_upstream_gradient_keeps_its_own_derivatives(device, oracle):
    x, slope, curvature = derivative_case(oracle, device)
    zeros, ones = torch.zeros_like(x, requires_grad=True), torch.ones_like(x)
    (first,) = torch.autograd.grad(oracle.op(x.requires_grad_()), x, zeros, create_graph=True)
    by_upstream, by_x = torch.autograd.grad(first, (zeros, x), ones, create_graph=True)
    assert not first.any()
    assert not by_x.any()
    assert largest_ulp_error(by_upstream, slope.numpy()) <= bounds(oracle, x)[1]
    assert_close(torch.autograd.grad(by_upstream, x, ones)[0], curvature, rtol=1e-4)
