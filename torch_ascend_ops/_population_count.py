from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._calls import Calls, make_calls
from ._elementwise import register_elementwise

_call: Calls[Tensor] = make_calls("population_count")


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
    return _call[is_dynamo_compiling()](out, input)


register_elementwise("population_count")
