"""The aclnn library, which bisheng compiles a kernel at a time. Nothing here needs torch.

Paths are relative to the project's root.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ninja_plan import CXX, USER_FLAGS, Plan, log_of

LIBRARY = "libtorch_ascend_ops.so"
VERSION_FILE = "share/info/runtime/version.info"
NPU_ARCH = "--npu-arch=dav-3510"
DEVICE_FLAGS = [
    *("-x", "asc", NPU_ARCH),
    # The vendor builds its own operators for the Ascend950 with these two.
    "--cce-long-scbz=true",
    "--cce-simd-vf-fusion=false",
]
KERNEL_NOT_FOUND = 561003


def special_functions() -> dict[str, str]:
    """Each one's name and struct."""
    text = Path("csrc/include/special/functions.h").read_text()
    return dict(re.findall(r"ENTRY\((\w+), (\w+),", text))


def written_kernels() -> dict[str, Path]:
    sources = sorted(Path("csrc").glob("**/ascend/aclnn_*.cpp"))
    return {source.stem.removeprefix("aclnn_"): source for source in sources}


def kernel_names() -> list[str]:
    return sorted([*written_kernels(), *special_functions()])


def c_functions(kernel: str) -> list[str]:
    """The names of a kernel's second phases."""
    if struct := special_functions().get(kernel):
        stems = [struct, f"{struct}Backward"]
    else:
        stems = re.findall(r"DEFINE_PHASE_TWO\((\w+)\)", written_kernels()[kernel].read_text())
    return [f"aclnn{stem}Custom" for stem in stems]


def toolkit() -> Path:
    return Path(os.environ["ASCEND_HOME_PATH"])


def cann_version() -> str:
    """The version of the toolkit's runtime, from the file that the runtime itself reads, or ""."""
    path = toolkit() / VERSION_FILE
    found = path.is_file() and re.search(r"^Version=(\d+\.\d+\S*)", path.read_text(), re.MULTILINE)
    return found[1] if found else ""


def missing_tools() -> list[str]:
    found = {
        "a CANN toolkit (ASCEND_HOME_PATH)": os.environ.get("ASCEND_HOME_PATH"),
        "bisheng on PATH": shutil.which("bisheng"),
    }
    if os.environ.get("ASCEND_HOME_PATH"):
        version = cann_version()
        what = f"CANN {version}" if version else f"no version in {VERSION_FILE}"
        release = [int(number) for number in re.findall(r"\d+", version)]
        found[f"CANN 9.1 or later ({toolkit()} has {what})"] = release >= [9, 1]
    return [name for name, present in found.items() if not present]


def add_sources(plan: Plan) -> dict[str, Path]:
    """Returns the source of each kernel. Those of the special functions are generated."""
    command = [*CXX, "-std=c++17", "-ffp-contract=off", "-Wall", "-Wextra", "-Icsrc", *USER_FLAGS]
    generator = plan.add("compile", "generator", "csrc/special/generator/main.cpp", command)
    return written_kernels() | {
        name: plan.add("generate", f"kernels/aclnn_{name}.cpp", generator, [name])
        for name in special_functions()
    }


def run_logged(command: Sequence[str | Path]) -> tuple[bool, str]:
    """Returns whether the command succeeded, and its log."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    return done.returncode == 0, f"{shlex.join(map(str, command))}\n{done.stdout}"


class Library:
    """Adds the kernels to a plan. Call the methods after that has run."""

    def __init__(self, plan: Plan, device_flags: Sequence[str] = ()) -> None:
        includes = ["-Icsrc", f"-I{toolkit() / 'include'}", f"-I{toolkit() / 'asc/include'}"]
        flags = ["-std=c++17", "-O2", "-fPIC", "-ffp-contract=off", *includes, *USER_FLAGS, "-c"]
        self._host_compiler = ["bisheng", *flags]
        command = ["bisheng", *DEVICE_FLAGS, *device_flags, *flags]
        self.objects = {
            name: plan.add("attempt", f"kernels/{name}.o", source, command)
            for name, source in sorted(add_sources(plan).items())
        }
        self._shared = plan.add("attempt", "aclnn.o", "csrc/ascend/aclnn.cpp", self._host_compiler)

    def failed(self) -> list[str]:
        return [name for name, built in self.objects.items() if not built.exists()]

    def link(self, folder: Path) -> tuple[bool, str]:
        """Returns whether it linked, and the log. A failed kernel's functions return a status."""
        if not self._shared.exists():
            return False, log_of(self._shared)
        objects = [self._shared, *filter(Path.exists, self.objects.values())]
        if self.failed():
            stubs = self._shared.with_name("stubs.cpp")
            stubs.write_text(
                "".join(
                    f'extern "C" int {function}{phase}() {{ return {KERNEL_NOT_FOUND}; }}\n'
                    for name in self.failed()
                    for function in c_functions(name)
                    for phase in ("GetWorkspaceSize", "")
                )
            )
            objects.append(stubs.with_suffix(".o"))
            compiled, log = run_logged([*self._host_compiler, stubs, "-o", objects[-1]])
            if not compiled:
                return False, log
        command = ["bisheng", "-shared", NPU_ARCH, "-fPIC", *objects, "-o", folder / LIBRARY]
        libraries = [f"-L{toolkit() / 'lib64'}", "-lnnopbase", "-lascendcl", "-lstdc++", "-lm"]
        return run_logged([*command, *libraries])
