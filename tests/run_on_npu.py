"""Run the `npu` tests: on an Ascend950 if there is one, else on a large and a small simulated one.

Other arguments go to pytest.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

from torch_ascend_ops._diagnostics import ascend950_obstacle

SIMULATOR = [sys.executable, Path(__file__).parent / "sim/run.py"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slow", action="store_true", help="run the slow tests instead")
    options, pytest_arguments = parser.parse_known_args()
    wanted = "npu and slow" if options.slow else "npu and not slow"

    def pytest(markers):
        return [sys.executable, "-m", "pytest", "-rsfE", "-m", markers, *pytest_arguments]

    if not ascend950_obstacle():
        return subprocess.call(pytest(wanted))
    status = subprocess.call([*SIMULATOR, "true"])
    if status == 77:  # It cannot run here, so let the tests say that they skip.
        return subprocess.call(pytest(wanted))
    if status != 0:
        return status

    large = [*SIMULATOR, "--soc", "Ascend950PR_9599", "--", *pytest(wanted)]
    if options.slow:
        return subprocess.call(large)
    # The tests of the simulator itself need run only once.
    small = [*SIMULATOR, "--soc", "Ascend950PR_950z", "--", *pytest(f"{wanted} and not sim")]
    os.environ["OMP_NUM_THREADS"] = "1"  # Two thread pools would spin against each other.
    with TemporaryFile("w+") as log:
        with subprocess.Popen(small, stdout=log, stderr=log) as background:
            status = subprocess.call(large)
        log.seek(0)
        print(log.read())
    return status or background.returncode


if __name__ == "__main__":
    sys.exit(main())
