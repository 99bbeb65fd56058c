"""Builds the NPU module as setup.py does, but into a folder that only the simulator sees."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from libraries import SIM

ROOT = SIM.parents[1]
INPUTS = [ROOT / "csrc", ROOT / "tools", SIM / "core/include", SIM / "toolkit"]


def build(cache: Path, environment: dict[str, str]) -> Path:
    """Returns the module's folder. Importing torch is slow, so this checks dates first."""
    folder, stamp = cache / "npu_module", cache / "npu_module.stamp"
    files = (path for top in INPUTS for path in top.rglob("*") if "__pycache__" not in path.parts)
    newest = str(max(path.stat().st_mtime_ns for path in files if path.is_file()))
    if not stamp.exists() or stamp.read_text() != newest:
        print("Building the NPU module for the simulator", file=sys.stderr)
        result = subprocess.run(
            [sys.executable, __file__, folder],
            cwd=ROOT,
            env=environment | {"TORCH_DEVICE_BACKEND_AUTOLOAD": "0"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if result.returncode != 0:
            sys.exit(f"{result.stdout}\nCould not build the NPU module")
        stamp.write_text(newest)
    return folder / "torch_ascend_ops"


if __name__ == "__main__":
    sys.path.insert(0, os.fspath(ROOT / "tools"))
    import extensions
    import npu_parts
    from ninja_plan import Plan

    plan = Plan(extensions.OBJECTS)
    parts = npu_parts.NpuParts(plan)
    plan.run()
    package = Path(sys.argv[1], extensions.PACKAGE)
    package.mkdir(parents=True, exist_ok=True)
    extensions.remove_npu_parts(package)
    failed = parts.install(package, Path(find_spec(extensions.PACKAGE).origin).parent)
    extensions.write_record(package, failed)
    sys.exit(f"Failed to build: {', '.join(failed)}" if failed else 0)
