"""A header and an entry in the list are enough for a special function of any kind."""

import shutil

import pytest
from support import ROOT, copy_of_source, run_python

ENTRIES = """ENTRY(probe_two, ProbeTwo, TWO, "a", "b") \\
    ENTRY(probe_three, ProbeThree, THREE, "a", "b", "c") \\
    ENTRY(probe_int, ProbeInt, INT_AND_ONE, "n", "input")"""


@pytest.mark.slow
def test_several_arguments_and_an_int_on_the_cpu_and_the_simulator(tmp_path):
    source = copy_of_source(tmp_path)
    shutil.copy(ROOT / "tests/new_functions/probes.h", source / "csrc/special")
    functions = source / "csrc/special/functions.h"
    text = functions.read_text().replace("FUNCTIONS(ENTRY)", f"FUNCTIONS(ENTRY) {ENTRIES}")
    functions.write_text(text.replace("#endif", '#include "special/probes.h"\n#endif'))

    options = {"cwd": source, "PYTHONPATH": f"{source}:{source / 'tests'}"}
    run_python("setup.py", "build_ext", "--inplace", TORCH_ASCEND_OPS_BUILD_NPU="0", **options)
    check = ["tests/new_functions/check.py"]
    assert run_python(*check, "cpu", GLOO_SOCKET_IFNAME="lo", **options).endswith("ok\n")
    simulated = ["tests/sim/run.py", "--", "python", *check, "npu"]
    assert "ok\n" in run_python(*simulated, TORCH_ASCEND_OPS_STRICT="1", **options)
