"""``python -m torch_ascend_ops``: print the facts that a bug report needs."""

import argparse
import platform
import sys
from importlib.metadata import version

import torch

from . import __version__
from ._loader import extension, npu_problem
from ._selftest import selftest


def _npu_obstacle() -> str:
    if npu_problem:
        return npu_problem
    return "" if torch.get_device_module("npu").is_available() else "torch_npu finds no device"


def _describe_npu() -> str:
    if obstacle := _npu_obstacle():
        return f"not available: {obstacle}"
    npu = torch.get_device_module("npu")
    return f"{npu.device_count()} x {npu.get_device_name(0)}, torch_npu {version('torch_npu')}"


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m torch_ascend_ops",
        description="Print versions, the instruction set, threads and the state of the NPU.",
    )
    parser.add_argument(
        "--selftest", action="store_true", help="compare each NPU kernel with the CPU's"
    )
    args = parser.parse_args()
    facts = {
        "torch_ascend_ops": __version__,
        "torch": f"{torch.__version__} (built for {extension.torch_version})",
        "Python": f"{platform.python_version()} on {platform.machine()}",
        "instruction set": extension.instruction_set(),
        "threads": torch.get_num_threads(),
        "NPU": _describe_npu(),
    }
    for name, value in facts.items():
        print(f"{name + ':':18}{value}")
    if args.selftest:
        if _npu_obstacle():
            sys.exit("The self-test needs an NPU.")
        sys.exit(0 if selftest(torch.device("npu")) else 1)


if __name__ == "__main__":
    _main()
