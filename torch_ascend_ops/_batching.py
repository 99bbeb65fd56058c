"""What the operators' rules for torch.vmap share."""

from torch import Tensor


def batch_first(batch_size: int, tensor: Tensor, dim: int | None) -> Tensor:
    """Move the batch dimension to the front, or add one without copying."""
    return tensor.expand(batch_size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)
