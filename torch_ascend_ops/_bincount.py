import torch
from torch import Tensor

from ._arguments import as_int, require_tensor


def bincount(
    input: Tensor,
    weights: Tensor | None = None,
    minlength: int = 0,
    *,
    size: int | Tensor | None = None,
    dim: int | None = None,
) -> Tensor:
    """Count how often each id occurs, or sum the weights of each id.

    Args:
        input: Ids, as a bool or integer tensor of any shape.
        weights: What each id adds to its bin in place of 1, in the shape of ``input``.
        minlength: The least number of bins. It cannot be combined with ``size``.
        size: The exact number of bins, as an int or a 0-d int32 or int64 tensor. Ids outside
            ``[0, size)`` are skipped, so -1 can mark padding. Without it the bins reach to the
            largest id, and a negative id is an error.
        dim: The dimension to count along, which the bins replace. By default the whole tensor is
            counted.

    Returns:
        The bins. They have the dtype of ``weights``, or int64 if there are no weights or they are
        bool or integers narrower than 32 bits.

    Example:
        >>> ops.bincount(torch.tensor([[0, 2, 2], [1, -1, -1]]), size=3, dim=1)
        tensor([[1, 0, 2],
                [0, 1, 0]])
    """
    require_tensor("bincount", "input", input)
    if weights is not None:
        require_tensor("bincount", "weights", weights)
    minlength = as_int("bincount", "minlength", minlength)
    if dim is not None:
        dim = as_int("bincount", "dim", dim)
    if size is not None and not isinstance(size, Tensor):
        size = as_int("bincount", "size", size)
    overloads = torch.ops.torch_ascend_ops.bincount
    op = overloads.tensor_size if isinstance(size, Tensor) else overloads.default
    result: Tensor = op(input, weights, minlength, size=size, dim=dim)
    return result
