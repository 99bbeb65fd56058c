"""Finds torch, and installs the matching torch_npu where only the simulator sees it."""

import functools
import importlib.util
import runpy
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path


class UnavailableError(Exception):
    """The simulator cannot run in this environment."""


@functools.cache
def torch_folder() -> Path:
    # Importing torch would take seconds, and would load torch_npu before its runtime is built.
    spec = importlib.util.find_spec("torch")
    if spec is None:
        raise UnavailableError("torch is not installed")
    return Path(spec.origin).parent


def torch_version() -> str:
    """The version of torch, which must be a build that torch_npu accepts."""
    build = runpy.run_path(str(torch_folder() / "version.py"))
    if any(build.get(accelerator) for accelerator in ("cuda", "hip", "xpu")):
        raise UnavailableError(f"torch_npu needs a CPU build of torch, not {build['__version__']}")
    return build["__version__"]


def install(folder: Path) -> list[Path]:
    """Installs what is missing below `folder`, and returns the folders to import from."""
    release = torch_version().partition("+")[0]
    # torchair needs protobuf, which torch_npu does not declare.
    wanted = {"torch_npu": f"torch_npu=={release}.*", "protobuf": "protobuf"}
    # Looking past our own folders gives a run inside another run the same answer.
    ordinary_path = [entry for entry in sys.path if folder not in Path(entry).parents]
    for module, requirement in (("yaml", "pyyaml"), ("numpy", "numpy")):
        if PathFinder.find_spec(module, ordinary_path) is None:
            wanted[module] = requirement
    return [provide(requirement, folder / module) for module, requirement in wanted.items()]


def provide(requirement: str, target: Path) -> Path:
    """Installs one package into the folder `target`, unless that exists."""
    if target.exists():
        return target
    print(f"Installing {requirement} for the simulator", file=sys.stderr)
    # Renamed at the end, so that an interrupted attempt is not taken for a complete one.
    partial = target.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    options = ["--no-deps", "--only-binary=:all:", "--target", partial]
    command = [sys.executable, "-m", "pip", "install", *options, requirement]
    pip = subprocess.run(command, capture_output=True, text=True)
    if "No matching distribution" in pip.stderr:
        raise UnavailableError(f"pip finds no {requirement}\n{pip.stderr}")
    if pip.returncode != 0:
        sys.exit(f"Could not install {requirement}:\n{pip.stderr}")
    return partial.rename(target)
