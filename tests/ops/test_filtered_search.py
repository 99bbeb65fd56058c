"""hamming_topk with a mask or a largest distance."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import assert_identical, random_bits, seeds, threads, views
from test_hamming import codes, expected_distances, ramps
from torch import func

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator

NO_DISTANCE = 2**31 - 1


def check(queries, database, *ks, mask=None, max_distance=None):
    distances = expected_distances(queries, database)
    if mask is not None:
        distances = np.where(mask.cpu().numpy(), distances, NO_DISTANCE)
    if max_distance is not None:
        distances[distances > max_distance] = NO_DISTANCE
    distances = np.pad(distances, [(0, 0), (0, max(ks))], constant_values=NO_DISTANCE)
    order = np.argsort(distances, axis=1, kind="stable")
    nearest = np.take_along_axis(distances, order, 1)
    order[nearest == NO_DISTANCE] = -1
    for k in ks:
        found = ops.hamming_topk(queries, database, k, mask=mask, max_distance=max_distance)
        assert_identical(found[0], torch.from_numpy(nearest[:, :k]))
        assert_identical(found[1], torch.from_numpy(order[:, :k]))


def test_known_values(device):
    query, database = (
        torch.tensor([[0]], device=device),
        torch.tensor([[0], [7], [1]], device=device),
    )
    mask = torch.tensor([0, 2, 255], dtype=torch.uint8, device=device).view(torch.bool)
    for options, expected in [
        ({"mask": mask}, [[[1, 3, NO_DISTANCE]], [[2, 1, -1]]]),
        ({"max_distance": 1}, [[[0, 1, NO_DISTANCE]], [[0, 2, -1]]]),
        ({"max_distance": 2**40}, [[[0, 1, 3]], [[0, 2, 1]]]),
        ({"mask": mask, "max_distance": 0}, [[[NO_DISTANCE] * 3], [[-1] * 3]]),
    ]:
        assert [x.tolist() for x in ops.hamming_topk(query, database, 3, **options)] == expected


@given(st.data(), seeds, st.sampled_from([0, 0.03, 0.5, 1]))
def test_any_shape_and_layout(device, data, rng, share):
    queries, rows, width = (data.draw(st.integers(0, most)) for most in (12, 300, 10))
    a, b = (
        data.draw(views((count, width), lambda n: random_bits(rng, n, torch.uint8).to(device)))
        for count in (queries, rows)
    )
    shape = data.draw(st.sampled_from([(rows,), (queries, rows)]))
    masks = views(shape, lambda n: torch.from_numpy(rng.random(n) < share).to(device))
    limits = st.integers(0, 8 * width)
    mask, limit = data.draw(st.tuples(masks, st.none() | limits) | st.tuples(st.none(), limits))
    check(a, b, data.draw(st.integers(0, rows + 300)), mask=mask, max_distance=limit)


def patterns(rows):
    place = torch.linspace(0, 1, rows)
    yield torch.rand(rows) < 0.01
    yield torch.rand(rows) < 0.99
    yield torch.rand(rows) < (9 * place % 1) ** 3  # From sparse to dense and back.
    yield place > 0.9997
    yield torch.arange(rows) % 2048 >= 128  # The start of a tile misleads.


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("shape", [(1, 200_000, 2), (20, 30_000, 4), (150, 2100, 24)], ids=str)
def test_masks_of_any_density_on_several_threads(shape, count):
    queries, rows, width = shape
    a, b = codes(queries, width), codes(rows, 2 * width)
    with threads(count):
        for mask in patterns(rows):
            check(a, b[:, :width].contiguous(), 10, 700, mask=mask)
        check(a, b[:, ::2], 10, mask=torch.rand(rows) < 0.05)
        check(a, b[:, ::2], 10, 700, mask=torch.rand(queries, rows) < 0.3, max_distance=3 * width)


def test_a_database_that_gets_ever_nearer():
    database = ops.pack_bits(torch.arange(256) < torch.linspace(256, 0, 60_000)[:, None])
    for mask in *patterns(60_000), torch.arange(60_000) < 30_000, torch.rand(2, 60_000) < 0.5:
        check(database[[-1, 42_000]], database, 1, 10, 300, mask=mask)


@pytest.mark.npu
@pytest.mark.parametrize(
    ("queries", "rows", "width", "ks"),
    [(150, 2500, 1, [5]), (3, 50_000, 32, [10, 65]), (5, 1500, 2, [257, 2000])],
)
def test_blocks_of_queries_and_of_the_database_on_the_npu(queries, rows, width, ks):
    a, b = codes(queries, width, "npu"), codes(rows, width, "npu")
    check(a, b, *ks, mask=(torch.rand(rows) < 0.001).npu())
    check(a, b, *ks, mask=(torch.rand(queries, rows) < 0.5).npu(), max_distance=3 * width)


@pytest.mark.npu
@pytest.mark.parametrize(
    ("rows", "width"), [(9000, 4), (5000, 200), (9, 2**17)], ids=["1 digit", "2 digits", "3 digits"]
)
def test_many_neighbours_end_in_padding_on_the_npu(rows, width):
    database, mask = ramps(rows, width).npu(), (torch.rand(2, rows) < 0.7).npu()
    check(database[[0, -1]], database, rows + 300, mask=mask)
    check(database[[0, -1]], database, rows + 300, max_distance=6 * width)


@pytest.mark.npu
def test_many_neighbours_where_none_qualifies_on_the_npu():
    queries, database = codes(2, 600, "npu"), codes(10, 600, "npu")
    check(queries, database, 300, mask=torch.zeros(10, dtype=torch.bool).npu())
    check(queries, database, 300, max_distance=0)
    check(queries, database[:0], 300, max_distance=NO_DISTANCE)


@pytest.mark.npu
def test_strided_codes_are_searched_in_pieces_on_the_npu():
    database, mask = codes(2**15 + 5, 257, "npu")[:, 1:], torch.zeros(2, 2**15 + 5).bool()
    mask[0, [3, -1]] = mask[1, -2] = True
    check(database[:2], database, 4, 300, mask=mask.npu())


@pytest.mark.npu
def test_a_transposed_mask_is_copied_in_pieces_on_the_npu():
    mask = (torch.rand(70, 1030) < 0.1).npu().t()
    check(codes(1030, 2, "npu"), codes(70, 2, "npu"), 3, mask=mask)


@pytest.mark.parametrize("in_dims", [(0, None), (None, 0), (0, 0)], ids=str)
@pytest.mark.parametrize("shape", [(6,), (2, 6)], ids=str)
def test_vmap_over_queries_and_masks(device, in_dims, shape):
    database = codes(6, 5, device)
    batches = codes(6, 5, device).view(3, 2, 5), (torch.rand(3, *shape) < 0.5).to(device)
    pairs = list(zip(batches, in_dims, strict=True))

    def search(queries, mask):
        return ops.hamming_topk(queries, database, 4, mask=mask, max_distance=22)[1]

    expected = [search(*(x[0 if dim is None else i] for x, dim in pairs)) for i in range(3)]
    actual = func.vmap(search, in_dims)(*(x[0] if dim is None else x for x, dim in pairs))
    assert_identical(actual, torch.stack(expected))
