import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._arguments import require_tensor
from ._batching import register_elementwise_vmap
from ._loader import direct_call
from ._sharding import elementwise, register_sharding

_direct = direct_call("population_count")
_op = torch.ops.torch_ascend_ops.population_count


def population_count(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Count the set bits of each element.

    Negative numbers count their two's-complement bits, unlike in ``numpy.bitwise_count``.

    Args:
        input: A bool or integer tensor.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Returns:
        A uint8 tensor with the shape and memory format of ``input``.

    Example:
        >>> ops.population_count(torch.tensor([-1, 0, 7], dtype=torch.int8))
        tensor([8, 0, 3], dtype=torch.uint8)
    """
    if out is None and not is_dynamo_compiling() and (done := _direct(input)) is not None:
        return done
    require_tensor("population_count", "input", input)
    if out is not None:
        require_tensor("population_count", "out", out)
    result: Tensor = _op.default(input) if out is None else _op.out(input, out=out)
    return result


register_elementwise_vmap(_op.default)
register_sharding(_op.default, elementwise)
