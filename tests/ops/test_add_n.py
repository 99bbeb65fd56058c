import functools
import math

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
    check_derivatives_against,
    every_value,
    falls_back,
    random_bits,
    round_to,
    seeds,
    shapes,
    to_numpy,
    views,
)

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator

DTYPES = [*INTEGERS, *FLOATS, torch.complex64, *[torch.complex128] * (torch.float64 in FLOATS)]
NPU_DTYPES = [torch.int32, torch.int64, *HALVES, torch.float32]

some_fall_back = falls_back(dtype=set(DTYPES) - set(NPU_DTYPES))


def expected_sum(tensors):
    dtype = tensors[0].dtype
    arrays = [to_numpy(tensor.float() if dtype in HALVES else tensor) for tensor in tensors]
    with np.errstate(all="ignore"):
        total = np.array(functools.reduce(np.add, arrays))
        return round_to(total.astype(float), dtype) if dtype in HALVES else torch.from_numpy(total)


def random_values(rng, count, dtype):
    if dtype in INTEGERS:
        return random_bits(rng, count, dtype)
    # Mixed magnitudes, so that the order of the additions shows.
    values = rng.normal(size=2 * count) * 10 ** rng.uniform(-3, 3, 2 * count)
    return torch.from_numpy(values.view(complex) if dtype.is_complex else values[:count]).to(dtype)


@pytest.mark.parametrize("length", [1, 1000])
@pytest.mark.parametrize(
    ("dtype", "values", "total"),
    [
        (torch.bfloat16, [256] + [1] * 15, 272),
        (torch.float16, [6e4, 6e4, -6e4], 60000),
        (torch.float16, [6e4, 6e4], math.inf),
        *[(dtype, [-0.0] * count, -0.0) for dtype in FLOATS for count in (1, 2, 9)],
        (torch.float32, [1e8, 1, -1e8], 0),
        (torch.float32, [math.inf, -math.inf], math.nan),
        (torch.int8, [127, 1], -128),
        (torch.int64, [2**63 - 1, 2], -(2**63) + 1),
        (torch.uint8, [200, 100], 44),
    ],
)
@some_fall_back
def test_known_values(device, dtype, values, total, length):
    tensors = [torch.full((length,), value, dtype=dtype, device=device) for value in values]
    assert_identical(ops.add_n(tensors), torch.full((length,), total, dtype=dtype))


@pytest.mark.parametrize("dtype", [*HALVES, torch.int16, torch.uint16], ids=str)
@some_fall_back
def test_every_16_bit_input(device, dtype):
    values = every_value(torch.int16)
    orders = [values, values[torch.randperm(2**16)], values.roll(1)]
    for count in (1, 2, 3):
        tensors = [order.view(dtype).to(device) for order in orders[:count]]
        assert_identical(ops.add_n(tensors), expected_sum(tensors))


@pytest.mark.parametrize("count", [7, 8, 9, 16, 17, 1000])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@some_fall_back
def test_many_inputs(device, dtype, count):
    values = random_values(np.random.default_rng(count), count * 4133, dtype)
    tensors = values.to(device).view(count, -1).unbind()
    assert_identical(ops.add_n(tensors), expected_sum(tensors))


@given(st.data(), shapes, st.sampled_from(DTYPES), st.integers(1, 11), seeds)
def test_any_mix_of_layouts(device, data, shape, dtype, count, rng):
    layouts = views(shape, lambda count: random_values(rng, count, dtype).to(device))
    tensors = [data.draw(layouts) for _ in range(count)]
    assert_identical(ops.add_n(tensors), expected_sum(tensors))


@pytest.mark.parametrize("dtype", NPU_DTYPES, ids=str)
def test_many_inputs_in_other_layouts_keep_their_order_and_round_once(device, dtype):
    values = random_values(np.random.default_rng(0), 20 * 70 * 70, dtype).to(device)
    tensors = [[x, x.t(), x[0].expand_as(x)][i % 3] for i, x in enumerate(values.view(20, 70, 70))]
    expected = expected_sum(tensors)
    assert_identical(ops.add_n(tensors), expected)
    assert_identical(ops.add_n(tensors, out=tensors[18]), expected)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_a_nan_has_the_same_bits_at_every_position(device, dtype):
    infinities = torch.full((133,), math.inf, dtype=dtype, device=device)
    assert len(set(ops.add_n([infinities, -infinities]).view(torch.int16).tolist())) == 1


@pytest.mark.parametrize("count", [2, 3, 11])
@pytest.mark.parametrize("dtype", [torch.int8, torch.bfloat16, torch.complex64], ids=str)
def test_sums_too_large_for_the_caches(dtype, count):
    length = 2**26 // count // dtype.itemsize + 1003
    a, b = torch.randint(9, (2, length), dtype=torch.int8).to(dtype)
    tensors, expected = [a, *[b] * (count - 1)], a + b * (count - 1)
    for out in None, a.new_empty(length + 1)[1:], a:
        assert torch.equal(ops.add_n(tensors, out=out), expected)


def test_lazily_conjugated_and_negated_views(device):
    z = torch.tensor([1 + 2j, 3 - 4j], device=device)
    assert ops.add_n([z, z.conj()]).tolist() == [2, 6]
    assert ops.add_n([z.real, z.conj().imag]).tolist() == [-1, 7]


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=str)
def test_derivatives_match_finite_differences(dtype):
    a, b, constant = torch.randn(3, 2, 3, dtype=dtype)

    def function(a, b):
        return ops.add_n([a, constant, b, a]) ** 2

    inputs = (a.clone().requires_grad_(), b.clone().requires_grad_())
    check_derivatives(function, inputs)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@some_fall_back
def test_derivatives_match_those_of_a_stock_sum(device, dtype):
    def squared(add):
        return lambda x: add([x[0], torch.ones_like(x[0]), x[1], x[0]]) ** 2

    x = torch.randint(-3, 4, (2, 5, 31)).to(dtype).to(device)
    check_derivatives_against(squared(sum), squared(ops.add_n), x)


def test_each_input_gets_its_own_copy_of_the_upstream_gradient(device):
    a, b = (torch.zeros(3, device=device, requires_grad=True) for _ in range(2))
    ops.add_n([a, b]).backward(torch.tensor([1.0, 2.0, 3.0], device=device))
    a.grad.mul_(2)
    assert (a.grad.tolist(), b.grad.tolist()) == ([2, 4, 6], [1, 2, 3])
