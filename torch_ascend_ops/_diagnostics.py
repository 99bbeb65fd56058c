"""Where calls run, and diagnostics for bug reports."""

import platform
import sys
import textwrap
from importlib.metadata import version
from typing import Literal

import torch

from ._loader import NPU_MODULE, build, disabled, extension, left_out, npu_problem

Route = Literal["our kernel", "composed form", "CPU"]


def has_npu() -> bool:
    return hasattr(torch, "npu") and bool(torch.get_device_module("npu").is_available())


def why_no_ascend950() -> str:
    """Return why our NPU kernels cannot run, or "" if they can. It starts no device."""
    if npu_problem:
        return npu_problem
    if not has_npu():
        return "torch_npu finds no device"
    return str(sys.modules[NPU_MODULE].chip_fallback_reason())


def route_of(kernel: str) -> Route:
    """Return what runs an operator on the accelerator, for a dtype that the device has."""
    if kernel not in left_out and not why_no_ascend950():
        return "our kernel"
    return "composed form" if kernel in extension.composed_operators else "CPU"


def _describe_npu() -> dict[str, str]:
    facts = {}
    if hasattr(torch, "npu"):
        npu = torch.get_device_module("npu")
        facts["torch_npu"] = version("torch_npu")
        facts["CANN"] = npu.utils.get_cann_version("RUNTIME") or "unknown"
        facts["NPU"] = f"{npu.device_count()} x {npu.get_device_name(0)}" if has_npu() else "none"
    reason = why_no_ascend950()
    facts["NPU kernels"] = f"not available: {reason}" if reason else "available"
    if failed := [name for name in build.failed if name in build.kernels]:
        facts["failed to build"] = f"{', '.join(failed)} (see {build.log_of('<name>')})"
    if disabled:
        facts["disabled"] = ", ".join(disabled)
    return facts


def _describe_routes() -> dict[str, str]:
    routes: dict[str, list[str]] = {}
    if has_npu() or torch.accelerator.is_available():
        for name in build.kernels:
            routes.setdefault(f"by {route_of(name)}", []).append(name)
    return {
        route: ("\n" + " " * 18).join(textwrap.wrap(", ".join(names), 80))
        for route, names in routes.items()
    }


def report() -> str:
    """This may initialise a device."""
    from . import __version__

    facts = {
        "torch_ascend_ops": f"{__version__}, built from commit {build.commit}",
        "torch": f"{torch.__version__} (built for {extension.torch_version})",
        "Python": f"{platform.python_version()} on {platform.machine()}",
        "instruction set": extension.instruction_set(),
        "threads": torch.get_num_threads(),
        **_describe_npu(),
        **_describe_routes(),
    }
    return "\n".join(f"{name + ':':18}{value}" for name, value in facts.items())
