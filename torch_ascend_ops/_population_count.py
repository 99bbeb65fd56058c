import torch
from torch import Tensor

from ._arguments import require_tensor


def population_count(input: Tensor) -> Tensor:
    """Count the set bits of each element.

    Negative numbers count their two's-complement bits, unlike in ``numpy.bitwise_count``.

    Args:
        input: A bool or integer tensor.

    Returns:
        A uint8 tensor with the shape and memory format of ``input``.

    Example:
        >>> ops.population_count(torch.tensor([-1, 0, 7], dtype=torch.int8))
        tensor([8, 0, 3], dtype=torch.uint8)
    """
    require_tensor("population_count", "input", input)
    result: Tensor = torch.ops.torch_ascend_ops.population_count.default(input)
    return result
