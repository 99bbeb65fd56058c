"""Build and test with the oldest and newest versions that we support, and say what ran.

The CPU tests run at both ends of torch's range. The NPU module is compiled and linked against both
ends of torch_npu's, with the simulator's stand-in toolkit, but is not run. Each release of torch
gets an environment, a copy of the source and logs in build/versions/.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


@dataclass(frozen=True)
class Versions:
    compiler: str
    runs_tests: bool
    torch_npu: tuple[str, ...]


BY_TORCH = {
    # torch_npu's later builds for one torch change its headers too.
    "2.10.0": Versions("g++-11", runs_tests=True, torch_npu=("2.10.0", "2.10.0.post7")),
    "2.14.0": Versions("g++", runs_tests=False, torch_npu=("2.14.0",)),
    "2.16.0": Versions("g++", runs_tests=True, torch_npu=()),
}


class StepError(Exception):
    pass


class Workspace:
    """The folder for one release of torch. Each step returns its outcome, or raises StepError."""

    def __init__(self, torch: str, compiler: str) -> None:
        self.torch, self.compiler = torch, compiler
        self.folder = ROOT / f"build/versions/torch-{torch}"
        self.source, self.venv = self.folder / "source", self.folder / "venv"
        self.python = self.venv / "bin/python"
        self.log = self.folder / "log"
        self.source.mkdir(parents=True, exist_ok=True)
        self.log.write_text("")

    def run(self, *command: str | Path, **variables: str) -> str:
        """Run a command in the copy of the source, and return what it added to the log."""
        environment = os.environ | {
            "PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": "",
            "CXX": self.compiler,
        }
        with self.log.open("a+", errors="replace") as log:
            print("$", *command, file=log, flush=True)
            start = log.tell()
            status = subprocess.call(
                command, cwd=self.source, env=environment | variables, stdout=log, stderr=log
            )
            log.seek(start)
            output = log.read().strip()
        if status != 0:
            raise StepError(output.rpartition("\n")[2] or f"status {status}")
        return output

    def pip(self, *arguments: str | Path, **variables: str) -> None:
        self.run(self.python, "-m", "pip", *arguments, **variables)

    def copy_source(self) -> None:
        """Keeps the files' dates, so that ninja compiles only what has changed."""
        for old in self.source.iterdir():
            if old.name != "build":
                shutil.rmtree(old) if old.is_dir() else old.unlink()
        built = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__")
        shutil.copytree(ROOT, self.source, ignore=built, dirs_exist_ok=True)

    def install_torch(self) -> None:
        """The default build brings several GB of CUDA, so it is the last choice."""
        *cpu_builds, default = [
            [f"torch=={self.torch}+cpu"],
            [f"torch=={self.torch}+cpu", "--index-url", CPU_INDEX, "--retries=1"],
            [f"torch=={self.torch}"],
        ]
        for arguments in cpu_builds:
            try:
                return self.pip("install", *arguments)
            except StepError:
                continue
        return self.pip("install", *default)

    def install(self) -> str:
        if shutil.which(self.compiler) is None:
            raise StepError(f"{self.compiler} is not installed")
        self.copy_source()
        if not self.python.exists():
            self.run(sys.executable, "-m", "venv", self.venv)
        self.pip("install", "pip>=25.1")
        if not any(self.venv.glob("lib/*/site-packages/torch")):
            self.install_torch()
        self.pip("install", "--group=build")
        self.pip("install", "--no-build-isolation", "--editable=.", TORCH_ASCEND_OPS_BUILD_NPU="0")
        program = "import torch, torch_ascend_ops; print(torch.__version__)"
        torch = self.run(self.python, "-c", program).split()[-1]
        return f"built for torch {torch} by g++ {self.run(self.compiler, '-dumpfullversion')}"

    def test(self) -> str:
        self.pip("install", "--group=test")
        options = ["-q", "-rfEs", "-n2", "--dist=worksteal", "-m", "not slow and not npu"]
        output = self.run(self.python, "-m", "pytest", *options, OMP_WAIT_POLICY="passive")
        return output.splitlines()[-1]

    def build_npu_module(self, release: str) -> str:
        packages, built = self.folder / f"torch_npu-{release}", self.folder / "built"
        if not packages.exists():
            self.pip("install", "--no-deps", "--target", packages, f"torch_npu=={release}")
        # One toolkit serves every torch_npu, as on a user's machine: this checkout's simulator's.
        command = [sys.executable, f"{ROOT}/tests/sim/run.py", "--", "printenv", "ASCEND_HOME_PATH"]
        toolkit = self.run(*command, CXX=os.environ.get("CXX", "g++")).splitlines()[-1]
        shutil.rmtree(built, ignore_errors=True)
        self.run(
            *(self.python, "setup.py", "build_ext", "--build-lib", built),
            TORCH_ASCEND_OPS_BUILD_NPU="1",
            ASCEND_HOME_PATH=toolkit,
            PATH=f"{toolkit}/bin{os.pathsep}{os.environ['PATH']}",
            PYTHONPATH=str(packages),
        )
        (module,) = built.glob("*/_npu_*.so")
        (torch,) = self.venv.glob("lib/*/site-packages/torch")
        self.check_symbols(module, [torch / "lib", packages / "torch_npu/lib", f"{toolkit}/lib64"])
        return "compiled and linked, not run"

    def check_symbols(self, module: Path, folders: list[Path | str]) -> None:
        """The linker lets a shared library use symbols that nothing defines."""
        listing = self.run("ldd", "-r", module, LD_LIBRARY_PATH=os.pathsep.join(map(str, folders)))
        ours = [line for line in listing.splitlines() if line.endswith(f"({module})")]
        symbols = [line.removeprefix("undefined symbol: ").split()[0] for line in ours]
        # The interpreter defines Python's.
        if missing := [name for name in symbols if not name.startswith(("Py", "_Py"))]:
            raise StepError(f"nothing defines {', '.join(missing)}")


def check(torch: str) -> bool:
    versions = BY_TORCH[torch]
    space = Workspace(torch, versions.compiler)

    def report(what: str, step: Callable[..., str], *arguments: str) -> bool:
        print(f"torch {torch}, {what}: ", end="", flush=True)
        try:
            print(step(*arguments))
        except StepError as error:
            print(f"FAILED: {error} (see {space.log.relative_to(ROOT)})")
            return False
        return True

    if not report("CPU install", space.install):
        return False
    passed = [
        report(f"NPU module, torch_npu {release}", space.build_npu_module, release)
        for release in versions.torch_npu
    ]
    if versions.runs_tests:
        passed.append(report("CPU tests", space.test))
    return all(passed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("torch", nargs="*", help=f"any of {', '.join(BY_TORCH)} (default: all)")
    releases = parser.parse_args().torch or list(BY_TORCH)
    if unknown := set(releases) - set(BY_TORCH):
        parser.error(f"torch is {unknown.pop()}, but must be one of {', '.join(BY_TORCH)}")
    passed = [check(torch) for torch in releases]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
