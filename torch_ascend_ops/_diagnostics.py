"""Diagnostics for bug reports. Unlike importing the package, these may initialise a device."""

import platform
import sys
from importlib.metadata import version

import torch

from . import __version__
from ._loader import NPU_MODULE, build, disabled, extension, npu_problem


def why_no_ascend950() -> str:
    """Return why our NPU kernels cannot run, or "" if they can."""
    if npu_problem:
        return npu_problem
    npu = torch.get_device_module("npu")
    if not npu.is_available():
        return "torch_npu finds no device"
    npu.init()
    return str(sys.modules[NPU_MODULE].chip_fallback_reason())


def _describe_npu() -> str:
    if reason := why_no_ascend950():
        return f"not available: {reason}"
    npu = torch.get_device_module("npu")
    return f"{npu.device_count()} x {npu.get_device_name(0)}"


def _npu_versions() -> dict[str, str]:
    if "torch_npu" not in sys.modules:
        return {}
    cann = torch.get_device_module("npu").utils.get_cann_version("RUNTIME")
    return {"torch_npu": version("torch_npu"), "CANN": cann or "unknown"}


def report() -> str:
    facts = {
        "torch_ascend_ops": f"{__version__}, built from commit {build.commit}",
        "torch": f"{torch.__version__} (built for {extension.torch_version})",
        **_npu_versions(),
        "Python": f"{platform.python_version()} on {platform.machine()}",
        "instruction set": extension.instruction_set(),
        "threads": torch.get_num_threads(),
        "NPU kernels": _describe_npu(),
    }
    if failed := [name for name in build.failed if name in build.kernels]:
        facts["failed to build"] = f"{', '.join(failed)} (see {build.log_of('<name>')})"
    if disabled:
        facts["disabled"] = ", ".join(disabled)
    return "\n".join(f"{name + ':':18}{value}" for name, value in facts.items())
