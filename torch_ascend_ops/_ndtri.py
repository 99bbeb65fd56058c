from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._calls import Calls, make_calls
from ._elementwise import register_elementwise

_call: Calls[Tensor] = make_calls("ndtri")


def ndtri(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the quantile of the standard normal distribution for each element.

    0 gives -inf and 1 gives inf. NaN and anything outside [0, 1] give NaN. Where the upstream
    gradient is 0 the gradient is 0, so an output masked out of the loss never causes a NaN.

    Args:
        input: Probabilities. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Returns:
        A tensor with the shape, memory format and floating-point dtype of ``input``.

    Example:
        >>> ops.ndtri(torch.tensor([0.0, 0.025, 0.5, 0.975]))
        tensor([   -inf, -1.9600,  0.0000,  1.9600])
    """
    return _call[is_dynamo_compiling()](out, input)


register_elementwise("ndtri", "_ndtri_backward")
