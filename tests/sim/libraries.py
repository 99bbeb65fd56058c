"""Builds the stand-in CANN toolkit: its folders, headers and libraries."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from packages import torch_folder

SIM = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Library:
    name: str
    sources: str | None = None  # A pattern below tests/sim. Without one the library is empty.
    links: tuple[str, ...] = ()  # Other libraries of this table.
    flags: tuple[str, ...] = ()
    uses_torch: bool = False


LIBRARIES = [
    Library("ascendcl", "runtime/*.cpp"),
    Library("nnopbase", "runtime/nnopbase/*.cpp", links=("ascendcl",)),
    Library("opapi", "runtime/opapi/*.cpp", links=("nnopbase", "ascendcl")),
    # Some of torch's classes have another layout without NDEBUG.
    Library("sim_stock", "stock/*.cpp", links=("ascendcl",), flags=("-DNDEBUG",), uses_torch=True),
    Library(
        "sim_core",
        "core/*.cpp",
        links=("ascendcl",),
        flags=(
            *("-O3", "-flto", "-march=native", "-fvisibility=hidden", f"-I{SIM / 'core/include'}"),
            "-ffp-contract=off",  # Each lane's arithmetic must round exactly as it is written.
            *["-mtls-dialect=gnu2"] * (platform.machine() == "x86_64"),  # Quicker thread_local.
        ),
    ),
    Library("acl_op_compiler", links=("ascendcl",)),
    Library("acl_tdt_channel"),
    Library("ascend_protobuf"),
    Library("fmk_parser"),
    Library("ge_runner"),
    Library("graph"),
]

# torch_npu loads this library too. It holds every function that torch_npu and its torchair need in
# order to load and that libascendcl lacks.
UNIMPLEMENTED = "hccl"

COMPILER = os.environ.get("CXX", "g++")
FLAGS = ["-std=c++20", "-O1", "-fPIC", "-Wall", "-Wextra", *os.getenv("CPPFLAGS", "").split()]

RULES = f"""
rule compile
  command = {COMPILER} $flags -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = {COMPILER} -shared $in -o $out -Ltoolkit/lib64 -Wl,-rpath,'$$ORIGIN' $flags
"""


def build_toolkit(cache: Path, torch_npu: Path) -> Path:
    toolkit = cache / "toolkit"
    _lay_out(toolkit, torch_npu)
    plan = RULES + "".join(_plan(library, toolkit, torch_npu) for library in LIBRARIES)
    (cache / "build.ninja").write_text(plan)
    _run([_ninja(), "--quiet"], cwd=cache)
    _build_unimplemented(toolkit / "lib64", torch_npu)
    return toolkit


def _lay_out(toolkit: Path, torch_npu: Path) -> None:
    # torch_npu refuses to load unless the last three exist.
    for folder in ("bin", "include", "lib64", "share", "compiler", "opp", "runtime"):
        (toolkit / folder).mkdir(parents=True, exist_ok=True)
    acl_headers = torch_npu / "include/third_party/acl/inc/acl"
    links = {toolkit / path.relative_to(SIM / "toolkit"): path for path in SIM.glob("toolkit/*/*")}
    for link, target in (links | {toolkit / "include/acl": acl_headers}).items():
        if link.resolve() != target.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(target)


def _plan(library: Library, toolkit: Path, torch_npu: Path) -> str:
    """The ninja statements for one library."""
    flags = [*FLAGS, f"-I{SIM / 'runtime'}", f"-isystem{toolkit / 'include'}", *library.flags]
    link_flags = [
        "-pthread",
        "-flto=auto",
        "-Wl,--no-as-needed",
        *(f"-l{name}" for name in library.links),
    ]
    if library.uses_torch:
        for package in (torch_folder(), torch_npu):
            flags.append(f"-isystem{package / 'include'}")
            link_flags += [f"-L{package / 'lib'}", f"-Wl,-rpath,{package / 'lib'}"]
        link_flags += ["-lc10", "-ltorch_cpu", "-ltorch_npu"]

    plan, objects = "", []
    for source in sorted(SIM.glob(library.sources)) if library.sources else []:
        objects.append(f"objects/{source.relative_to(SIM)}.o")
        escaped = re.sub(r"[$ :]", r"$\g<0>", str(source))
        plan += f"build {objects[-1]}: compile {escaped}\n  flags = {shlex.join(flags)}\n"
    needed = " ".join(f"toolkit/lib64/lib{name}.so" for name in library.links)
    plan += f"build toolkit/lib64/lib{library.name}.so: link {' '.join(objects)} || {needed}\n"
    return f"{plan}  flags = {shlex.join(link_flags)} -lc\n"


def _build_unimplemented(lib64: Path, torch_npu: Path) -> None:
    library, runtime = lib64 / f"lib{UNIMPLEMENTED}.so", lib64 / "libascendcl.so"
    if library.exists() and library.stat().st_mtime > runtime.stat().st_mtime:
        return
    patterns = "*.so", "lib/*.so", "dynamo/torchair/core/*.so"
    users = [path for pattern in patterns for path in torch_npu.glob(pattern)]
    needed = _cann_symbols("--undefined-only", *users)
    source = "#include <stdexcept>\n" + "".join(
        f'extern "C" void {name}() {{ throw std::logic_error("{name} is not simulated"); }}\n'
        for name in sorted(needed - _cann_symbols("--defined-only", runtime))
    )
    link_flags = [f"-L{lib64}", "-Wl,--no-as-needed", "-lascendcl"]
    _run([COMPILER, *FLAGS, "-shared", "-xc++", "-", "-o", library, *link_flags], input=source)


def _cann_symbols(kind: str, *libraries: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "--dynamic", kind, *libraries], text=True)
    # The last two are C++ functions in namespace ge, and the bounds-checked C functions.
    names = r"(?:acl|rt[A-Z]|Hccl|Msprof)\w+|_ZNK?2ge\w+|[a-z]+_s"
    return set(re.findall(rf" ({names})$", listing, re.MULTILINE))


def _ninja() -> str:
    beside_python = Path(sys.executable).with_name("ninja")
    return shutil.which(beside_python) or shutil.which("ninja") or sys.exit("ninja is missing")


def _run(command: list, **options) -> None:
    # Standard output belongs to the command that is about to be simulated.
    if subprocess.run(command, stdout=sys.stderr, text=True, **options).returncode != 0:
        sys.exit("Could not build the simulator")
