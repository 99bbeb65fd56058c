"""A build in which the compiler fails on some parts loses only those."""

import os
import re
import shutil
import sys

import extensions
import pytest
from support import ROOT, copy_of_source, run

from torch_ascend_ops._loader import build

pytestmark = pytest.mark.sim

# Fails if its output matches $FAILS. To save minutes, it copies the objects of the checkout's own
# build where there are any. The line on stack use has the form that the vendor documents.
COMPILER = """#!/usr/bin/env bash
output=$(sed -E 's/.* -o ([^ ]+).*/\\1/' <<< "$*")
if [[ -n $FAILS && $output =~ $FAILS ]]; then echo "error: planted in $output"; exit 1; fi
if [[ $* = *--cce-res-usage* ]]; then
  size=0; [[ $output = *betainc* ]] && size=32
  echo "[BISHENG] Function properties for f_simt_entry: Stack size: $size bytes," \\
    "Used register number: 9"
fi
built={objects}/${{output#build/*/}}
if [[ $* = *" -MD "* && -f $built ]]; then exec cp "$built" "$output"; fi
exec {real} "$@"
"""

CALLS = """if True:
    import ctypes, warnings, ascend_sim, torch, torch_ascend_ops as ops
    warnings.simplefilter("always")
    ops.accelerate_torch()
    p = torch.tensor([0.25, 0.5])
    for op in ops.gammaln, torch.lgamma, torch.poisson, ops.digamma, torch.digamma:
        before = ascend_sim.counters()["launches"]
        result = op(p.npu()).cpu()
        assert op is torch.poisson or result.allclose(op(p))
        print("launched", ascend_sim.counters()["launches"] - before)
    library = ctypes.CDLL("torch_ascend_ops/libtorch_ascend_ops.so")
    for name in "Gammaln", "GammalnBackward", "Digamma":
        print("status", getattr(library, f"aclnn{name}CustomGetWorkspaceSize")(*[None] * 5))
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    for name in "bisheng", "c++":
        text = COMPILER.format(objects=ROOT / extensions.OBJECTS, real=shutil.which(name))
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return copy_of_source(folder)


def run_in(source, *command, **options):
    path = os.pathsep.join([str(source.parent), os.environ["PATH"]])
    return run(*command, cwd=source, PATH=path, CXX="c++", ASCEND_SIM_NPU_MODULE="", **options)


def build_in(source, fails, **options):
    shutil.rmtree(source / "build", ignore_errors=True)
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    return run_in(source, *command, FAILS=fails, **options)


def test_only_the_kernels_that_fail_are_left_out(source):
    build_in(source, "kernels/(gammaln|sample_poisson).o")
    logs = source / "torch_ascend_ops/build_logs"
    assert {log.stem for log in logs.iterdir()} == {*build.kernels, "npu_module"}
    assert "planted" in (logs / "gammaln.log").read_text()

    output = run_in(source, sys.executable, "-c", CALLS)
    assert re.findall(r"launched (\d+)", output) == ["0", "0", "0", "1", "1"]
    assert re.findall(r"status (\d+)", output) == ["561003", "561003", "161001"]
    reason = f"gammaln: its NPU kernel failed to compile (see {logs}/gammaln.log)"
    assert output.count(reason) == 1
    report = run_in(source, sys.executable, "-m", "torch_ascend_ops")
    assert f"failed to build:  gammaln, sample_poisson (see {logs}/<name>.log)" in report


@pytest.mark.parametrize(
    "fails",
    [
        "libtorch_ascend_ops.so",
        "_npu_.*/shared.o",
        pytest.param("/aclnn.o", marks=pytest.mark.slow),
        pytest.param("_npu_.*so$", marks=pytest.mark.slow),
    ],
)
def test_if_a_shared_part_fails_the_install_is_for_the_cpu(source, fails):
    build_in(source, fails)
    package = source / "torch_ascend_ops"
    assert not [*package.glob("_npu_*"), *package.glob("libtorch_ascend_ops.so")]
    log = package / "build_logs/npu_module.log"
    assert "planted" in log.read_text()
    program = """if True:
        import torch, torch_ascend_ops as ops
        print(ops.ndtri(torch.tensor([0.5]).npu()).tolist(), ops._loader.npu_problem)
    """
    output = run_in(source, sys.executable, "-c", program)
    assert f"[0.0] the NPU module failed to build (see {log})" in output


def test_a_demand_for_the_npu_is_fatal_and_lists_every_failure(source):
    options = {"TORCH_ASCEND_OPS_BUILD_NPU": "1", "succeeds": False}
    output = build_in(source, "kernels/(add_n|ndtri).o", **options)
    assert "These NPU parts failed to build: add_n, ndtri. Unset" in output
    assert output.count("error: planted") == 2


@pytest.mark.parametrize("fails", ["", "kernels/ndtr.o"])
def test_make_kernels_prints_a_line_for_each_without_torch(source, fails):
    shutil.rmtree(source / "build", ignore_errors=True)
    (source / "build/ninja").mkdir(parents=True)  # There is one on the path already.
    python = f"PYTHON={sys.executable} -S -E"  # No installed package can be imported.
    output = run_in(source, "make", "kernels", python, FAILS=fails, succeeds=not fails)
    lines = dict(re.findall(r"^(\w+) +((?:ok|FAILED).*)", output, re.MULTILINE))
    assert list(lines) == [*build.kernels, "link"]
    assert lines["link"] == "ok"
    assert lines["add_n"] == "ok      stack: 0 bytes in vector code"
    assert lines["betainc"] == "ok      stack: 32 bytes in vector code (SPILLS)"
    assert lines["ndtr"].startswith("FAILED  error: planted" if fails else "ok")
