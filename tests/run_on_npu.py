"""Run the `npu` tests: on the NPU if there is one, else on simulated chips.

An Ascend950 tests our kernels, and any other chip the composed forms. Other arguments go to pytest.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from torch_ascend_ops._diagnostics import has_npu, why_no_ascend950

TESTS = Path(__file__).parent
SIMULATOR = [sys.executable, TESTS / "sim/run.py"]
GRAPHS_AND_STREAMS = [TESTS / "npu/test_capture.py", TESTS / "npu/test_streams_and_formats.py"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slow", action="store_true", help="run the slow tests instead")
    options, pytest_arguments = parser.parse_known_args()
    wanted = "npu and slow" if options.slow else "npu and not slow"

    def pytest(markers):
        return [sys.executable, "-m", "pytest", "-rsfE", "-m", markers, *pytest_arguments]

    def composed(markers, operators=TESTS / "ops"):
        command = pytest(f"{markers} and not kernel and not sim")
        return ["env", "COMPOSED_ON=npu", *command, operators, *GRAPHS_AND_STREAMS]

    if has_npu():
        return subprocess.call(composed(wanted) if why_no_ascend950() else pytest(wanted))
    status = subprocess.call([*SIMULATOR, "true"])
    if status == 77:  # It cannot run here, so let the tests say that they skip.
        return subprocess.call(pytest(wanted))
    if status != 0:
        return status

    def on(soc, *command):
        return subprocess.call([*SIMULATOR, "--soc", soc, "--", *command])

    without_module = ["env", "ASCEND_SIM_NPU_MODULE="]
    if options.slow:
        return max(
            on("Ascend950PR_9599", *pytest(wanted)),
            on("Ascend910B1", *composed(wanted, TESTS / "ops/test_composed.py")),
            on("Ascend910B1", *without_module, *composed("npu and not slow")),
            key=abs,
        )
    os.environ["OMP_NUM_THREADS"] = "1"  # Two thread pools would spin against each other.
    in_parallel = ["-n", "2", "--dist", "worksteal"]
    again = [*in_parallel, "--hypothesis-profile=repeat"]
    # Only the results of operators can depend on how the work is shared among cores.
    results = ["-k", "not (derivative or accuracy or vmap or switch or quantile)"]
    # Only add_n has another route without the module, and only an Ascend950 has formats here.
    add_n = composed(wanted, TESTS / "ops/test_add_n.py")
    return max(
        on("Ascend950PR_9599", *pytest(wanted), *in_parallel),
        on("Ascend950PR_950z", *pytest(f"{wanted} and operator and not sim"), *again, *results),
        on("Ascend910B1", *composed(wanted), *again),
        on("Ascend950PR_950z", *without_module, *add_n, *again),
        key=abs,
    )


if __name__ == "__main__":
    sys.exit(main())
