import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import assert_identical, random_bits, seeds, shapes, views

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator


def check(bools):
    expected = np.packbits(np.atleast_1d(bools.cpu().numpy()), axis=-1)
    result = ops.pack_bits(bools)
    assert_identical(result, torch.from_numpy(expected))
    assert result.is_contiguous()


def test_the_first_element_is_the_high_bit_and_rows_are_padded(device):
    bools = torch.tensor([[1, 0, 0, 0, 0, 0, 1, 1, 1], [0] * 9], device=device).bool()
    assert ops.pack_bits(bools).tolist() == [[0b10000011, 0b10000000], [0, 0]]
    assert ops.pack_bits(bools[0, 0]).tolist() == [128]


def test_every_short_row(device):
    for length in range(140):
        check(torch.rand(3, length, device=device) < 0.5)


@pytest.mark.parametrize("shape", [(2**20,), (3, 2**17 + 3), (70_001, 5), (3001, 104)], ids=str)
def test_many_blocks_at_an_odd_address(device, shape):
    check((torch.rand(np.prod(shape) + 1) < 0.5).to(device)[1:].view(shape))


@pytest.mark.parametrize("length", [256, 255, 15])
def test_any_byte_but_zero_is_true(device, length):
    values = torch.arange(256 * length, dtype=torch.int32).byte().view(-1, length)
    result = ops.pack_bits(values.to(device).view(torch.bool))
    assert_identical(result, torch.from_numpy(np.packbits(values.numpy(), axis=-1)))


@given(st.data(), shapes, seeds)
def test_any_layout(device, data, shape, rng):
    check(data.draw(views(shape, lambda count: random_bits(rng, count, torch.bool).to(device))))
