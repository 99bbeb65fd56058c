import torch
from torch import Tensor

from ._arguments import require_tensor


def ndtri(input: Tensor) -> Tensor:
    """Compute the quantile of the standard normal distribution for each element.

    0 gives -inf and 1 gives inf. NaN and anything outside [0, 1] give NaN. Where the upstream
    gradient is 0 the gradient is 0, so an output masked out of the loss never causes a NaN.

    Args:
        input: Probabilities. Integers and bool are promoted to the default dtype.

    Returns:
        A tensor with the shape, memory format and floating-point dtype of ``input``.

    Example:
        >>> ops.ndtri(torch.tensor([0.0, 0.025, 0.5, 0.975]))
        tensor([   -inf, -1.9600,  0.0000,  1.9600])
    """
    require_tensor("ndtri", "input", input)
    result: Tensor = torch.ops.torch_ascend_ops.ndtri.default(input)
    return result
