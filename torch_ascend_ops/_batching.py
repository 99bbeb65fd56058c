"""Helpers shared by the operators' torch.vmap rules."""

from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map


def batch_first(batch_size: int, tensor: Tensor, dim: int | None) -> Tensor:
    """Move the batch dimension to the front, or add one without copying."""
    return tensor.expand(batch_size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)


def batch_mask(masks: Tensor, batch: Tensor) -> Tensor:
    """Shape a batch of bitmasks so that each broadcasts against its own member of `batch`."""
    return masks[(slice(None), *[None] * (batch.ndim - masks.ndim))]


def _members(batch_size: int, value: Any, dim: int | None) -> list[Any]:
    """Unbind the batch. An empty batch gets one dummy sample, to give the results a shape."""
    if dim is None:
        return [value] * max(batch_size, 1)
    batch = value.movedim(dim, 0)
    return list(batch.unbind()) or [batch.new_zeros(batch.shape[1:])]


def one_by_one(op: Any, batch_size: int, in_dims: tuple[Any, ...], *arguments: Any) -> Any:
    """Call `op` on each sample, and stack the results. Arguments past `in_dims` are not batched."""
    columns = [_members(batch_size, x, dim) for x, dim in zip_longest(arguments, in_dims)]
    return tree_map(lambda *x: torch.stack(x)[:batch_size], *map(op, *columns))
