"""Builds the C++ programs of this folder as the kernels are built. Needs tests/sim/run.py."""

import os
import subprocess
from pathlib import Path

SIM = Path(__file__).resolve().parent


def compile_program(name: str, folder: Path) -> Path:
    toolkit = Path(os.environ["ASCEND_HOME_PATH"])
    includes = (
        f"-I{path}" for path in (SIM.parents[1] / "csrc", SIM / "runtime", toolkit / "include")
    )
    source, program = SIM / f"{name}.cpp", folder / name
    subprocess.run(
        ["bisheng", "-std=c++17", "-O2", "-fPIC", *includes, source, "-o", program], check=True
    )
    return program
