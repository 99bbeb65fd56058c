import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._arguments import require_tensor
from ._batching import register_elementwise_vmap
from ._loader import direct_call
from ._sharding import elementwise, register_sharding

_direct = direct_call("ndtri")
_op = torch.ops.torch_ascend_ops.ndtri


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
    if out is None and not is_dynamo_compiling() and (done := _direct(input)) is not None:
        return done
    require_tensor("ndtri", "input", input)
    if out is not None:
        require_tensor("ndtri", "out", out)
    result: Tensor = _op.default(input) if out is None else _op.out(input, out=out)
    return result


for _overload in _op.default, torch.ops.torch_ascend_ops._ndtri_backward.default:
    register_elementwise_vmap(_overload)
    register_sharding(_overload, elementwise)
