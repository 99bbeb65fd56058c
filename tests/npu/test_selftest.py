"""The self-test, which must outlive whatever a kernel does."""

import pytest
from support import run_python

from torch_ascend_ops._loader import build

pytestmark = pytest.mark.npu

PASSES = f"Operators: {len(build.kernels)} passed, 0 failed, 0 not run"

# Each worker runs this file's top level too.
SHORTER = """
import torch_ascend_ops._selftest.checks
torch_ascend_ops._selftest.checks.LENGTH //= 10
if __name__ == "__main__":
    from torch_ascend_ops.__main__ import _main
    _main()
"""

FAULTY = """
import functools, os, signal, time, ascend_sim, torch, torch_ascend_ops as ops
from torch_ascend_ops._selftest.checks import Check
from torch_ascend_ops._selftest.runner import selftest

FAULTS = {
    "wrong": lambda p: p.mul_(0.5),
    "refused": lambda p: ascend_sim.set_setting("refuse_work", 1),
    "crashes": lambda p: os.kill(os.getpid(), signal.SIGKILL),
    "hangs": lambda p: time.sleep(600),
}

def checks(name):
    def call(p):
        if name in FAULTS and p.is_npu:
            FAULTS[name](p)
        return ops.ndtri(p)
    yield Check("first", ops.ndtri, [torch.rand(3)], 6)
    yield Check("second", call, [torch.rand(3)], 6)

if __name__ == "__main__":
    names = [*FAULTS, "entr", "right"]
    print(selftest({name: functools.partial(checks, name) for name in names}, seconds=15))
"""


def test_it_passes_on_shorter_inputs(tmp_path):
    (tmp_path / "shorter.py").write_text(SHORTER)
    assert PASSES in run_python(tmp_path / "shorter.py", "--selftest")


@pytest.mark.slow
def test_it_passes():
    assert PASSES in run_python("-m", "torch_ascend_ops", "--selftest")


def test_it_takes_names_and_gives_the_versions():
    output = run_python("-m", "torch_ascend_ops", "--selftest", "unpack_bits", "entr")
    checked = {line.split()[1] for line in output.splitlines() if line.startswith("ok")}
    assert checked == {"unpack_bits", "entr"}
    assert f"built from commit {build.commit}" in output
    assert "\nCANN:             9." in output


@pytest.mark.sim
def test_no_failure_touches_the_verdict_on_another_operator(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    output = run_python(tmp_path / "faulty.py", TORCH_ASCEND_OPS_DISABLE="entr")
    for name in "wrong", "refused", "crashes", "hangs", "right":
        assert f"ok     {name} first" in output
    assert "FAILED wrong second: Tensor-likes are not close" in output
    assert "FAILED refused second: " in output
    assert "FAILED crashes second: its process ended with status -9" in output
    assert "FAILED hangs second: no answer in 15 seconds" in output
    assert "skip   entr: TORCH_ASCEND_OPS_DISABLE turns its NPU kernel off" in output
    assert "ok     right second" in output
    assert "Operators: 1 passed, 4 failed, 1 not run" in output
    assert "export TORCH_ASCEND_OPS_DISABLE=crashes,entr,hangs,refused,wrong\nFalse" in output
