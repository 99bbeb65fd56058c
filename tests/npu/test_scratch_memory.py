"""Device memory that a call takes beyond its inputs and results, against docs/operators.md."""

import pytest
import support
import torch

import torch_ascend_ops as ops

pytestmark = pytest.mark.npu


def scratch_bytes(operator, *arguments, **options):
    return support.scratch_bytes("npu", operator, *arguments, **options)[1]


def test_bincount_of_few_ids_into_many_bins():
    ids, weights = torch.randint(10**6, (1000,)).npu(), torch.rand(1000).npu()
    assert scratch_bytes(ops.bincount, ids, weights, size=10**6) == 0


@pytest.mark.parametrize("bins", [256, 50_000, 1_000_000])
def test_bincount_grows_with_the_ids_alone(bins):
    ids, weights = torch.randint(bins, (100_000,)).npu(), torch.rand(100_000).npu()
    assert 0 < scratch_bytes(ops.bincount, ids, weights, size=bins) <= 36 * len(ids)


@pytest.mark.parametrize(("dtype", "most"), [(torch.float32, 3), (torch.bfloat16, 6)], ids=str)
def test_add_n_copies_few_inputs_at_once(dtype, most):
    x = torch.ones(256, 256, dtype=dtype).npu()
    padded = x.nbytes + 1024  # By the allocator.
    assert scratch_bytes(ops.add_n, [x] * 32) == 0
    assert scratch_bytes(ops.add_n, [x.t()] + [x] * 32) <= 2 * padded
    assert scratch_bytes(ops.add_n, [x, x.t(), x[:1].expand_as(x)] * 10) <= most * padded


@pytest.mark.parametrize(
    ("layout", "rows", "k"),
    [
        ("dense", 1_000_000, 10),
        ("sliced", 1_000_000, 10),
        pytest.param("expanded", 1_000_000, 10, marks=pytest.mark.slow),
        pytest.param("sliced", 600_000, 257, marks=pytest.mark.slow),
    ],
)
def test_hamming_topk_does_not_grow_with_the_database(layout, rows, k):
    wide = torch.randint(2**62, (rows, 8)).npu()
    database = {
        "dense": wide,
        "sliced": wide[:, :6],
        "expanded": wide[:1].expand_as(wide),
    }[layout]
    assert scratch_bytes(ops.hamming_topk, database[:2], database, k) <= 35e6


@pytest.mark.slow
@pytest.mark.parametrize("case", ["k above N", "shared", "transposed"])
def test_a_filter_takes_no_more(case):
    queries, rows, k = {"k above N": (4000, 8, 1000)}.get(case, (2400, 16_000, 1))
    codes = torch.randint(256, (queries + rows, 4), dtype=torch.uint8).npu()
    mask = torch.ones(rows, 2 if case == "shared" else queries, dtype=torch.bool).npu()
    mask = mask[:, 0].expand(queries, rows) if case == "shared" else mask.t()
    assert scratch_bytes(ops.hamming_topk, *codes.split([queries, rows]), k, mask=mask) <= 35e6
