"""The NPU module and the aclnn library below it. A part that fails to build is left out."""

import os
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import aclnn_library
import extensions
from ninja_plan import CXX, USER_FLAGS, Plan, log_of
from torch.utils.cpp_extension import library_paths

MODULE = f"_npu_{extensions.TORCH_TAG}"
# The name of the log of everything but the kernels. If that fails, the install is for the CPU.
SHARED = "npu_module"


def missing_tools() -> list[str]:
    return aclnn_library.missing_tools() + ["torch_npu"] * (find_spec("torch_npu") is None)


class NpuParts:
    """Adds its objects to a plan. Call `install` after that has run."""

    def __init__(self, plan: Plan) -> None:
        self._torch_npu = Path(find_spec("torch_npu").origin).parent
        # The wheel's acl headers come first: torch_npu's own headers are written against them.
        wheel = self._torch_npu / "include"
        folders = wheel, wheel / "third_party/acl/inc", aclnn_library.toolkit() / "include"
        headers = [f"-isystem{folder}" for folder in folders]
        self._objects = extensions.add_objects(
            plan, MODULE, extensions.NPU_SOURCES, headers, rule="attempt"
        )
        self._library = aclnn_library.Library(plan)

    def install(self, package: Path, operator_library_folder: Path) -> list[str]:
        """Puts the binaries, headers and logs into `package`. Returns the parts that failed."""
        logs = {name: log_of(built) for name, built in self._library.objects.items()}
        failed = self._library.failed()
        linked, logs[SHARED] = self._link(package, operator_library_folder)
        if linked:
            shutil.copytree("csrc/include", package / "include" / extensions.PACKAGE)
        else:
            extensions.remove_npu_parts(package)
            failed.append(SHARED)
            print(logs[SHARED], file=sys.stderr)
        (package / extensions.LOGS).mkdir()
        for name, log in logs.items():
            (package / extensions.LOGS / f"{name}.log").write_text(log)
        return failed

    def _link(self, package: Path, operator_library_folder: Path) -> tuple[bool, str]:
        linked, log = self._library.link(package)
        log += "".join(map(log_of, self._objects))
        if not linked or not all(map(Path.exists, self._objects)):
            return False, log
        folders = [package, operator_library_folder, *library_paths()]
        folders += [aclnn_library.toolkit() / "lib64", self._torch_npu / "lib"]
        libraries = [extensions.PACKAGE, extensions.OPERATOR_LIBRARY, "torch_npu", "torch_cpu"]
        libraries += ["c10", "nnopbase", "ascendcl"]
        module = package / f"{MODULE}{sysconfig.get_config_var('EXT_SUFFIX')}"
        command = [*CXX, "-shared", *USER_FLAGS, *self._objects, "-o", module, "-Wl,-rpath,$ORIGIN"]
        command += [*(f"-L{folder}" for folder in folders), *(f"-l{name}" for name in libraries)]
        linked, module_log = aclnn_library.run_logged(command)
        return linked, log + module_log


class BuildWithNpu(extensions.Build):
    def add_to(self, plan: Plan) -> None:
        super().add_to(plan)
        self._parts = NpuParts(plan)

    def add_npu_parts(self, package: Path) -> list[str]:
        failed = self._parts.install(package, package)
        if failed:
            message = f"These NPU parts failed to build: {', '.join(failed)}."
            if os.environ.get("TORCH_ASCEND_OPS_BUILD_NPU") == "1":
                sys.exit(f"{message} Unset TORCH_ASCEND_OPS_BUILD_NPU to install without them.")
            print(message, "Installing without them.", file=sys.stderr)
        return failed
