"""Compile csrc/ into one extension module. The metadata is in pyproject.toml."""

import os
import platform
import runpy
import sys
from glob import glob

import torch
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from setuptools import Extension, setup

supported_torch = runpy.run_path("tools/build_backend.py")["SUPPORTED_TORCH"]
torch_version = Version(torch.__version__)
if torch_version.base_version not in SpecifierSet(supported_torch):
    # Going on would let pip replace the user's torch.
    sys.exit(f"torch_ascend_ops needs torch{supported_torch}, but {torch_version} is installed")

from torch.utils.cpp_extension import BuildExtension, CppExtension, include_paths  # noqa: E402

# Each cpu_kernel.cpp is compiled once for each of these. The names are at::vec's. The portable
# build comes first, because the linker keeps the first copy of an inline function.
INSTRUCTION_SETS = {"DEFAULT": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS["AVX2"] = ["-mavx2", "-mfma", "-mf16c"]

FLAGS = [
    "-std=c++20",
    "-O3",
    "-g0",
    "-fopenmp",  # Without it at::parallel_for is serial.
    "-ffp-contract=off",  # The compiler must not fuse in one copy of a loop and not in another.
    "-fno-math-errno",  # Lets portable square roots be vectorised; changes no result.
    "-fwrapv",  # Integer sums wrap.
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
    "-Wno-array-bounds",  # g++ 13 misreports the std::vector<bool> in torch's autograd header.
    *(f"-isystem{path}" for path in include_paths()),
]

KERNELS = sorted(glob("csrc/**/cpu_kernel.cpp", recursive=True))
SOURCES = sorted(set(glob("csrc/**/*.cpp", recursive=True)) - set(KERNELS))


class BuildWithKernels(BuildExtension):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.force = True  # setuptools would not notice a changed header or kernel; ninja does.
        # Keep the objects between editable installs, which otherwise start from scratch.
        self.build_temp = f"build/objects-{sys.implementation.cache_tag}-torch{torch_version}"

    def build_extension(self, ext: Extension) -> None:
        for name, flags in INSTRUCTION_SETS.items():
            ext.extra_objects += self.compiler.compile(
                KERNELS,
                output_dir=os.path.join(self.build_temp, name),
                include_dirs=ext.include_dirs,
                macros=[("CPU_CAPABILITY", name), (f"CPU_CAPABILITY_{name}", None)],
                extra_postargs=ext.extra_compile_args + flags,
            )
        super().build_extension(ext)


torch_tag = f"torch{torch_version.major}_{torch_version.minor}"

setup(
    install_requires=[f"torch{supported_torch}"],
    ext_modules=[
        CppExtension(
            # The name tells the loader which torch this fits, before any symbol is resolved.
            f"torch_ascend_ops._C_{torch_tag}",
            SOURCES,
            include_dirs=[os.path.abspath("csrc")],
            extra_compile_args=list(FLAGS),
            extra_link_args=["-fopenmp"],
        )
    ],
    cmdclass={"build_ext": BuildWithKernels},
    options={"build": {"build_base": f"build/{torch_tag}"}},
)
