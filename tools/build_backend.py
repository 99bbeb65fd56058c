"""setuptools' build backend, made to compile against the torch that is already installed.

A binary fits one minor version of torch. pip's build isolation hides the installed one and would
fetch another, but it still runs the target environment's interpreter, which can be asked.
"""

import ast
import subprocess
import sys
from importlib.util import find_spec

from setuptools.build_meta import *  # noqa: F403

SUPPORTED_TORCH = ">=2.10,<2.17"


def _target_search_path() -> list[str]:
    # -E drops the PYTHONPATH through which pip isolates the build.
    command = [sys.executable, "-E", "-c", "import sys; print(sys.path)"]
    return ast.literal_eval(subprocess.check_output(command, text=True).splitlines()[-1])


# Appended, so that the isolated build tools still come first.
sys.path += [path for path in _target_search_path() if path and path not in sys.path]


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return [] if find_spec("torch") else [f"torch{SUPPORTED_TORCH}"]


get_requires_for_build_sdist = get_requires_for_build_wheel
get_requires_for_build_editable = get_requires_for_build_wheel
