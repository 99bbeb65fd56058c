import threading

import torch
from torch import Tensor

from ._loader import npu_problem

_lock = threading.Lock()
_overrides: list[torch.library.Library] = []


def accelerate_torch(enabled: bool = True) -> None:
    """Make ``torch.special.ndtri`` run our kernel for NPU tensors, in the whole process.

    torch_npu would copy them to the CPU and back. The gradient stays torch's own. Without the NPU
    module this does nothing, so a script can call it on any machine.

    Args:
        enabled: Pass False to undo it.

    Example:
        >>> ops.accelerate_torch()
        >>> ops.accelerate_torch(False)
    """
    if not isinstance(enabled, bool):
        raise TypeError(f"accelerate_torch: enabled must be a bool, but got {enabled!r}")
    with _lock:
        if enabled and not _overrides and not npu_problem:
            library = torch.library.Library("aten", "IMPL", "PrivateUse1")
            library.impl("special_ndtri", _ndtri, with_keyset=True)
            library.impl("special_ndtri.out", _ndtri_out, with_keyset=True)
            _overrides.append(library)
        elif not enabled and _overrides:
            _overrides.pop()._destroy()


# Redispatching skips our autograd and autocast, which aten's operator has already been through.
def _ndtri(keys: torch.DispatchKeySet, input: Tensor) -> Tensor:
    result: Tensor = torch.ops.torch_ascend_ops.ndtri.default.redispatch(keys, input)
    return result


def _ndtri_out(keys: torch.DispatchKeySet, input: Tensor, *, out: Tensor) -> Tensor:
    torch.ops.torch_ascend_ops.ndtri.out.redispatch(keys, input, out=out)
    return out
