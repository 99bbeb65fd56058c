from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._arguments import require_tensor
from ._batching import register_elementwise_vmap
from ._loader import direct_call
from ._sharding import Placements, elementwise, register_sharding

_direct = direct_call("add_n")
_op = torch.ops.torch_ascend_ops.add_n


def add_n(tensors: list[Tensor] | tuple[Tensor, ...], *, out: Tensor | None = None) -> Tensor:
    """Add tensors element by element, from left to right, in one pass over memory.

    float16 and bfloat16 accumulate in float32 and round once. Integers wrap.

    Args:
        tensors: One or more tensors of one shape, dtype and device. Nothing is broadcast or
            promoted.
        out: A tensor to write the result into, under torch's rules for ``out``. It may be
            one of ``tensors``.

    Returns:
        A tensor with the memory format of the first one.

    Example:
        >>> ops.add_n([torch.tensor([1, 2]), torch.tensor([10, 20]), torch.tensor([100, 200])])
        tensor([111, 222])
    """
    if out is None and not is_dynamo_compiling() and (done := _direct(tensors)) is not None:
        return done
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"add_n: tensors must be a list or tuple, but got {type(tensors).__name__}")
    for position, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):  # Spares formatting a name for each one.
            require_tensor("add_n", f"tensors[{position}]", tensor)
    if out is not None:
        require_tensor("add_n", "out", out)
    result: Tensor = _op.default(tensors) if out is None else _op.out(tensors, out=out)
    return result


def _placements(dt: Any, tensors: Any) -> Placements:
    yield from elementwise(dt, *tensors)
    for pending in dt.Partial("sum"), dt.Partial("avg"):
        if all(pending in tensor.placements for tensor in tensors):
            yield [pending], [pending] * len(tensors)


register_elementwise_vmap(_op.default)
register_sharding(_op.default, _placements)
