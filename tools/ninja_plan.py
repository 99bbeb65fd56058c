"""A list of compilations. One run of ninja does them all, so that no core waits."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

CXX = shlex.split(os.environ.get("CXX", "c++"))
USER_FLAGS = os.environ.get("CPPFLAGS", "").split()

# `attempt` succeeds even if the compiler fails, and then leaves no object. `generate` keeps the
# date of a source that has not changed.
RULES = """
rule compile
  command = $words -MD -MT $out -MF $out.d $in -o $out
  description = Compiling $in
  depfile = $out.d
  deps = gcc
rule attempt
  command = $words -MD -MT $out -MF $out.d $in -o $out > $out.log 2>&1 $
    || { echo "The compiler's exit status was $$?" >> $out.log; cat $out.log; rm -f $out; }
  description = Compiling $in
  depfile = $out.d
  deps = gcc
rule generate
  command = $in $words > $out.new && { cmp -s $out.new $out || cp $out.new $out; }
  description = Generating $out
  restat = 1
"""


def log_of(output: Path) -> str:
    """What the compiler printed in an `attempt`."""
    return Path(f"{output}.log").read_text(errors="replace")


def _escaped(path: str | Path) -> str:
    return re.sub(r"[$ :]", r"$\g<0>", str(path))


class Plan:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._text = f"builddir = {_escaped(folder)}\n{RULES}"

    def add(self, rule: str, output: str, source: str | Path, command: list[str]) -> Path:
        """`output` is relative to the plan's folder. Returns its path."""
        # A new compiler makes its objects stale.
        compiler = "" if rule == "generate" else shutil.which(command[0]) or ""
        built = self.folder / output
        self._text += f"build {_escaped(built)}: {rule} {_escaped(source)} | {_escaped(compiler)}\n"
        self._text += f"  words = {shlex.join(command).replace('$', '$$')}\n"
        return built

    def run(self, *options: str) -> None:
        file = self.folder / "build.ninja"
        file.write_text(self._text)
        jobs = os.environ.get("MAX_JOBS") or str(len(os.sched_getaffinity(0)))
        ninja = shutil.which("ninja", path=sysconfig.get_path("scripts")) or "ninja"
        if subprocess.run([ninja, "-f", file, "-j", jobs, *options]).returncode != 0:
            sys.exit("The build failed. The compiler's messages are above.")
