"""What is compiled from csrc/, and how. Paths are relative to the project's root."""

import copy
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from glob import glob
from importlib.util import find_spec
from pathlib import Path

import torch
from setuptools import Extension
from setuptools.command.build_ext import build_ext
from torch.utils.cpp_extension import CppExtension, include_paths, library_paths

# A module's name tells the loader which torch it fits, before any symbol is resolved.
TORCH_TAG = "torch" + "_".join(torch.__version__.split(".")[:2])
PACKAGE = "torch_ascend_ops"
ACLNN_LIBRARY = f"{PACKAGE}.lib{PACKAGE}"
OPERATOR_LIBRARY = f"{PACKAGE}_{TORCH_TAG}"  # As the linker is told it.
NPU_ARCH = "--npu-arch=dav-3510"
VERSION_FILE = "share/info/runtime/version.info"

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

USER_FLAGS = os.environ.get("CPPFLAGS", "").split()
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
BISHENG_FAILED = (
    "bisheng could not build the NPU kernels. "
    "To install for the CPU alone, set TORCH_ASCEND_OPS_BUILD_NPU=0."
)
NINJA_RULE = """
rule compile
  command = $compiler -MD -MT $out -MF $out.d -c $in -o $out $on_failure
  depfile = $out.d
  deps = gcc
"""


def sources(*patterns: str) -> list[str]:
    return sorted(
        path for pattern in patterns for path in glob(f"csrc/{pattern}.cpp", recursive=True)
    )


CPU_KERNELS = sources("**/kernel")
ACLNN_SOURCES = sources("**/aclnn*")
HOST_SOURCES = sources("ascend/aclnn")  # The rest of the aclnn library has kernels.
NPU_SOURCES = sources("npu/*", "**/npu")
PYTHON_SOURCES = sources("python/*")

# Most of these files' time goes on torch's headers, so each group is compiled as one unit.
UNITS = {
    "operators": sources("ops/*/op", "ops/*/public", "ops/*/unsized", "ops/*/npu"),
    "special": sources(
        "special/op", "special/checks", "special/derivatives", "special/npu", "samplers/npu"
    ),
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
        extra_compile_args=list(FLAGS),
        library_dirs=library_paths(),
        libraries=["torch_cpu", "c10"],
        extra_link_args=["-fopenmp", f"-Wl,-soname,lib{OPERATOR_LIBRARY}.so"],
    )
    module = CppExtension(
        f"{PACKAGE}._C_{TORCH_TAG}",
        PYTHON_SOURCES,
        extra_compile_args=list(FLAGS),
        libraries=[OPERATOR_LIBRARY],
        runtime_library_dirs=["$ORIGIN"],
    )
    return [library, module]


def cann_version(toolkit: str) -> str:
    """The version of a toolkit's runtime, from the file that the runtime itself reads, or ""."""
    path = Path(toolkit, VERSION_FILE)
    found = path.is_file() and re.search(r"^Version=(\d+\.\d+\S*)", path.read_text(), re.MULTILINE)
    return found[1] if found else ""


def missing_for_npu() -> list[str]:
    toolkit = os.environ.get("ASCEND_HOME_PATH")
    found = {
        "a CANN toolkit (ASCEND_HOME_PATH)": toolkit,
        "bisheng on PATH": shutil.which("bisheng"),
        "torch_npu": find_spec("torch_npu"),
    }
    if toolkit:
        version = cann_version(toolkit)
        what = f"CANN {version}" if version else f"no version in {VERSION_FILE}"
        release = [int(number) for number in re.findall(r"\d+", version)]
        found[f"CANN 9.1 or later ({toolkit} has {what})"] = release >= [9, 1]
    return [name for name, present in found.items() if not present]


def npu_extensions() -> list[Extension]:
    """The torch-free aclnn library, which bisheng compiles, and the module that calls it."""
    toolkit = Path(os.environ["ASCEND_HOME_PATH"])
    torch_npu = Path(find_spec("torch_npu").origin).parent
    headers = [toolkit / "include", torch_npu / "include"]
    headers.insert(1, torch_npu / "include/third_party/acl/inc")  # Where 2.10.0 has CANN's.
    library = Extension(
        ACLNN_LIBRARY,
        ACLNN_SOURCES,
        extra_compile_args=[
            *("-std=c++17", "-O2", "-fPIC", "-ffp-contract=off"),
            *("-Icsrc", f"-I{toolkit / 'include'}", f"-I{toolkit / 'asc/include'}"),
            *USER_FLAGS,
        ],
        extra_link_args=[
            *(NPU_ARCH, "-fPIC", f"-L{toolkit / 'lib64'}"),
            *("-lnnopbase", "-lascendcl", "-lstdc++", "-lm"),
        ],
    )
    module = CppExtension(
        f"{PACKAGE}._npu_{TORCH_TAG}",
        NPU_SOURCES,
        # The wheel's acl headers come first: torch_npu's own headers are written against them.
        extra_compile_args=[*FLAGS, *(f"-isystem{path}" for path in reversed(headers))],
        library_dirs=[str(toolkit / "lib64"), str(torch_npu / "lib")],
        libraries=[PACKAGE, OPERATOR_LIBRARY, "torch_npu", "nnopbase", "ascendcl", "dl"],
        runtime_library_dirs=["$ORIGIN"],
    )
    return [library, module]


Compilation = tuple[Path, Path | str, list[str]]  # An object, its source and its flags.


def ninja_path(path: str | Path) -> str:
    return re.sub(r"[$ :]", r"$\g<0>", str(path))


class Build(build_ext):
    """One run of ninja compiles every object, so that no core waits. Linking follows."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.force = True  # setuptools would not notice a changed object.
        self.parallel = None  # The modules link the libraries, so the order matters.
        # Keep the objects between editable installs, which otherwise start from scratch.
        self.objects = Path(
            f"build/objects-{sys.implementation.cache_tag}-torch{torch.__version__}"
        )

    def get_ext_filename(self, name: str) -> str:
        # Programs link the libraries, so those have no Python tag.
        if name.split(".")[-1].startswith("lib"):
            return name.replace(".", os.sep) + ".so"
        return super().get_ext_filename(name)

    def build_extensions(self) -> None:
        self.objects.mkdir(parents=True, exist_ok=True)
        plan = f"builddir = {ninja_path(self.objects)}\n{NINJA_RULE}"
        for ext in self.extensions:
            is_aclnn = ext.name == ACLNN_LIBRARY
            compiler = ["bisheng"] if is_aclnn else shlex.split(os.environ.get("CXX", "c++"))
            compilations = self._aclnn_compilations if is_aclnn else self._compilations
            for built, source, flags in compilations(ext):
                # A new compiler makes its objects stale.
                inputs = f"{ninja_path(source)} | {ninja_path(shutil.which(compiler[0]) or '')}"
                plan += f"build {ninja_path(built)}: compile {inputs}\n"
                plan += f"  compiler = {shlex.join([*compiler, *flags]).replace('$', '$$')}\n"
                if is_aclnn:
                    plan += f"  on_failure = || {{ echo {shlex.quote(BISHENG_FAILED)}; false; }}\n"
                ext.extra_objects.append(str(built))
        file = self.objects / "build.ninja"
        file.write_text(plan)
        jobs = os.environ.get("MAX_JOBS") or str(len(os.sched_getaffinity(0)))
        ninja = shutil.which("ninja", path=sysconfig.get_path("scripts")) or "ninja"
        self.spawn([ninja, "-f", str(file), "-j", jobs])
        super().build_extensions()

    def build_extension(self, ext: Extension) -> None:
        output = Path(self.get_ext_fullpath(ext.name))
        if ext.name == ACLNN_LIBRARY:
            return self._link_aclnn_library(ext, output)
        linked = copy.copy(ext)
        linked.sources, linked.library_dirs = [], [*ext.library_dirs, str(output.parent)]
        return super().build_extension(linked)

    def _compilations(self, ext: Extension) -> Iterator[Compilation]:
        """The slowest come first."""
        name = ext.name.split(".")[-1]
        folder, files = self.objects / name, ext.sources
        flags = [*ext.extra_compile_args, f"-DTORCH_EXTENSION_NAME={name}"]
        for unit_name, members in UNITS.items():
            text = "".join(f'#include "{os.path.abspath(f)}"\n' for f in members if f in files)
            if not text:
                continue
            unit = folder / f"{unit_name}.cpp"
            folder.mkdir(exist_ok=True)
            if not unit.exists() or unit.read_text() != text:  # ninja goes by dates.
                unit.write_text(text)
            yield unit.with_suffix(".o"), unit, flags
            files = [file for file in files if file not in members]
        for file in files:
            yield folder / f"{file}.o", file, flags
        if name.endswith(OPERATOR_LIBRARY):
            for capability, extra in INSTRUCTION_SETS.items():
                macros = [f"-DCPU_CAPABILITY={capability}", f"-DCPU_CAPABILITY_{capability}"]
                for file in CPU_KERNELS:
                    yield folder / capability / f"{file}.o", file, [*flags, *extra, *macros]

    def _aclnn_compilations(self, ext: Extension) -> Iterator[Compilation]:
        for source in ext.sources:
            language = [] if source in HOST_SOURCES else ["-x", "asc", NPU_ARCH]
            yield (
                self.objects / "aclnn" / f"{source}.o",
                source,
                [*language, *ext.extra_compile_args],
            )

    def _link_aclnn_library(self, ext: Extension, output: Path) -> None:
        headers = output.parent / "include" / PACKAGE
        shutil.rmtree(headers, ignore_errors=True)
        shutil.copytree("csrc/include", headers)
        command = ["bisheng", "-shared", *ext.extra_objects, "-o", output, *ext.extra_link_args]
        if subprocess.run(command).returncode != 0:
            sys.exit(BISHENG_FAILED)
