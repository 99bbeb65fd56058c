"""Inputs that look plain but are stored oddly: bools of any byte, and tensors without memory."""

import pytest
import torch
from support import assert_identical, gradient
from support.calls import BY_NAME, runnable

import torch_ascend_ops as ops

pytestmark = pytest.mark.sanitize

BOOL_CALLS = {
    "population_count": ops.population_count,
    "ndtri": ops.ndtri,
    "ndtri_exp": ops.ndtri_exp,
    "pack_bits": ops.pack_bits,
    "pack_bits of ragged rows": lambda t: ops.pack_bits(t[:, 1:]),
    "mask of a search": lambda t: ops.hamming_topk(
        t[:, :1].char() * 0, t[0, :, None].char() * 0, 9, mask=t
    )[1],
    "ids": ops.bincount,
    "ids with a size": lambda t: ops.bincount(t, size=2),
    "ids along rows": lambda t: ops.bincount(t, size=300, dim=1),
    "ids along columns": lambda t: ops.bincount(t, size=2, dim=0),
    "weights": lambda t: ops.bincount(t, t, size=2),
    "weights along rows": lambda t: ops.bincount(t, t, size=2, dim=1),
    "weights of a float sum": lambda t: ops.bincount(t, t, size=2, dtype=torch.float32),
    "gradient": lambda t: gradient(
        lambda weights: ops.bincount(t, weights, size=2),
        torch.tensor([3.0, 5.0], device=t.device),
        torch.ones(t.shape, device=t.device),
    ),
}


def as_bools(values, device):
    return torch.as_tensor(values, dtype=torch.uint8).to(device).view(torch.bool)


def test_a_mask_of_255(device):
    mask = as_bools([255, 0, 255, 255], device)
    assert ops.population_count(mask).tolist() == [1, 0, 1, 1]
    assert ops.bincount(mask, size=2).tolist() == [1, 3]
    assert ops.bincount(torch.zeros(4, dtype=torch.int64, device=device), mask).tolist() == [3]


@pytest.mark.operator
@pytest.mark.parametrize("rows", [1, 700])
@pytest.mark.parametrize("name", runnable(BOOL_CALLS))
def test_a_bool_is_true_when_its_byte_is_not_zero(device, name, rows):
    values = torch.randint(256, (rows, 40)) * torch.randint(2, (rows, 40))
    odd, plain = as_bools(values, device), values != 0
    for view in (lambda t: t), (lambda t: t[:, ::2]):
        assert_identical(BOOL_CALLS[name](view(odd)), BOOL_CALLS[name](view(plain)))


@pytest.mark.parametrize("name", [*BY_NAME, "bincount without a size"])
def test_zero_tensors_which_have_no_memory(name):
    call = BY_NAME.get(name, lambda ids, p: ops.bincount(ids))
    length = 100 if name == "hamming_topk" else 20_000
    lazy = [torch._efficientzerotensor(length, dtype=d) for d in (torch.int64, torch.float32)]
    assert_identical(call(*lazy), call(torch.zeros(length).long(), torch.zeros(length)))


def test_a_zero_tensor_as_size_or_beside_out():
    zero = torch._efficientzerotensor((), dtype=torch.int64)
    assert ops.bincount(torch.arange(3), size=zero).shape == (0,)
    assert ops.population_count(zero, out=torch.ones((), dtype=torch.uint8)).item() == 0
    with pytest.raises(RuntimeError, match="immutable"):
        ops.add_n([torch.tensor(1)], out=zero)


def test_lazily_negated_ids():
    ids = torch._neg_view(torch.full((20_000,), -2))
    assert ops.bincount(ids).tolist() == [0, 0, 20_000]


@pytest.mark.parametrize(
    "op",
    [
        ops.population_count,
        ops.ndtri,
        ops.bincount,
        ops.unpack_bits,
        lambda x: ops.hamming_topk(x, x, 1),
        lambda x: ops.apply_bitmask(torch.ones(200, 9), x),
        lambda x: ops.token_logprobs(torch.ones(200, 100, 2), x),
        lambda x: ops.token_logprobs(torch.ones(200, 9), torch.ones(200).int(), bitmask=x),
        lambda x: ops.apply_bitmask(torch.ones(1, 1), torch.ones(1, 1).int(), rows=x.view(-1)),
    ],
)
def test_a_tensor_whose_storage_was_freed(op):
    tensor = torch.ones(200, 100, dtype=torch.int64)
    tensor = tensor.float() if op is ops.ndtri else tensor
    tensor.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="no memory"):
        op(tensor)
