from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._calls import Calls, make_calls
from ._elementwise import register_elementwise

_call: Calls[Tensor] = make_calls("ndtri_exp")


def ndtri_exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``ndtri(exp(input))`` without forming the probability, which would round to 0 or 1.

    This is the inverse of ``torch.special.log_ndtr``. -inf gives -inf and 0 gives inf. NaN and
    anything above 0 give NaN. Where the upstream gradient is 0 the gradient is 0.

    Args:
        input: Log-probabilities. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Returns:
        A tensor with the shape, memory format and floating-point dtype of ``input``.

    Example:
        >>> ops.ndtri_exp(torch.tensor([-800.0, -1.0, -1e-9]))
        tensor([-39.8847,  -0.3375,   5.9978])
    """
    return _call[is_dynamo_compiling()](out, input)


register_elementwise("ndtri_exp", "_ndtri_exp_backward")
