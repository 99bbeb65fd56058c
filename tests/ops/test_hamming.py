import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import INTEGERS, assert_identical, random_bits, run_python, seeds, threads, views
from torch import func

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator


def expected_distances(a, b):
    a, b = (x.cpu().numpy().view(f"u{x.itemsize}") for x in (a, b))
    return np.bitwise_count(a[:, None] ^ b).sum(axis=2, dtype=np.int32)


def check(a, b, *ks):
    distances = expected_distances(a, b)
    assert_identical(ops.hamming_distance(a, b), torch.from_numpy(distances))
    order = np.argsort(distances, axis=1, kind="stable")
    for k in ks:
        nearest, rows = ops.hamming_topk(a, b, k)
        assert_identical(rows, torch.from_numpy(order[:, :k]))
        assert_identical(nearest, torch.from_numpy(np.take_along_axis(distances, order[:, :k], 1)))


def codes(rows, width, device="cpu"):
    return torch.randint(256, (rows, width), dtype=torch.uint8).to(device)


def ramps(rows, width):
    """Shuffled codes whose distances from the first or last are spread evenly, from none to all."""
    ones = torch.linspace(0, 8 * width, rows).round()
    ones[1:-1] = ones[1:-1][torch.randperm(rows - 2)]
    return torch.from_numpy(np.packbits(np.arange(8 * width) < ones[:, None].numpy(), axis=1))


def test_known_values(device):
    a = torch.tensor([[0, -1]], dtype=torch.int8, device=device)
    b = torch.tensor([[-1, 0], [1, -1], [0, -1], [0, 127]], dtype=torch.int8, device=device)
    assert ops.hamming_distance(a, b).tolist() == [[16, 1, 0, 1]]
    assert [x.tolist() for x in ops.hamming_topk(a, b, 3)] == [[[0, 1, 1]], [[2, 1, 3]]]


@given(st.data(), st.sampled_from(INTEGERS), seeds)
def test_any_dtype_shape_and_layout(device, data, dtype, rng):
    queries, rows, width = (data.draw(st.integers(0, most)) for most in (12, 300, 10))
    a, b = (
        data.draw(views((count, width), lambda size: random_bits(rng, size, dtype).to(device)))
        for count in (queries, rows)
    )
    check(a, b, data.draw(st.integers(0, rows)))


@pytest.mark.parametrize("queries", [1, 9])
def test_every_length_of_code(device, queries):
    for width in [*range(20), 31, 32, 33, 63, 64, 65, 96, 128, 135, 256, 259]:
        check(codes(queries, width, device), codes(131, width, device), 3)


@pytest.mark.parametrize("width", [8, 32, 70, 261])
def test_every_number_of_codes(width):
    for rows in range(1, 260):
        check(codes(4, width), codes(rows, width), 1)


@pytest.mark.parametrize("shape", [(1, 2, 70_000), (8, 130, 1032)], ids=str)
def test_long_codes_that_differ_in_every_bit(device, shape):
    queries, rows, width = shape
    a, b = (torch.full((n, width), v, device=device) for n, v in ((queries, 0), (rows, -1)))
    assert ops.hamming_distance(a, b).unique().tolist() == [64 * width]
    assert ops.hamming_topk(a, b, 2)[0].unique().tolist() == [64 * width]


def test_strided_codes_too_long_to_copy_many_at_once():
    check(codes(3, 2**22 + 10)[:, ::2], codes(4, 2**22 + 10)[:, 1::2], 2)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
@pytest.mark.parametrize("shape", [(1, 200_000, 2), (20, 30_000, 4), (531, 1100, 24)], ids=str)
def test_threads_share_the_queries_or_the_database(shape, count):
    queries, rows, width = shape
    with threads(count):
        check(codes(queries, width), codes(rows, width), 1, 10, 700, rows // 2, rows)


@pytest.mark.npu
@pytest.mark.parametrize(
    ("queries", "rows", "width", "ks"),
    [
        (300, 4500, 1, [5]),
        (3, 70_000, 32, [1, 64, 65]),
        (30, 3000, 2, [256, 257, 700]),
        (5000, 3, 12, [2]),
        (70, 200, 500, [10]),
        (11, 700, 125, [3]),  # Eight queries or registers at a time, and some left over.
        (72, 7200, 1, [300]),  # Ties run on into a core's second tile.
        (1, 40_000, 3, [127, 128, 39_999]),  # And into the next core's part.
        (2, 300, 0, [299]),
    ],
)
def test_blocks_of_queries_and_of_the_database_on_the_npu(queries, rows, width, ks):
    check(codes(queries, width, "npu"), codes(rows, width, "npu"), *ks)


@pytest.mark.npu
@pytest.mark.parametrize(
    ("rows", "width"), [(9000, 128), (1025, 129), (5000, 129), (1024, 512), (300, 513)]
)
def test_distances_of_one_digit_or_two_on_the_npu(rows, width):
    database = ramps(rows, width).npu()
    check(database[[0, -1]], database, 257, rows)


@pytest.mark.npu
@pytest.mark.parametrize("ones", [(0, 0), (0, 32), (32, 0)], ids=["equal", "rising", "falling"])
def test_many_neighbours_in_a_few_parts_on_the_npu(ones):
    database = ops.pack_bits(torch.arange(32) < torch.linspace(*ones, 20_000)[:, None]).npu()
    check(torch.zeros(1, 4, dtype=torch.uint8).npu(), database, 1000)


@pytest.mark.npu
def test_strided_codes_are_searched_in_pieces_on_the_npu():
    # The last piece is shorter than k, and holds the rows that are nearest to one query.
    database = codes(2**15 + 5, 257, "npu")[:, 1:]
    check(database[[0, -1]], database, 10, 300)


def test_ties_and_a_database_that_gets_ever_nearer(device):
    thermometer = ops.pack_bits(torch.ones(64, 64, dtype=torch.bool).triu())
    database = thermometer.repeat_interleave(40, dim=0).to(device)
    check(torch.zeros(2, 8, dtype=torch.uint8, device=device), database, 1, 41, 300)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("shape", ["falling", "rising", "valley", "sawtooth"])
def test_long_databases_in_any_order(shape, count):
    place = torch.linspace(0, 1, 60_000)
    share = {
        "falling": 1 - place,
        "rising": place,
        "valley": (place - 0.7).abs(),
        "sawtooth": -7 * place % 1,
    }[shape]
    database = ops.pack_bits(torch.arange(256) < 256 * share[:, None])
    with threads(count):
        check(database[[0, -1, -1, 42_000]], database, 1, 10, 300, 5000)


@pytest.mark.parametrize("rows", [1, 2, 8, 9])
def test_many_queries_and_few_codes(rows):
    for width in 1, 4, 32:
        check(codes(5000, width), codes(rows, width), 1, rows)


def test_a_search_leaves_its_inputs_alone(device):
    database = codes(70, 3, device)
    before = database.clone()
    check(database, database, 70)
    assert_identical(database, before)


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("in_dims", [(0, None), (2, None), (None, 1), (1, 0)], ids=str)
def test_vmap_over_either_argument(device, in_dims, size):
    members = [[codes(rows, 5, device) for _ in range(3)] for rows in (2, 6)]
    inputs = [
        each[0] if dim is None else torch.stack(each)[:size].movedim(0, dim)
        for each, dim in zip(members, in_dims, strict=True)
    ]

    def both(a, b):
        return ops.hamming_distance(a, b), *ops.hamming_topk(a, b, 4)

    a, b = ([x[0]] * 3 if dim is None else x for x, dim in zip(members, in_dims, strict=True))
    expected = zip(*map(both, a, b), strict=True)
    for actual, wanted in zip(func.vmap(both, in_dims)(*inputs), expected, strict=True):
        assert_identical(actual, torch.stack(wanted)[:size])
    with pytest.raises(ValueError, match=r"a has shape \[5\], but must have two dimensions"):
        func.vmap(lambda a, b: both(a[0], b), in_dims)(*inputs)


def test_scratch_memory_over_ten_million_codes():
    program = """if True:
        import resource, torch, torch_ascend_ops as ops
        database = torch.empty(10**7, 4, dtype=torch.int64).random_()
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for view in database, database[:, ::2]:
            assert ops.hamming_topk(view[-16:], view, 10)[1][-1, 0] == 10**7 - 1
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """
    assert int(run_python("-c", program).split()[-1]) * 1024 < 20e6
