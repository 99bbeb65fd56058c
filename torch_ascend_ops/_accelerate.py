import sys

import torch

from ._diagnostics import has_npu, why_no_ascend950
from ._loader import NPU_MODULE, npu_problem
from ._torch_private import mark_as_random
from ._warnings import warn


def accelerate_torch(enabled: bool = True) -> tuple[str, ...]:
    """Keep ``torch.distributions`` and ``torch.special`` on the NPU, by using our kernels.

    It covers the gamma family, ``erfcx``, ``log_ndtr``, ``ndtri``, ``entr``, ``xlog1py``, the
    Bessel functions ``i0``, ``i1``, ``i0e`` and ``i1e``, and the gamma, Dirichlet, Poisson and
    binomial samplers. torch_npu would otherwise fall back to the CPU for these. The switch is
    process-wide, and safe while other threads are running. A script can call it on any machine, and
    it starts no device.

    Args:
        enabled: Pass False to undo it.

    Returns:
        The sorted names of the aten operators that are now served. If there is an NPU and none is,
        a warning says why.

    Example:
        >>> served = ops.accelerate_torch()
        >>> ops.accelerate_torch(False)
        ()
    """
    if not isinstance(enabled, bool):
        raise TypeError(f"accelerate_torch: enabled must be a bool, but got {enabled!r}")
    served: set[str] = set()
    if not npu_problem:
        mark_as_random(torch.ops.aten._sample_dirichlet)
        served = sys.modules[NPU_MODULE].accelerate_torch(enabled)
    if enabled and not served and has_npu():
        reason = why_no_ascend950() or "its kernels are disabled, or failed to build"
        warn(f"accelerate_torch: no stock operator is served, because {reason}.")
    return tuple(sorted(served))
