"""The rules for torch.vmap and DTensor that all element-wise operators have."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from ._batching import batch_first
from ._sharding import Placements, Rule, register_sharding


def same_placements(dt: Any, *tensors: Any) -> Placements:
    for placement in dt.Replicate(), *map(dt.Shard, range(tensors[0].ndim)):
        yield [placement], [placement] * len(tensors)


def _map_batch(
    op: Any, info: Any, in_dims: tuple[Any, ...], *args: Any, **options: Any
) -> tuple[Tensor, int]:
    return op(*tree_map(partial(batch_first, info.batch_size), args, in_dims), **options), 0


def register_elementwise(*names: str, placements: Rule = same_placements) -> None:
    for name in names:
        op = getattr(torch.ops.torch_ascend_ops, name).default
        torch.library.register_vmap(op, partial(_map_batch, op))
        register_sharding(op, placements)
