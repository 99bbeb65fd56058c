"""More than 2^31 elements. These need about 13 GB of memory, and more on the simulator."""

import math

import pytest
import scipy.special
import torch

import torch_ascend_ops as ops

pytestmark = pytest.mark.slow

LENGTH = 2**31 + 4099
MARKED = [0, 2**31 - 1, 2**31, LENGTH - 1]


@pytest.fixture(autouse=True)
def _free_device_memory(request):
    yield
    if request.node.get_closest_marker("npu"):
        torch.npu.empty_cache()  # The simulator's is the host's.


def marked(value, mark, dtype, device):
    tensor = torch.full((LENGTH,), value, dtype=dtype)
    tensor[MARKED] = mark
    return tensor.to(device)


def assert_marked(result, value, mark):
    result = result.cpu()
    assert result[MARKED].tolist() == [mark] * len(MARKED)
    result[MARKED] = value
    assert [extreme.item() for extreme in result.aminmax()] == [value, value]


def test_population_count(device):
    assert_marked(ops.population_count(marked(7, -1, torch.int16, device)), 3, 16)


def test_ndtri(device):
    expected = torch.from_numpy(scipy.special.ndtri([0.25, 0.875])).half().tolist()
    assert_marked(ops.ndtri(marked(0.25, 0.875, torch.float16, device)), *expected)


@pytest.mark.parametrize("length", [LENGTH, LENGTH - 3])
def test_pack_bits(device, length):
    result = ops.pack_bits(marked(False, True, torch.bool, device)[:length]).cpu()
    expected = {i // 8: 128 >> i % 8 for i in MARKED if i < length}
    assert {i: result[i].item() for i in result.nonzero().flatten().tolist()} == expected


def test_unpack_bits_and_apply_bitmask(device):
    octets = torch.zeros(LENGTH // 8 + 1, dtype=torch.uint8)
    for i in MARKED:
        octets[i // 8] = 1 << i % 8
    octets = octets.to(device)
    assert_marked(ops.unpack_bits(octets, LENGTH, bitorder="little"), False, True)
    logits = torch.ones(LENGTH, dtype=torch.float16, device=device)
    assert_marked(ops.apply_bitmask(logits, octets, 3, out=logits), 3, 1)


def test_token_logprobs(device):
    logits = torch.zeros(LENGTH, dtype=torch.bfloat16, device=device)
    logits[-1] = 20
    ids = torch.tensor(LENGTH - 1, device=device)
    logprob, entropy = ops.token_logprobs(logits.requires_grad_(), ids)
    share = 1 / (1 + (LENGTH - 1) * math.exp(-20))
    assert logprob.item() == pytest.approx(math.log(share), rel=1e-5)
    assert entropy.item() == pytest.approx(20 * (1 - share) - math.log(share), rel=1e-5)
    logprob.backward()
    assert logits.grad[-2:].tolist() == pytest.approx([-share * math.exp(-20), 1 - share], rel=0.01)


def test_hamming(device):
    database, query = (
        marked(0, 7, torch.int8, device)[:, None],
        torch.tensor([[15]]).char().to(device),
    )
    distances, indices = ops.hamming_topk(query, database, 5)
    assert (distances.tolist(), indices.tolist()) == ([[1, 1, 1, 1, 4]], [[*MARKED, 1]])
    indices = ops.hamming_topk(query, database, 5, mask=database[:, 0].view(torch.bool))[1]
    assert indices.tolist() == [[*MARKED, -1]]
    assert_marked(ops.hamming_distance(query, database)[0], 4, 1)


def test_add_n(device):
    addend = marked(1, 5, torch.bfloat16, device)
    assert_marked(ops.add_n([addend, addend]), 2, 10)


def test_add_n_of_dense_and_strided_inputs():
    strided = torch.zeros(2 * LENGTH, dtype=torch.int8)[::2]
    dense = marked(1, 5, torch.int8, "cpu")
    assert_marked(ops.add_n([dense, strided.copy_(dense), dense]), 3, 15)


def test_bincount(device):
    ids = marked(1, 3, torch.int8, device)
    assert ops.bincount(ids).tolist() == [0, LENGTH - 4, 0, 4]
    assert ops.bincount(ids, ids).tolist() == [0, LENGTH - 4, 0, 12]


def test_a_bin_counts_past_2_to_the_32_on_each_thread():
    count = 2**32 * torch.get_num_threads() + 5
    ids = torch.ones(1, dtype=torch.uint8).expand(count)
    assert ops.bincount(ids, size=2).tolist() == [0, count]


@pytest.mark.npu
def test_a_bin_counts_past_2_to_the_32_on_the_npu():
    ids = torch.ones(2**32 + 5, dtype=torch.uint8, device="npu")
    assert ops.bincount(ids, size=2).tolist() == [0, len(ids)]


def test_the_most_bins_allowed():
    ids = torch.tensor([2**31 - 2, 2**31 - 1, -(2**31)], dtype=torch.int32)
    result = ops.bincount(ids, torch.ones(3, dtype=torch.float16), size=2**31 - 1)
    assert (result[-1].item(), result.count_nonzero().item()) == (1, 1)
