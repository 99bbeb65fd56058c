"""Python numbers in place of the tensors of a special function."""

import numbers
from collections.abc import Callable
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.overrides import is_tensor_like

from ._calls import checked_call
from ._torch_private import parameters_of

_NUMBERS: tuple[type[Any], ...] = (int, float, numbers.Real, torch.SymInt, torch.SymFloat)


@torch.fx.wrap
def _as_tensor_beside(number: float, tensors: list[Tensor]) -> Tensor:
    """A tensor of no dimensions that leaves the result's dtype to `tensors`."""
    floats = [tensor for tensor in tensors if tensor.is_floating_point()]
    dtype = reduce(torch.promote_types, [x.dtype for x in floats] or [torch.get_default_dtype()])
    if any(tensor.dim() > 0 for tensor in floats):  # They outrank it, so autocast may keep more.
        dtype = torch.promote_types(dtype, torch.float32)
    return tensors[0].new_ones((), dtype=dtype) * number


def call_with_numbers(name: str) -> Callable[..., Any]:
    call = checked_call(name)
    parameters = parameters_of(getattr(torch.ops.torch_ascend_ops, name).default)
    if sum(str(given.real_type) == "Tensor" for given in parameters) == 1:  # One must be a tensor.
        return call

    def with_numbers(out: Tensor | None, *arguments: Any) -> Any:
        tensors = [x for x in arguments if isinstance(x, Tensor) or is_tensor_like(x)]
        if not tensors:
            return call(out, *arguments)
        filled = [
            _as_tensor_beside(x, tensors) if isinstance(x, _NUMBERS) else x for x in arguments
        ]
        return call(out, *filled)

    return with_numbers
