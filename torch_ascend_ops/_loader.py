"""Load the compiled modules built for the running torch, which register the operators."""

import importlib
import importlib.util
import pkgutil
import sys
from pathlib import Path
from types import ModuleType

import torch

from ._build import Build

# setup.py names each module after the minor version of torch that it was built for.
_PREFIX = "_C_torch"
_TORCH_MINOR = "_".join(torch.__version__.split(".")[:2])
NPU_MODULE = f"{__package__}._npu_torch{_TORCH_MINOR}"


def _load() -> ModuleType:
    try:
        return importlib.import_module(f".{_PREFIX}{_TORCH_MINOR}", __package__)
    except ModuleNotFoundError:
        folder = Path(__file__).parent
        built_for = [
            module.name.removeprefix(_PREFIX).replace("_", ".")
            for module in pkgutil.iter_modules([str(folder)])
            if module.name.startswith(_PREFIX)
        ]
        if built_for:
            problem = f"it was built for torch {' and '.join(built_for)}"
        elif (folder.parent / "csrc").is_dir():
            raise ImportError(
                f"{folder} holds no compiled module, because it is the source folder. To use the "
                "installed package, start Python in another folder. To work on the source, run "
                "this in the clone:\n    pip install --editable ."
            ) from None
        else:
            problem = f"{folder} holds no compiled module for this Python"
    except ImportError as error:
        problem = f"its compiled module does not load ({error})"
    raise ImportError(
        f"torch_ascend_ops cannot run with torch {torch.__version__}: {problem}. "
        "To rebuild it, run this in its source folder:\n"
        "    pip install --force-reinstall --no-deps --no-cache-dir ."
    )


def _load_npu(build: Build) -> tuple[Build, str]:
    """Return the NPU module's build, and why it is not loaded, or "". No device is initialised."""
    if importlib.util.find_spec(NPU_MODULE) is None:
        if "npu_module" in build.failed:
            return build, f"the NPU module failed to build (see {build.log_of('npu_module')})"
        return build, "this build has no NPU module (reinstall it with CANN and torch_npu present)"
    try:
        importlib.import_module("torch_npu")
        module = importlib.import_module(NPU_MODULE)
    except Exception as error:  # torch_npu raises various types; the CPU kernels still work.
        return build, f"the NPU module does not load ({type(error).__name__}: {error})"
    return _build_of(module), ""


def _build_of(module: ModuleType) -> Build:
    return Build.read(Path(str(module.__file__)).parent)


def library_path() -> str:
    """Return the path of the shared library that registers the operators.

    It needs libtorch but not Python, so a C++ program can link or load it.

    Example:
        >>> ops.library_path().endswith(".so")
        True
    """
    return str(
        Path(str(extension.__file__)).with_name(f"libtorch_ascend_ops_torch{_TORCH_MINOR}.so")
    )


extension = _load()
build, npu_problem = _load_npu(_build_of(extension))
disabled, left_out = build.disabled(), build.left_out()
extension.set_npu_problem(npu_problem)
if not npu_problem:
    sys.modules[NPU_MODULE].set_left_out_kernels(left_out)
