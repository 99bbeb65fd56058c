from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._calls import Calls, make_calls
from ._sharding import Placements, register_sharding

_call: Calls[Tensor] = make_calls("pack_bits")
_op = torch.ops.torch_ascend_ops.pack_bits.default


def pack_bits(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Pack the last dimension of a bool tensor into bytes, as ``numpy.packbits(input, -1)`` does.

    The first element goes into the high bit, and each row is padded with zeros.

    Args:
        input: A bool tensor. One with no dimensions counts as a row of one element.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Returns:
        A contiguous uint8 tensor, whose last dimension is that of ``input`` over 8, rounded up.

    Example:
        >>> ops.pack_bits(torch.tensor([0.3, -1, 2, -1, -1, -1, -1, 5, 1]) > 0)
        tensor([161, 128], dtype=torch.uint8)
    """
    return _call[is_dynamo_compiling()](out, input)


def _pack_batch(info: Any, in_dims: tuple[int], input: Tensor) -> tuple[Tensor, int]:
    return _op(input[:, None] if input.ndim == 1 else input.movedim(in_dims[0], 0)), 0


def _placements(dt: Any, input: Any) -> Placements:
    for placement in dt.Replicate(), *map(dt.Shard, range(input.ndim - 1)):
        yield [placement], [placement]


torch.library.register_vmap(_op, _pack_batch)
register_sharding(_op, _placements)
