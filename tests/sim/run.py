"""Runs a command with `torch.npu` available, on the real torch_npu and a simulated device.

Exits with the command's status, or with 77 where the simulator cannot run.
"""

import argparse
import ctypes
import fcntl
import os
import sys
from pathlib import Path

import npu_module
import packages
from libraries import SIM, build_toolkit

PR_SET_TIMERSLACK = 29
UNAVAILABLE = 77

# Architecture, vector cores, and bytes of UB.
CHIPS = {
    "Ascend950PR_9599": (3510, 72, 253952),
    "Ascend950PR_950z": (3510, 8, 253952),
    "Ascend350_355e": (3510, 32, 253952),
    "Ascend910B1": (2201, 48, 196352),
    "Ascend910_9391": (2201, 48, 196352),
    "Ascend310P3": (2002, 8, 262144),
}


def prepend(environment: dict[str, str], variable: str, *folders: Path) -> None:
    entries = [*map(str, folders), *environment.get(variable, "").split(os.pathsep)]
    environment[variable] = os.pathsep.join(dict.fromkeys(filter(None, entries)))


def prepare(soc: str) -> dict[str, str]:
    """Builds whatever is out of date, and returns the environment to run commands in."""
    key = f"{sys.implementation.cache_tag}-torch-{packages.torch_version()}"
    cache = SIM.parents[1] / "build" / "sim" / key
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        import_folders = packages.install(cache / "packages")
        toolkit = build_toolkit(cache, torch_npu=import_folders[0] / "torch_npu")

        environment = os.environ | {
            "ASCEND_HOME_PATH": str(toolkit),
            "ASCEND_OPP_PATH": str(toolkit / "opp"),
            "ASCEND_SIM_CHIP": " ".join(map(str, (soc, *CHIPS[soc]))),
        }
        prepend(environment, "PATH", toolkit / "bin", Path(sys.executable).parent)
        prepend(environment, "LD_LIBRARY_PATH", toolkit / "lib64")
        prepend(environment, "PYTHONPATH", SIM / "site", *import_folders)
        environment["ASCEND_SIM_NPU_MODULE"] = str(npu_module.build(cache, environment))
    return environment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soc", choices=CHIPS, default="Ascend950PR_9599")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    try:
        environment = prepare(arguments.soc)
    except packages.UnavailableError as reason:
        print(f"The simulator cannot run here: {reason}", file=sys.stderr)
        sys.exit(UNAVAILABLE)
    # An idle thread of torch_npu's naps for a microsecond at a time, which takes a fifth of a core.
    # This lets the kernel stretch such naps to 2 ms.
    ctypes.CDLL(None).prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(2_000_000))
    try:
        os.execvpe(arguments.command[0], arguments.command, environment)
    except OSError as error:
        sys.exit(f"Cannot run {arguments.command[0]}: {error.strerror}")


if __name__ == "__main__":
    main()
