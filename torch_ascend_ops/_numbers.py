"""Let special functions accept Python numbers in place of tensors."""

import numbers
from collections.abc import Callable
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.overrides import is_tensor_like

from ._calls import checked_call
from ._torch_private import parameters_of

NUMBERS: tuple[type[Any], ...] = (int, float, numbers.Real, torch.SymInt, torch.SymFloat)


def promoted(tensors: list[Tensor]) -> torch.dtype:
    floats = [tensor.dtype for tensor in tensors if tensor.is_floating_point()]
    return reduce(torch.promote_types, floats or [torch.get_default_dtype()])


@torch.fx.wrap
def _as_tensor_beside(number: float, tensors: list[Tensor]) -> Tensor:
    """Return `number` as a 0-d tensor with at least float32's precision and range."""
    dtype = torch.promote_types(promoted(tensors), torch.float32)
    return tensors[0].new_ones((), dtype=dtype) * number


@torch.fx.wrap
def _in_dtype_of(result: Tensor, tensors: list[Tensor]) -> Tensor:
    """Undo the widening of a half result by that 0-d tensor, if no float input has dimensions."""
    dtype = promoted(tensors)
    if result.dtype == dtype or any(x.is_floating_point() and x.dim() > 0 for x in tensors):
        return result
    return unless_autocast(result, dtype)


def unless_autocast(result: Tensor, dtype: torch.dtype) -> Tensor:
    """Round `result` to `dtype`. Under autocast it stays in at least float32."""
    device = result.device.type
    is_autocast = device != "meta" and torch.is_autocast_enabled(device)  # It raises for meta.
    return result if is_autocast else result.to(dtype)


def call_with_numbers(name: str) -> Callable[..., Any]:
    call = checked_call(name)
    parameters = parameters_of(getattr(torch.ops.torch_ascend_ops, name).default)
    if sum(str(given.real_type) == "Tensor" for given in parameters) == 1:  # One must be a tensor.
        return call

    def with_numbers(out: Tensor | None, *arguments: Any) -> Any:
        tensors = [x for x in arguments if isinstance(x, Tensor) or is_tensor_like(x)]
        if not tensors or not any(isinstance(x, NUMBERS) for x in arguments):
            return call(out, *arguments)
        filled = [_as_tensor_beside(x, tensors) if isinstance(x, NUMBERS) else x for x in arguments]
        result = call(out, *filled)
        return _in_dtype_of(result, tensors) if out is None else result

    return with_numbers
