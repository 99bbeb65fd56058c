"""What docs/composed.md promises beyond the results. Collected only in a run with COMPOSED_ON."""

import math
from functools import partial

import numpy as np
import pytest
import torch
from support import INTEGERS, SIMULATED, assert_identical, random_bits, scratch_bytes
from support.bincount_oracle import assert_bins
from support.calls import BY_NAME, make_floats, make_ids
from support.softmax_oracle import Softmax

import torch_ascend_ops as ops

PIECE = 256 << 20


def words(shape, dtype, device):
    bits = random_bits(np.random.default_rng(0), math.prod(shape), dtype)
    return bits.view(shape).to(device)


def layouts(tensor):
    return tensor, tensor[..., ::2], tensor.transpose(0, -1), tensor[:1].expand_as(tensor)


@pytest.fixture
def tasks(device, request):
    if device.type != "npu" or not SIMULATED:
        pytest.skip("the simulator counts tasks")
    measure = request.getfixturevalue("measure")
    return lambda *call, **options: measure(*call, **options)[1]["tasks"]


@pytest.mark.parametrize("dtype", [torch.bool, *INTEGERS], ids=str)
def test_a_call_takes_few_tasks(device, tasks, dtype):
    for x in layouts(words((5, 6, 14), dtype, device)):
        assert 0 < tasks(ops.population_count, x) <= 16
        for dim in None, 0, 1, 2:
            for result in torch.int64, torch.bfloat16:
                assert tasks(ops.bincount, x, size=9, dim=dim, dtype=result) <= 16
        for order in "big", "little":
            if dtype != torch.bool:
                assert tasks(ops.unpack_bits, x, 29, bitorder=order) <= 16
                assert (
                    tasks(ops.pack_bits, x.float(), threshold=0, bitorder=order, dtype=dtype) <= 16
                )
            else:
                assert tasks(ops.pack_bits, x, bitorder=order) <= 16


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_masking_in_place_takes_no_more_tasks_than_xgrammar(device, tasks, dtype):
    logits, rows = torch.rand(6, 2, 500, device=device)[:, 1], torch.tensor([4, 1, 4]).to(device)
    for length in 3, 140:
        mask = words((6, length), dtype, device)
        for bitmask in mask, mask[:, ::2], mask[0]:
            assert 0 < tasks(ops.apply_bitmask, logits, bitmask, out=logits) <= 8
            assert tasks(ops.apply_bitmask, logits, bitmask) <= 16
        assert tasks(ops.apply_bitmask, logits, mask, rows=rows) <= 16
        assert tasks(ops.apply_bitmask, logits, mask[:3], rows=rows, compact=True) <= 16


def test_token_logprobs_take_few_tasks(device, tasks):
    logits, ids = make_floats((4, 6, 70), device).half()[:, :-1], make_ids((4, 5), device)
    inputs = logits, ids.int(), 1.5, words((4, 1, 3), torch.int32, device)
    raw = torch.ops.torch_ascend_ops
    assert 0 < tasks(raw._token_logprobs, *inputs) <= 48
    assert 0 < tasks(raw._token_logprobs_backward, *raw._token_logprobs(*inputs), *inputs) <= 48


WEIGHTS = {
    "equal": lambda count: torch.full((count,), 0.1),
    "one large": lambda count: torch.full((count,), 2.0**-25).index_fill(0, torch.tensor(0), 1),
    "signed": torch.randn,
    "of any size": lambda count: torch.randn(count) * 10 ** (60 * torch.rand(count) - 30),
    "tiny": lambda count: torch.full((count,), 1.1e-37),
    "subnormal": lambda count: torch.full((count,), 1.1e-41),
    "huge": lambda count: torch.full((count,), 3.3e38 / count),
    "overflowing in part": lambda count: torch.tensor([3e38, -3e38]).repeat(count // 2),
    "overflowing by halves": lambda count: torch.tensor([3e38, -3e38]).repeat_interleave(
        count // 2
    ),
}


@pytest.mark.parametrize("count", [1000, 10**6, pytest.param(5 * 10**6, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_a_float_bin_is_within_its_bound_for_any_number_of_ids(device, kind, count):
    ids, weights = torch.ones(count, dtype=torch.int32), WEIGHTS[kind](count)
    assert_bins(ops.bincount(ids.to(device), weights.to(device), size=3), ids, weights, 3)


def test_float_sums_repeat_their_bits_in_deterministic_mode(device):
    ids, weights = make_ids((300_000,), device), torch.randn(300_000, device=device)
    torch.use_deterministic_algorithms(True)
    try:
        first, *others = (ops.bincount(ids, weights, size=5) for _ in range(3))
    finally:
        torch.use_deterministic_algorithms(False)
    for other in others:
        assert_identical(other, first)


@pytest.mark.parametrize("length", [256, 257, 2**17 + 3])
def test_distances_are_exact_where_the_products_dtype_changes(device, length):
    codes = words((4, length), torch.uint8, "cpu")
    codes[1], codes[2] = ~codes[0], codes[0]
    codes[2, -1] ^= 1
    bits = np.unpackbits(codes.numpy(), axis=1)
    expected = torch.from_numpy((bits[:, None] != bits).sum(-1)).int()
    codes = codes.to(device)
    assert_identical(ops.hamming_distance(codes, codes), expected)
    found = ops.hamming_topk(codes, codes, 4)
    for ours, wanted in zip(found, expected.sort(stable=True), strict=True):
        assert_identical(ours, wanted)


def test_codes_too_long_for_float32_keys_go_to_the_cpu(device):
    codes = torch.ones(1, 2**18, dtype=torch.int64, device=device)
    with pytest.raises(RuntimeError, match=r"no composed form for codes of 2\^24 bits.*forbids"):
        ops.hamming_topk(codes, codes, 1)


def search(queries, database, **options):
    return torch.cat(ops.hamming_topk(queries, database, **options), 1)


def mask_by_rows(logits, bitmask, **options):
    rows = torch.arange(len(bitmask), device=logits.device).flip(0) // 2
    return ops.apply_bitmask(logits, bitmask, rows=rows, **options)


def logits_and_mask(rows, length=151_936):
    return torch.rand(rows, length).bfloat16(), words((rows, length // 32), torch.int32, "cpu")


def codes(*counts):
    return words((sum(counts), 4), torch.int64, "cpu").split(counts)


# Each makes its inputs at `scale` times a usual size. Ten times that takes several pieces.
LARGE = {
    "population_count": (ops.population_count, lambda n: [words((n << 20,), torch.int64, "cpu")]),
    "unpack_bits": (ops.unpack_bits, lambda n: logits_and_mask(64 * n)[1:]),
    "pack_bits": (partial(ops.pack_bits, threshold=0.5), lambda n: logits_and_mask(64 * n)[:1]),
    "apply_bitmask": (ops.apply_bitmask, lambda n: logits_and_mask(64 * n)),
    "one long row": (ops.apply_bitmask, lambda n: logits_and_mask(1, n << 23)),
    "listed rows": (mask_by_rows, lambda n: logits_and_mask(64 * n)),
    "compact": (partial(mask_by_rows, compact=True), lambda n: logits_and_mask(64 * n)),
    "bincount": (partial(ops.bincount, size=256), lambda n: [torch.randint(300, (n << 22,))]),
    "along rows": (
        partial(ops.bincount, size=16, dim=1),
        lambda n: [torch.randint(20, (n << 14, 128))],
    ),
    "integer weights": (
        partial(ops.bincount, size=256),
        lambda n: [torch.randint(300, (n << 21,)), words((n << 21,), torch.int16, "cpu")],
    ),
    "float weights": (
        partial(ops.bincount, size=256),
        lambda n: [torch.randint(300, (n << 20,)), torch.randint(9, (n << 20,)).float()],
    ),
    "gradient": (
        lambda ids, grad: torch.ops.torch_ascend_ops._bincount_backward(grad, ids, 1),
        lambda n: [torch.randint(300, (2, n << 21)), torch.rand(2, 256)],
    ),
    "hamming_distance": (ops.hamming_distance, lambda n: codes(32, n << 16)),
    "hamming_topk": (partial(search, k=10), lambda n: codes(32, n << 16)),
    "many queries": (partial(search, k=1000), lambda n: codes(256 * n, 1 << 14)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGE)
def test_pieces_give_the_same_results_in_bounded_memory(device, name):
    op, make = LARGE[name]
    for scale in 1, 10:
        inputs = make(scale)
        on_device = [x.to(device) for x in inputs]
        result, scratch = scratch_bytes(device, op, *on_device)
        print(f"\n{name}, {scale} times the usual size: {scratch / 2**20:.0f} MiB")
        assert scratch <= PIECE
        assert_identical(result, op(*inputs))


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", [(8, 81, 151_936), (2, 201, 151_936), (1, 2, 60_000_000)], ids=str
)
def test_token_logprobs_in_pieces(device, shape):
    batches, length = shape[0], shape[2]
    logits = torch.empty(shape, dtype=torch.bfloat16).normal_(0, 3).to(device)[:, :-1]
    ids = torch.randint(length, logits.shape[:2], device=device)
    bitmask = words((*ids.shape, length // 32 - 5), torch.int32, device)
    inputs, raw = (logits, ids, 1.5, bitmask), torch.ops.torch_ascend_ops
    results, forward = scratch_bytes(device, raw._token_logprobs, *inputs)
    upstream = torch.randn(2, *ids.shape, device=device)
    gradient, backward = scratch_bytes(
        device, raw._token_logprobs_backward, *upstream, results[2], *inputs
    )
    print(f"\ntoken_logprobs of {shape}: {forward / 1e6:.0f} MB, backward {backward / 1e6:.0f} MB")
    assert max(forward, backward) <= 256e6
    for at in np.s_[0, :2], np.s_[batches - 1, -2:]:
        oracle = Softmax(logits[at], ids[at], 1.5, bitmask[at])
        oracle.check(results[0][at], results[1][at])
        oracle.check_gradient(gradient[at], upstream[0][at], upstream[1][at])


@pytest.mark.parametrize("name", BY_NAME)
def test_cuda_captures_a_call_and_its_gradient(device, name):
    if device.type != "cuda":
        pytest.skip("tests/npu/test_capture.py does this on the NPU")

    def call(ids, p):
        p = p.detach().requires_grad_()
        result = BY_NAME[name](ids, p)
        return [result, *(torch.autograd.grad(result, p, result) if result.requires_grad else [])]

    inputs, graph = (
        (make_ids((6, 11), device), make_floats((6, 11), device)),
        torch.cuda.CUDAGraph(),
    )
    call(*inputs)  # cuBLAS must be set up before a capture.
    with torch.cuda.graph(graph):
        results = call(*inputs)
    inputs[0].copy_(make_ids((6, 11), device))
    inputs[1].uniform_()
    graph.replay()
    for replayed, expected in zip(results, call(*inputs), strict=True):
        assert_identical(replayed, expected)
