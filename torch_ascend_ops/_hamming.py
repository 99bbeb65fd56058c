from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.utils._pytree import tree_map

from ._calls import Calls, make_calls
from ._sharding import Placements, register_sharding

_call_distance: Calls[Tensor] = make_calls("hamming_distance")
_call_topk: Calls[tuple[Tensor, Tensor]] = make_calls("hamming_topk")
_ops: Any = torch.ops.torch_ascend_ops


def hamming_distance(a: Tensor, b: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Count the bits that differ between each row of ``a`` and each row of ``b``.

    Args:
        a: Packed codes of shape ``[Q, W]``, in any integer dtype.
        b: Packed codes of shape ``[N, W]``, in the same dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Returns:
        An int32 tensor of shape ``[Q, N]``.

    Example:
        >>> codes = torch.tensor([[0b0000, 0b1], [0b0111, 0b0]])
        >>> ops.hamming_distance(codes, codes)
        tensor([[0, 4],
                [4, 0]], dtype=torch.int32)
    """
    return _call_distance[is_dynamo_compiling()](out, a, b)


def hamming_topk(queries: Tensor, database: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Find the ``k`` nearest codes to each query, exactly, without holding all the distances.

    Args:
        queries: Packed codes of shape ``[Q, W]``, in any integer dtype.
        database: Packed codes of shape ``[N, W]``, in the same dtype.
        k: How many to find, from 0 to ``N``.

    Returns:
        Their int32 Hamming distances and their int64 rows in ``database``, each of shape
        ``[Q, k]``. The nearest comes first, and a tie goes to the lower row.

    Example:
        >>> database = torch.tensor([[0b1111], [0b0001], [0b0011], [0b0010]])
        >>> ops.hamming_topk(torch.tensor([[0b0011]]), database, 3)
        (tensor([[0, 1, 1]], dtype=torch.int32), tensor([[2, 1, 3]]))
    """
    return _call_topk[is_dynamo_compiling()](None, queries, database, k)


def _members(size: int, tensor: Tensor, dim: int | None) -> list[Tensor]:
    """An empty batch gets a stand-in member, which gives the results their shapes."""
    if dim is None:
        return [tensor] * max(size, 1)
    batch = tensor.movedim(dim, 0)
    return list(batch.unbind()) or [batch.new_zeros(batch.shape[1:])]


def _register_vmap(op: torch._ops.OpOverload) -> None:
    def rule(info: Any, in_dims: tuple[Any, ...], a: Tensor, b: Tensor, *k: int) -> tuple[Any, int]:
        if in_dims[1] is None and a.ndim == 3:  # One database, so these are just more queries.
            a = a.movedim(in_dims[0], 0)
            return tree_map(lambda x: x.unflatten(0, a.shape[:2]), op(a.flatten(0, 1), b, *k)), 0
        size = info.batch_size
        pairs = zip(_members(size, a, in_dims[0]), _members(size, b, in_dims[1]), strict=True)
        return tree_map(lambda *x: torch.stack(x)[:size], *(op(*pair, *k) for pair in pairs)), 0

    torch.library.register_vmap(op, rule)


def _distance_placements(dt: Any, a: Any, b: Any) -> Placements:
    yield [dt.Replicate()], [dt.Replicate(), dt.Replicate()]
    yield [dt.Shard(0)], [dt.Shard(0), dt.Replicate()]
    yield [dt.Shard(1)], [dt.Replicate(), dt.Shard(0)]
    yield [dt.Partial()], [dt.Shard(1), dt.Shard(1)]


def _topk_placements(dt: Any, queries: Any, database: Any, k: int) -> Placements:
    for placement in dt.Replicate(), dt.Shard(0):
        yield [placement] * 2, [placement, dt.Replicate()]


_register_vmap(_ops.hamming_distance.default)
_register_vmap(_ops.hamming_topk.default)
register_sharding(_ops.hamming_distance.default, _distance_placements)
register_sharding(_ops.hamming_topk.default, _topk_placements)
