"""Choose what to build. tools/ says how, and the metadata is in pyproject.toml."""

import os
import sys

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from setuptools import setup

# Building needs only torch_npu's files. Loading it would need a driver.
os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
sys.path.insert(0, "tools")

import torch
from build_backend import SUPPORTED_TORCH

if Version(torch.__version__).base_version not in SpecifierSet(SUPPORTED_TORCH):
    # Going on would let pip replace the user's torch.
    sys.exit(f"torch_ascend_ops needs torch{SUPPORTED_TORCH}, but {torch.__version__} is installed")

import aclnn_library
import extensions
import npu_parts


def wants_npu() -> bool:
    choice = os.environ.get("TORCH_ASCEND_OPS_BUILD_NPU", "")
    if choice not in ("", "0", "1"):
        sys.exit(f"TORCH_ASCEND_OPS_BUILD_NPU is {choice!r}, but must be 0, 1 or unset")
    missing = ", ".join(npu_parts.missing_tools())
    if choice == "1" and missing:
        sys.exit(f"TORCH_ASCEND_OPS_BUILD_NPU is 1, but these are missing: {missing}")
    if choice == "0" or missing:
        reason = "TORCH_ASCEND_OPS_BUILD_NPU is 0" if choice else f"these are missing: {missing}"
        print(f"Building for the CPU alone, because {reason}", file=sys.stderr)
        return False
    version, toolkit = aclnn_library.cann_version(), aclnn_library.toolkit()
    print(f"Building the NPU module with CANN {version} in {toolkit}", file=sys.stderr)
    return True


setup(
    install_requires=[f"torch{SUPPORTED_TORCH}"],
    ext_modules=extensions.cpu_extensions(),
    cmdclass={"build_ext": npu_parts.BuildWithNpu if wants_npu() else extensions.Build},
    # A wheel takes all that is in this folder, so builds that differ must not share it.
    options={"build": {"build_base": f"build/{extensions.TORCH_TAG}"}},
)
