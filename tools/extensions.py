"""What is compiled against torch, and how. Paths are relative to the project's root."""

import copy
import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from glob import glob
from pathlib import Path

import aclnn_library
import torch
from ninja_plan import CXX, USER_FLAGS, Plan
from setuptools import Extension
from setuptools.command.build_ext import build_ext
from torch.utils.cpp_extension import CppExtension, include_paths, library_paths

# A module's name tells the loader which torch it fits, before any symbol is resolved.
TORCH_TAG = "torch" + "_".join(torch.__version__.split(".")[:2])
PACKAGE = "torch_ascend_ops"
OPERATOR_LIBRARY = f"{PACKAGE}_{TORCH_TAG}"  # As the linker is told it.
# Kept between editable installs, which would otherwise start from scratch.
OBJECTS = Path(f"build/objects-{sys.implementation.cache_tag}-torch{torch.__version__}")
LOGS = "build_logs"  # In the package, since pip hides the build's output and may delete its folder.

# Each kernel.cpp is compiled once for each of these. The names are at::vec's. The portable
# build comes first, because the linker keeps the first copy of an inline function. On
# aarch64 it is the only one, and at::vec makes it use NEON.
INSTRUCTION_SETS = {"DEFAULT": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS["AVX2"] = ["-mavx2", "-mfma", "-mf16c"]
    INSTRUCTION_SETS["AVX512"] = [
        *INSTRUCTION_SETS["AVX2"],
        *("-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"),
        "-mprefer-vector-width=256",  # A stray wide instruction lowers some processors' clocks.
        # g++ 12 misreports its own AVX-512 intrinsics.
        *("-Wno-maybe-uninitialized", "-Wno-uninitialized"),
    ]

FLAGS = [
    "-std=c++20",
    "-O3",
    "-fPIC",
    "-DNDEBUG",
    "-fopenmp",  # Without it at::parallel_for is serial.
    "-ffp-contract=off",  # The compiler must not fuse in one copy of a loop and not in another.
    "-fno-math-errno",  # Lets portable square roots be vectorised; changes no result.
    "-fno-tree-ter",  # Keeps independent chains of arithmetic interleaved, as they are written.
    "-fwrapv",  # Integer sums wrap.
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
    "-Wno-array-bounds",  # g++ 13 misreports the std::vector<bool> in torch's autograd header.
    f"-I{os.path.abspath('csrc')}",
    *(f"-isystem{path}" for path in include_paths()),
    f"-isystem{sysconfig.get_path('include')}",
    *USER_FLAGS,  # Last, so that they win.
]


def sources(*patterns: str) -> list[str]:
    return sorted(
        path for pattern in patterns for path in glob(f"csrc/{pattern}.cpp", recursive=True)
    )


CPU_KERNELS = sources("**/kernel")
ACLNN_SOURCES = sources("**/aclnn*", "special/generator/*")
NPU_SOURCES = sources("npu/*", "**/npu")
PYTHON_SOURCES = sources("python/*")

# Most of these files' time goes on torch's headers, so each group is compiled as one unit.
UNITS = {
    "operators": sources("ops/*/op", "ops/*/public", "ops/*/unsized", "ops/*/npu"),
    "special": sources(
        "special/op", "special/checks", "special/derivatives", "special/npu", "samplers/npu"
    ),
    "composed": sources("composed/*", "ops/*/composed"),
    "shared": sources("common/*", "npu/*", "cpu/allocation", "cpu/instruction_set"),
    "python": PYTHON_SOURCES,
}


def cpu_extensions() -> list[Extension]:
    """The library that registers the operators, which needs no Python, and the module above it."""
    elsewhere = {*CPU_KERNELS, *ACLNN_SOURCES, *NPU_SOURCES, *PYTHON_SOURCES}
    library = Extension(
        f"{PACKAGE}.lib{OPERATOR_LIBRARY}",
        sorted(set(sources("**/*")) - elsewhere),
        language="c++",
        library_dirs=library_paths(),
        libraries=["torch_cpu", "c10"],
        extra_link_args=["-fopenmp", f"-Wl,-soname,lib{OPERATOR_LIBRARY}.so"],
    )
    module = CppExtension(
        f"{PACKAGE}._C_{TORCH_TAG}",
        PYTHON_SOURCES,
        libraries=[OPERATOR_LIBRARY],
        runtime_library_dirs=["$ORIGIN"],
    )
    return [library, module]


def add_objects(
    plan: Plan, name: str, files: Sequence[str], flags: Sequence[str] = (), rule: str = "compile"
) -> list[Path]:
    """Adds the objects of one binary to the plan, the slowest first, and returns them."""
    command = [*CXX, *FLAGS, *flags, f"-DTORCH_EXTENSION_NAME={name}", "-c"]
    objects = []
    for unit_name, members in UNITS.items():
        text = "".join(f'#include "{os.path.abspath(f)}"\n' for f in members if f in files)
        if not text:
            continue
        unit = plan.folder / name / f"{unit_name}.cpp"
        unit.parent.mkdir(exist_ok=True)
        if not unit.exists() or unit.read_text() != text:  # ninja goes by dates.
            unit.write_text(text)
        objects.append(plan.add(rule, f"{name}/{unit_name}.o", unit, command))
        files = [file for file in files if file not in members]
    objects += [plan.add(rule, f"{name}/{file}.o", file, command) for file in files]
    if name.endswith(OPERATOR_LIBRARY):
        for capability, extra in INSTRUCTION_SETS.items():
            wide = [*command, *extra, f"-DCPU_CAPABILITY={capability}"]
            wide.append(f"-DCPU_CAPABILITY_{capability}")
            objects += [plan.add(rule, f"{name}/{capability}/{f}.o", f, wide) for f in CPU_KERNELS]
    return objects


def remove_npu_parts(package: Path) -> None:
    for binary in package / aclnn_library.LIBRARY, *package.glob("_npu_*.so"):
        binary.unlink(missing_ok=True)
    for folder in "include", LOGS:
        shutil.rmtree(package / folder, ignore_errors=True)


def write_record(package: Path, failed: list[str]) -> None:
    """torch_ascend_ops/_build.py reads this."""
    # The shell turns a missing git into an empty answer, as for a folder that is no clone.
    describe = "git --git-dir=.git describe --always --dirty --exclude='*' 2>/dev/null"
    commit = subprocess.run(describe, shell=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    record = {
        "commit": commit or "unknown",
        "kernels": aclnn_library.kernel_names(),
        "failed": failed,
    }
    (package / "build.json").write_text(json.dumps(record))


class Build(build_ext):
    """ninja compiles the objects, and setuptools links them."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.force = True  # setuptools would not notice a changed object.
        self.parallel = None  # The module links the library, so the order matters.

    def get_ext_filename(self, name: str) -> str:
        # Programs link the library, so it has no Python tag.
        if name.split(".")[-1].startswith("lib"):
            return name.replace(".", os.sep) + ".so"
        return super().get_ext_filename(name)

    def run(self) -> None:
        plan = Plan(OBJECTS)
        self.add_to(plan)
        plan.run()
        super().run()
        # For an editable install, this is the source folder by now.
        package = Path(self.get_ext_fullpath(self.extensions[0].name)).parent
        remove_npu_parts(package)
        write_record(package, self.add_npu_parts(package))

    def add_to(self, plan: Plan) -> None:
        for ext in self.extensions:
            ext.extra_objects += map(str, add_objects(plan, ext.name.split(".")[-1], ext.sources))

    def add_npu_parts(self, package: Path) -> list[str]:
        """Returns those that failed to build."""
        return []

    def build_extension(self, ext: Extension) -> None:
        linked = copy.copy(ext)
        folder = os.path.dirname(self.get_ext_fullpath(ext.name))
        linked.sources, linked.library_dirs = [], [*ext.library_dirs, folder]
        super().build_extension(linked)
