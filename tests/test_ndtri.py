import itertools
import math

import normal_oracle as oracle
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FLOATS,
    HALVES,
    INTEGERS,
    assert_identical,
    check_derivatives,
    every_value,
    largest_ulp_error,
    run_python,
    seeds,
    shapes,
    views,
)

import torch_ascend_ops as ops

# For the dtypes that have an NPU kernel. Its Ln, Sqrt and Div are good to only 1 ulp.
NPU_ULP = {torch.float16: 1, torch.bfloat16: 1, torch.float32: 4}
NPU_GRADIENT_ULP = {torch.float16: 1, torch.bfloat16: 1, torch.float32: 8}
ONE_BITS = 0x3F800000


def gradient(grad, p):
    p = p.detach().requires_grad_()
    return torch.autograd.grad(ops.ndtri(p), p, grad)[0]


def float32_range(start, stop, step=1):
    return torch.arange(start, stop, step, dtype=torch.int32).view(torch.float32)


def narrow_errors(p, upstream=1.3e-10):
    """The default `upstream` is small enough that no float32 product overflows."""
    grad, y = torch.full_like(p, upstream), oracle.quantile(p)
    return (
        largest_ulp_error(ops.ndtri(p), y),
        largest_ulp_error(gradient(grad, p), oracle.gradient(grad, y)),
    )


def float64_errors(p):
    grad = torch.full_like(p, 1.3e-20)
    return oracle.largest_float64_errors(p, ops.ndtri(p), grad, gradient(grad, p))


def bounds(device, dtype):
    if device.type == "npu" and dtype in NPU_ULP:
        return NPU_ULP[dtype], NPU_GRADIENT_ULP[dtype]
    return oracle.ULP[dtype], oracle.GRADIENT_ULP[dtype]


def assert_within_bounds(device, dtype, value_error, gradient_error):
    print(f"\n{device} {dtype}: ndtri {value_error:.2f} ulp, its gradient {gradient_error:.2f} ulp")
    value_bound, gradient_bound = bounds(device, dtype)
    assert value_error <= value_bound
    assert gradient_error <= gradient_bound


@pytest.mark.parametrize(
    ("dtype", "p", "expected", "tolerance"),
    [
        (torch.float32, 1e-8, -5.612001, 1e-6),
        (torch.float32, 1e-45, -14.12143, 1e-5),
        (torch.float64, 1e-17, -8.4937932241, 1e-10),
    ],
)
def test_known_values(device, dtype, p, expected, tolerance):
    result = ops.ndtri(torch.tensor(p, dtype=dtype, device=device))
    assert result.item() == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_special_values(device, dtype):
    inf, nan, info = math.inf, math.nan, torch.finfo(dtype)
    invalid = [nan, inf, -inf, -1, 2, 1 + info.eps, -info.tiny * info.eps, info.max, info.min]
    p = torch.tensor([0, -0.0, 1, 0.5, *invalid], dtype=dtype, device=device)
    expected = torch.tensor([-inf, -inf, inf, 0] + [nan] * len(invalid), dtype=dtype)
    assert_identical(ops.ndtri(p), expected)
    assert_identical(torch.stack([ops.ndtri(one) for one in p]), expected)

    slopes = [inf, inf, inf, math.sqrt(2 * math.pi)] + [nan] * len(invalid)
    expected = torch.tensor(slopes, dtype=dtype, device=device)
    torch.testing.assert_close(gradient(-torch.ones_like(p), p), -expected, equal_nan=True)
    assert_identical(gradient(torch.zeros_like(p), p), torch.zeros_like(p))


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_every_16_bit_input(device, dtype):
    assert_within_bounds(
        device, dtype, *narrow_errors(every_value(dtype).to(device), upstream=0.003)
    )


def test_float32_accuracy(device):
    everywhere = float32_range(0, ONE_BITS + 1, 1021)
    ends = [float32_range(0, 4096), float32_range(ONE_BITS - 2**15, ONE_BITS + 1)]
    p = torch.cat([everywhere, *ends, torch.rand(2**20)])
    assert_within_bounds(device, torch.float32, *narrow_errors(p.to(device)))


@pytest.mark.sim
@pytest.mark.parametrize("pushes", list(itertools.product([-1, 1], repeat=3)), ids=str)
def test_accuracy_when_ln_sqrt_and_div_are_an_ulp_out(sim, pushes):
    device, names = torch.device("npu"), ["push_ln", "push_sqrt", "push_div"]
    floats = torch.cat([float32_range(0, ONE_BITS + 1, 8191), torch.rand(2**18)])
    try:
        for name, push in zip(names, pushes, strict=True):
            sim.set_setting(name, push)
        assert_within_bounds(device, torch.float32, *narrow_errors(floats.to(device)))
        for dtype in HALVES:
            errors = narrow_errors(every_value(dtype).to(device), upstream=0.003)
            assert_within_bounds(device, dtype, *errors)
    finally:
        for name in names:
            sim.set_setting(name, 0)


@pytest.mark.slow
def test_every_float32_input(device):
    starts = range(0, ONE_BITS + 1, 2**16)
    errors = [narrow_errors(float32_range(at, at + 2**16).to(device)) for at in starts]
    assert_within_bounds(device, torch.float32, *np.max(errors, axis=0))


@pytest.mark.parametrize("count", [1000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_float64_accuracy(device, count):
    assert_within_bounds(
        device, torch.float64, *float64_errors(oracle.float64_probes(count).to(device))
    )


@pytest.mark.parametrize("default", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("dtype", [torch.bool, *INTEGERS], ids=str)
def test_integers_promote_to_the_default_dtype(device, dtype, default):
    p = torch.tensor([0, 1, 2]).to(dtype).to(device)
    torch.set_default_dtype(default)
    try:
        last = math.inf if dtype == torch.bool else math.nan
        assert_identical(ops.ndtri(p), torch.tensor([-math.inf, math.inf, last]))
    finally:
        torch.set_default_dtype(torch.float32)


@given(st.data(), shapes, st.sampled_from(FLOATS), seeds)
def test_any_layout_and_position_gives_the_same_bits(device, data, shape, dtype, rng):
    def probabilities(count):
        # Mostly central, so that an element has neighbours of both kinds in different calls.
        p = rng.random(count) ** rng.choice([1, 60], count, p=[0.98, 0.02])
        return torch.from_numpy(p).to(device, dtype)

    p, grad = (data.draw(views(shape, probabilities)) for _ in range(2))
    result = ops.ndtri(p)
    # SciPy is itself a few ulp out in float64.
    bound = 10 if dtype == torch.float64 else bounds(device, dtype)[0]
    assert largest_ulp_error(result.flatten(), oracle.quantile(p.flatten())) <= bound

    order = torch.from_numpy(rng.permutation(p.numel())).to(device)
    shuffled_p, shuffled_grad = p.flatten()[order], grad.flatten()[order]
    assert_identical(ops.ndtri(shuffled_p), result.flatten()[order])
    assert_identical(gradient(shuffled_grad, shuffled_p), gradient(grad, p).flatten()[order])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_autocast_works_in_at_least_float32(device, dtype):
    p = torch.tensor([0.01, 0.3], dtype=dtype, device=device, requires_grad=True)
    with torch.autocast(device.type, torch.bfloat16):
        result = ops.ndtri(p)
        written = ops.ndtri(p.detach(), out=torch.empty_like(p))
    assert_identical(result, ops.ndtri(p.to(torch.promote_types(dtype, torch.float32))))
    assert_identical(written, ops.ndtri(p))
    result.sum().backward()
    assert p.grad.dtype == dtype


def test_a_first_call_under_flush_denormal_does_not_spoil_later_calls():
    program = """if True:
        import torch, torch_ascend_ops as ops
        p = torch.tensor([1e-40, -1e-40], dtype=torch.bfloat16)
        torch.set_flush_denormal(True)
        ops.ndtri(p)
        torch.set_flush_denormal(False)
        print(ops.ndtri(p).tolist())
    """
    assert "[-13.3125, nan]" in run_python("-c", program)


def test_gradient_overflows_only_where_the_product_does(device):
    p = torch.tensor([1e-42, 1e-42, 0.5, 0.5, 1e-30, 0.3], device=device)
    grad = torch.tensor([1e-10, 1, 1.3e38, 1.4e38, 1e-45, 1e-44], device=device)
    result = gradient(grad, p)
    assert result[0].item() == pytest.approx(7.28e30, rel=1e-3)
    assert result.isinf().tolist() == [False, True, False, True, False, False]
    exact = oracle.gradient(grad, oracle.quantile(p))
    assert largest_ulp_error(result, exact) <= bounds(device, torch.float32)[1]


def test_derivatives_match_finite_differences(device):
    p = torch.tensor([1e-4, 0.02, 0.3, 0.5, 0.9, 0.9999], dtype=torch.float64, device=device)
    p.requires_grad_()
    check_derivatives(ops.ndtri, p, eps=1e-8)
    # At a zero upstream gradient, and one order higher.
    zeros = torch.zeros_like(p, requires_grad=True)
    check_derivatives(torch.ops.torch_ascend_ops._ndtri_backward, (zeros, p), eps=1e-8)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_second_derivative_ignores_masked_outputs(device, dtype):
    p = torch.tensor([0, 1, math.nan, 1e-40, 0.125], dtype=dtype, device=device)
    _, product = torch.autograd.functional.hvp(lambda p: ops.ndtri(p)[-1], p, torch.ones_like(p))
    y = oracle.quantile(p[-1:]).item()
    expected = torch.tensor([0, 0, 0, 0, 2 * math.pi * y * math.exp(y**2)], dtype=dtype)
    torch.testing.assert_close(product.cpu(), expected)
