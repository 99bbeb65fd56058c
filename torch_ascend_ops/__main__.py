"""``python -m torch_ascend_ops``: print the facts that a bug report needs."""

import argparse
import platform

import torch

from . import __version__
from ._loader import extension


def _main() -> None:
    argparse.ArgumentParser(
        prog="python -m torch_ascend_ops",
        description="Print versions, the instruction set, threads and the state of the NPU.",
    ).parse_args()
    facts = {
        "torch_ascend_ops": __version__,
        "torch": f"{torch.__version__} (built for {extension.torch_version})",
        "Python": f"{platform.python_version()} on {platform.machine()}",
        "instruction set": extension.instruction_set(),
        "threads": torch.get_num_threads(),
        "NPU": "not available: this build has no NPU module, so NPU tensors go to the CPU and back",
    }
    for name, value in facts.items():
        print(f"{name + ':':18}{value}")


if __name__ == "__main__":
    _main()
