"""What the operators' rules for torch.vmap share."""

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map


def batch_first(batch_size: int, tensor: Tensor, dim: int | None) -> Tensor:
    """Move the batch dimension to the front, or add one without copying."""
    return tensor.expand(batch_size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)


def register_elementwise_vmap(op: torch._ops.OpOverload) -> None:
    def rule(info: Any, in_dims: tuple[Any, ...], *args: Any) -> tuple[Tensor, int]:
        return op(*tree_map(lambda x, dim: batch_first(info.batch_size, x, dim), args, in_dims)), 0

    torch.library.register_vmap(op, rule)
