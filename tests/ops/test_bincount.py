import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FLOATS,
    INTEGERS,
    SIGNED,
    assert_identical,
    check_derivatives,
    check_derivatives_against,
    every_value,
    falls_back,
    run_python,
    seeds,
    shapes,
    threads,
    to_numpy,
    views,
)
from support.bincount_oracle import ID_PATTERNS, assert_bins, expected_bins, random_weights

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator

ID_DTYPES = [torch.bool, *INTEGERS]
WEIGHT_DTYPES = [torch.bool, *SIGNED, torch.uint8, torch.uint16, *FLOATS]


@pytest.mark.parametrize(
    ("ids", "options", "expected"),
    [
        ([0, -1, 2, 3], {"size": 3}, [1, 0, 1]),
        ([2**63 - 1], {"size": 4}, [0, 0, 0, 0]),
        ([2**32 + 1, -(2**32), -(2**63), 1] * 32, {"size": 2}, [0, 32]),
        ([[0, 1], [2, 3]], {"size": 4, "dim": -1}, [[1, 1, 0, 0], [0, 0, 1, 1]]),
        ([[0, 1], [2, 1]], {"dim": 0}, [[1, 0], [0, 2], [1, 0]]),
        ([1, 1], {"minlength": 4}, [0, 2, 0, 0]),
        ([3], {"minlength": 2}, [0, 0, 0, 1]),
        ([1], {"size": 0}, []),
        (2, {}, [0, 0, 1]),
        (2, {"dim": -1}, [0, 0, 1]),
        ([], {}, []),
    ],
)
@pytest.mark.parametrize("bincount", [ops.bincount, torch.ops.torch_ascend_ops.bincount])
@pytest.mark.no_launch("the result is empty", expected=[[]])
def test_known_counts(device, bincount, ids, options, expected):
    result = bincount(torch.tensor(ids, dtype=torch.int64, device=device), **options)
    assert_identical(result, torch.tensor(expected, dtype=torch.int64))


@pytest.mark.parametrize("bincount", [ops.bincount, torch.ops.torch_ascend_ops.bincount])
def test_every_form_of_size(device, bincount):
    ids = torch.tensor([0, 2, 3], device=device)
    for size in 3, np.int64(3), torch.tensor(3, dtype=torch.int32), torch.tensor(3, device=device):
        assert bincount(ids, size=size).tolist() == [1, 0, 1]
    assert bincount(ids, size=None).tolist() == [1, 0, 1, 1]


def test_the_largest_uint8_id_gets_a_bin(device):
    result = ops.bincount(torch.tensor([255, 0], dtype=torch.uint8, device=device))
    assert result.tolist() == [1] + [0] * 254 + [1]


def test_empty_input_keeps_the_dtype_of_the_weights(device):
    ids, weights = torch.zeros(0, dtype=torch.int64, device=device), torch.zeros(0, device=device)
    assert_identical(ops.bincount(ids, weights, 3), torch.zeros(3))
    assert ops.bincount(ids.to("meta"), minlength=3).shape == (3,)


def test_integer_sums_are_exact(device):
    ids, weights = torch.tensor([[0], [2**53 + 1]], device=device)
    assert ops.bincount(ids, weights).tolist() == [2**53 + 1]


@pytest.mark.kernel
def test_a_million_small_weights_do_not_drift(device):
    ids = torch.zeros(10**6, dtype=torch.int64, device=device)
    assert ops.bincount(ids, torch.full((10**6,), 0.1, device=device)).tolist() == [100000.0]


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.kernel
def test_half_sums_round_once(device, dtype, size):
    # The last weight breaks a tie, but is lost if the sum passes through float32.
    step = 1024 * torch.finfo(dtype).eps
    weights = torch.tensor([1024, step / 2, 2**-24], dtype=dtype, device=device)
    ids = torch.zeros(3, dtype=torch.int64, device=device)
    assert ops.bincount(ids, weights, size=size)[0].item() == 1024 + step


@pytest.mark.parametrize("repeats", [1, 100])
def test_weights_that_are_not_finite_stay_in_their_bins(device, repeats):
    ids = torch.tensor([0, -1, 1, 3, 2] * repeats, device=device)
    weights = torch.tensor([1, math.nan, math.inf, math.inf, math.nan] * repeats, device=device)
    expected = torch.tensor([repeats, math.inf, math.nan])
    assert_identical(ops.bincount(ids, weights, size=3), expected)


@pytest.mark.parametrize("dtype", [torch.int16, torch.uint16], ids=str)
def test_every_16_bit_id(device, dtype):
    result = ops.bincount(every_value(dtype).to(device), size=70_000)
    filled = torch.iinfo(dtype).max + 1
    assert result.tolist() == [1] * filled + [0] * (70_000 - filled)


@pytest.mark.parametrize("dtype", [d for d in WEIGHT_DTYPES if d.itemsize == 2], ids=str)
def test_every_16_bit_weight(device, dtype):
    ids, weights = torch.arange(2**16, device=device), every_value(dtype).to(device)
    with np.errstate(invalid="ignore"):
        assert_identical(ops.bincount(ids, weights), expected_bins(ids, weights, 2**16))


@given(
    st.data(),
    shapes,
    st.sampled_from(ID_DTYPES),
    st.none() | st.sampled_from(WEIGHT_DTYPES),
    st.sampled_from([1, 2, 7, 100, 300]),
    st.booleans(),
    seeds,
)
def test_any_layout(device, data, shape, id_dtype, weight_dtype, bins, sized, rng):
    def make_ids(count):
        if sized:
            values = rng.integers(-2, bins + 2, count)
        else:
            values = rng.integers(0, min(bins, 128), count)
        return torch.from_numpy(values).to(id_dtype).to(device)

    ids = data.draw(views(shape, make_ids))
    weights = weight_dtype and data.draw(
        views(shape, lambda count: random_weights(rng, count, weight_dtype).to(device))
    )
    rank = max(len(shape), 1)
    dim = data.draw(st.none() | st.integers(-rank, rank - 1))
    if sized:
        result = ops.bincount(ids, weights, size=bins, dim=dim)
    else:
        result = ops.bincount(ids, weights, dim=dim)
        bins = int(to_numpy(ids).max()) + 1 if ids.numel() else 0
    assert_bins(result, ids, weights, bins, dim)
    assert result.is_contiguous()


@pytest.mark.parametrize("pattern", ID_PATTERNS)
@pytest.mark.parametrize(
    ("shape", "dim", "bins"),
    [
        ((300_007,), None, 250),
        ((300_007,), None, 20_000),
        ((3_001,), None, 1_000_000),
        ((70_001, 3), 0, 5),
        ((2_000, 37), 1, 16),
        ((5, 6, 400), 1, 300),
        ((2, 70, 1_100), 1, 9),
        ((3_001, 8), 1, 128),
        ((3_001, 2), 1, 8),
        ((3, 700), 0, 200),
        ((50, 3), 0, 40_000),
    ],
)
def test_large_inputs(device, shape, dim, bins, pattern):
    rng, count = np.random.default_rng(0), math.prod(shape)
    values = torch.from_numpy(ID_PATTERNS[pattern](rng, bins, count)).view(shape).to(device)
    dtypes = [None, torch.int32, torch.bfloat16, torch.float32]
    # The simulator is slow, so there each pattern gets one dtype, which moves on with the shape.
    turn = dtypes[(list(ID_PATTERNS).index(pattern) + count) % 4]
    for ids in [values, values.int()] if values.is_cpu else [values]:
        for dtype in [*dtypes, torch.float64] if values.is_cpu else [turn]:
            weights = dtype and random_weights(rng, count, dtype).view(shape).to(device)
            result = ops.bincount(ids, weights, size=bins, dim=dim)
            assert_bins(result, ids, weights, bins, dim)


@pytest.mark.parametrize("dtype", [*FLOATS, torch.int8, torch.int32], ids=str)
@pytest.mark.parametrize("length", [1, 2, 3, 4, 7, 32])
def test_short_rows_on_the_cpu(length, dtype):
    rng = np.random.default_rng(0)
    for bins, rows in (1, 1500), (9, 1500), (160, 700), (1100, 70):
        count = rows * length
        weights = random_weights(rng, count, dtype).view(rows, length)
        distinct = (rng.integers(0, bins, (rows, 1)) + np.arange(length)).ravel() % bins
        for pattern in "uniform", "padded", "one id":
            # The first rows choose a method that does not suit the rest.
            values = ID_PATTERNS[pattern](rng, bins, count)
            values[: count // 3] = distinct[: count // 3]
            ids = torch.from_numpy(values).view(rows, length)
            expected = expected_bins(ids, weights, bins, 1)
            for id_dtype in torch.int16, torch.int32, torch.int64:
                inputs = ids.to(id_dtype), weights
                with_gaps = [x.repeat(1, 2 + i)[:, :length] for i, x in enumerate(inputs)]
                for each in inputs, with_gaps:
                    assert_identical(ops.bincount(*each, size=bins, dim=1), expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("bins", [2, 100])
@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_short_rows_of_extreme_weights_on_the_cpu(length, bins, dtype):
    info = torch.finfo(dtype)
    values = [-0.0, 1, -1, info.eps / 2, info.tiny * info.eps, info.max, -math.inf, math.nan]
    weights = torch.tensor(list(itertools.product(values, repeat=length)), dtype=dtype)
    for row in [1, 1, 1, 1], [0, 1, 0, 0], [0, 2**32, 0, -1]:
        ids = torch.tensor(row[:length]).expand(weights.shape)
        with np.errstate(invalid="ignore", over="ignore"):
            expected = expected_bins(ids, weights, bins, 1)
        assert_identical(ops.bincount(ids, weights, size=bins, dim=1), expected)


@pytest.mark.parametrize(
    ("largest", "minlength"),
    [(200, 0), (200, 300), (200, 2000), (1023, 300), (1024, 0), (7000, 2000)],
)
@pytest.mark.parametrize("position", [0, 50_001, -1])
@pytest.mark.parametrize("dtype", [torch.int32, torch.int64], ids=str)
def test_the_largest_id_is_found_anywhere(device, dtype, position, largest, minlength):
    ids = torch.randint(100, (100_003,), dtype=dtype)
    ids[position] = largest
    expected = torch.from_numpy(np.bincount(ids.numpy(), minlength=minlength))
    assert_identical(ops.bincount(ids.to(device), minlength=minlength), expected)


@pytest.mark.parametrize("position", [0, 50_001, -1])
@pytest.mark.parametrize(
    ("dtype", "bad_id", "message"),
    [
        *[(dtype, -7, "input holds the id -7") for dtype in SIGNED],
        (torch.int64, -(2**63), f"input holds the id {-(2**63)}"),
        (torch.int32, 2**31 - 1, "the limit is 2147483647 bins"),
        (torch.uint32, 2**32 - 1, "the limit is 2147483647 bins"),
        (torch.int64, 2**32, "the limit is 2147483647 bins"),
        (torch.int64, 2**63 - 1, "the limit is 2147483647 bins"),
        (torch.uint64, 2**64 - 1, "the limit is 2147483647 bins"),
    ],
)
def test_an_id_without_a_bin_is_refused_anywhere(device, dtype, bad_id, message, position):
    ids = torch.ones(100_003, dtype=dtype)
    ids.numpy()[position] = bad_id
    with pytest.raises(ValueError, match=f"bincount: .*{message}"):
        ops.bincount(ids.to(device))


@pytest.mark.parametrize("shape", [(1, 1_000_003), (3, 200_001), (1001, 333)])
def test_float_sums_have_the_same_bits_on_any_number_of_threads(shape):
    ids, weights = torch.randint(9, shape), torch.randn(shape, dtype=torch.float64)
    results = []
    for count in 1, 2, 2, 3, 7:
        with threads(count):
            results.append(ops.bincount(ids, weights, dim=1))
        assert_identical(results[-1], results[0])


@pytest.mark.parametrize("dtype", [None, torch.int32, torch.float16, torch.float32], ids=str)
@pytest.mark.parametrize(
    ("shape", "bins"), [((1, 700, 5), 9), ((50, 6, 7), 3), ((2, 9, 1100), 400)]
)
def test_all_columns_share_their_ids(shape, bins, dtype):
    rng = np.random.default_rng(0)
    weights = dtype and random_weights(rng, math.prod(shape), dtype).view(shape)
    for stored in (*shape[:2], 1), (1, 1, 1):
        ids = torch.randint(-1, bins, stored).expand(shape)
        assert_identical(
            ops.bincount(ids, weights, size=bins, dim=1), expected_bins(ids, weights, bins, 1)
        )


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize("bins", [100_000, 3_000_000])
def test_more_ids_than_a_half_type_can_number(bins, dtype):
    rng = np.random.default_rng(0)
    ids = torch.from_numpy(rng.integers(-1, bins, 150_000))
    weights = random_weights(rng, len(ids), dtype)
    for count in 1, 3:
        with threads(count):
            assert_identical(
                ops.bincount(ids, weights, size=bins), expected_bins(ids, weights, bins)
            )


@pytest.mark.parametrize(("ids", "most"), [(2**17, 1.25), (2**22, 1.75)])
def test_many_bins_and_few_ids_need_little_scratch_memory(ids, most):
    program = f"""if True:
        import resource, torch, torch_ascend_ops as ops
        torch.set_num_threads(16)
        ids, weights = torch.randint(2**25, ({ids},)), torch.rand({ids}, requires_grad=True)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        result = ops.bincount(ids, weights, size=2**25)
        result.sum().backward()
        print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / result.nbytes)
    """
    assert float(run_python("-c", program).split()[-1]) < most


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("id_dtype", [torch.int8, torch.int64, torch.uint64], ids=str)
@falls_back(dtype=[torch.float64])
def test_a_weight_gets_the_gradient_of_its_bin(device, id_dtype, dtype):
    ids = torch.tensor([2, -1, 0, 3, 2, -100]).to(id_dtype).to(device)
    weights = torch.ones(6, dtype=dtype, device=device, requires_grad=True)
    upstream = torch.tensor([math.inf, math.nan, 5], dtype=dtype, device=device)
    ops.bincount(ids, weights, size=3).backward(upstream)
    assert_identical(weights.grad, torch.tensor([5, 0, math.inf, 0, 5, 0], dtype=dtype))


@pytest.mark.parametrize("dim", [None, 0, 1, 2])
@pytest.mark.parametrize("shape", [(53, 47, 41), (5, 2999, 3)])
def test_the_gradient_of_large_strided_inputs(device, shape, dim):
    ids = torch.randint(-1, 8, shape).permute(2, 0, 1)
    weights = torch.ones(ids.shape, device=device, requires_grad=True)
    result = ops.bincount(ids.to(device), weights, size=7, dim=dim)
    upstream = torch.rand(result.shape[::-1]).permute(*range(result.ndim)[::-1])
    result.backward(upstream.to(device))
    index = ids.numpy() % 7
    taken = (
        upstream.numpy()[index] if dim is None else np.take_along_axis(upstream.numpy(), index, dim)
    )
    assert_identical(weights.grad, torch.from_numpy(taken) * (ids == ids % 7))


@pytest.mark.parametrize("size", [None, 0, 3])
@pytest.mark.parametrize(
    ("shape", "dim"), [((), None), ((), 0), ((0,), 0), *[((2, 3, 2), d) for d in (None, 0, 1, -1)]]
)
def test_derivatives_match_finite_differences(shape, dim, size):
    ids = torch.randint(0 if size is None else -1, 5, shape)
    weights = torch.randn(shape, dtype=torch.float64, requires_grad=True)

    def function(weights):
        return ops.bincount(ids, weights, size=size, dim=dim) ** 2

    check_derivatives(function, weights)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("dim", [None, 0, 1, -1])
@pytest.mark.parametrize("size", [None, 3])
@falls_back(dtype=[torch.float64], size=[3])  # Without a size, a kernel finds it.
def test_derivatives_match_those_of_scatter_add(device, size, dim, dtype):
    ids = torch.randint(0 if size is None else -1, 5, (2, 3, 2))
    bins = size or int(ids.max()) + 1

    def stock(weights):
        index, addends = (ids.flatten(), weights.flatten()) if dim is None else (ids, weights)
        shape = list(index.shape)
        shape[dim or 0] = bins
        kept = addends * (index == index % bins)
        return weights.new_zeros(shape).scatter_add(dim or 0, index % bins, kept) ** 2

    def ours(weights):
        return ops.bincount(ids.to(device), weights, size=size, dim=dim) ** 2

    check_derivatives_against(stock, ours, torch.randint(-3, 4, ids.shape).to(dtype).to(device))


@pytest.mark.parametrize(("shape", "size"), [((), 3), ((0,), 3), ((0,), None), ((4,), 0)])
@pytest.mark.no_launch("the result is empty", size=[None, 0])
def test_the_gradient_of_one_id_no_ids_or_no_bins(device, shape, size):
    weights = torch.ones(shape, device=device, requires_grad=True)
    result = ops.bincount(torch.full(shape, 2, device=device), weights, size=size)
    result.backward(torch.arange(len(result), device=device).float())
    assert_identical(weights.grad, torch.full(shape, 2.0 if size else 0.0))
