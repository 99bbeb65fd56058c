"""torchair, each time in a new process. Its GE mode is tested as far as the nodes of the graph."""

from pathlib import Path

import pytest
from support import run_python

pytestmark = pytest.mark.sim


@pytest.mark.parametrize("markers", ["not slow", pytest.param("slow", marks=pytest.mark.slow)])
def test_under_torchair(markers):
    tests = Path(__file__).with_name("under_torchair.py")
    run_python("-m", "pytest", "--require-npu", "-m", markers, tests)


OURS = "import torch_ascend_ops as ops"
THEIRS = ["import torchair", "import torch_npu.dynamo.torchair as torchair"]
NOT_YET = "assert 'torchair.core' not in sys.modules"
COMPILE = "torch.compile(lambda p: ops.ndtri(p), backend={})(torch.rand(3).npu())"
REPORT = "print(*[node.type for node in graph_engine.graphs[0].op])"
REFUSED = "ndtri: cannot run in torchair's GE mode, because "


def program(*lines):
    return "\n".join(["import sys, torch, graph_engine", *lines])


@pytest.mark.slow
@pytest.mark.parametrize("theirs", THEIRS)
@pytest.mark.parametrize("ours_is_first", [True, False])
def test_either_may_be_imported_first(theirs, ours_is_first):
    imports = [OURS, NOT_YET, theirs] if ours_is_first else [theirs, "graph_engine.install()", OURS]
    steps = "graph_engine.install()", COMPILE.format("torchair.get_npu_backend()")
    output = run_python("-c", program(*imports, *steps, REPORT))
    assert "Data torch_ascend_ops__ndtri NetOutput" in output


@pytest.mark.slow
def test_the_backend_may_import_torchair_itself(tmp_path):
    """Without the stand-in for GE, torchair really runs g++, which lacks GE's headers."""
    lines = program(OURS, NOT_YET, COMPILE.format("'npu'"))
    output = run_python("-c", lines, succeeds=False, TMPDIR=str(tmp_path))
    assert f"{REFUSED}torchair's callback" in output
    assert "graph/custom_op.h" in output


def test_without_the_npu_module_the_callback_reaches_the_composed_form():
    call = "torch.compile(lambda x: ops.population_count(x), backend='npu')(torch.arange(3).npu())"
    lines = program("graph_engine.install()", OURS, call, REPORT)
    output = run_python("-c", lines, ASCEND_SIM_NPU_MODULE="", TORCH_ASCEND_OPS_STRICT="1")
    assert "Data torch_ascend_ops__population_count NetOutput" in output
