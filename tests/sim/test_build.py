"""How `pip install .` decides on the NPU module, with the simulator standing in for CANN."""

import pytest
from support import copy_of_source, run_python

pytestmark = pytest.mark.sim


@pytest.fixture
def source(tmp_path):
    return copy_of_source(tmp_path)


def extensions(source, succeeds=True, **environment):
    program = """if True:
        import runpy, setuptools
        setuptools.setup = lambda ext_modules, **_: print([module.name for module in ext_modules])
        runpy.run_path("setup.py")
    """
    environment["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"  # torch_npu is slow to import.
    return run_python("-c", program, cwd=source, succeeds=succeeds, **environment)


@pytest.mark.parametrize(
    ("environment", "reason"),
    [
        ({"TORCH_ASCEND_OPS_BUILD_NPU": "0"}, "TORCH_ASCEND_OPS_BUILD_NPU is 0"),
        ({"ASCEND_HOME_PATH": ""}, "these are missing: a CANN toolkit"),
    ],
)
def test_a_build_for_the_cpu_alone_says_why(source, environment, reason):
    output = extensions(source, **environment)
    assert f"Building for the CPU alone, because {reason}" in output
    assert "._npu_" not in output


@pytest.mark.parametrize(
    ("choice", "message"), [("1", "these are missing: a CANN toolkit"), ("yes", "must be 0, 1")]
)
def test_a_demand_that_cannot_be_met_is_an_error(source, choice, message):
    environment = {"TORCH_ASCEND_OPS_BUILD_NPU": choice, "ASCEND_HOME_PATH": ""}
    assert message in extensions(source, succeeds=False, **environment)
