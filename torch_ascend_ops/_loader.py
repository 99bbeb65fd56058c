"""Load the compiled module that fits the running torch, which registers the operators."""

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType

import torch

# setup.py names the module after the minor version of torch that it was built for.
_PREFIX = "_C_torch"


def _load() -> ModuleType:
    name = _PREFIX + "_".join(torch.__version__.split(".")[:2])
    try:
        return importlib.import_module(f".{name}", __package__)
    except ModuleNotFoundError:
        folder = Path(__file__).parent
        built_for = [
            module.name.removeprefix(_PREFIX).replace("_", ".")
            for module in pkgutil.iter_modules([str(folder)])
            if module.name.startswith(_PREFIX)
        ]
        if built_for:
            problem = f"it was built for torch {' and '.join(built_for)}"
        else:
            problem = f"{folder} holds no compiled module for this Python (is it a source folder?)"
    except ImportError as error:
        problem = f"its compiled module does not load ({error})"
    raise ImportError(
        f"torch_ascend_ops cannot run with torch {torch.__version__}: {problem}. "
        "To rebuild it, run this in its source folder:\n"
        "    pip install --force-reinstall --no-deps --no-cache-dir ."
    )


extension = _load()
