import torch
from torch import Tensor

from ._arguments import require_tensor


def add_n(tensors: list[Tensor] | tuple[Tensor, ...]) -> Tensor:
    """Add tensors element by element, from left to right, in one pass over memory.

    float16 and bfloat16 accumulate in float32 and round once. Integers wrap.

    Args:
        tensors: One or more tensors of one shape, dtype and device. Nothing is broadcast or
            promoted.

    Returns:
        A new tensor with the memory format of the first one.

    Example:
        >>> ops.add_n([torch.tensor([1, 2]), torch.tensor([10, 20]), torch.tensor([100, 200])])
        tensor([111, 222])
    """
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"add_n: tensors must be a list or tuple, but got {type(tensors).__name__}")
    for position, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):  # Spares formatting a name for each one.
            require_tensor("add_n", f"tensors[{position}]", tensor)
    result: Tensor = torch.ops.torch_ascend_ops.add_n.default(tensors)
    return result
