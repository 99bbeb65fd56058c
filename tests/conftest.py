import importlib
import os
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import torch
from hypothesis import HealthCheck, settings
from support import COMPOSED_ON, SIMULATED, stock_calls

import torch_ascend_ops as ops
from torch_ascend_ops._diagnostics import has_npu, report, why_no_ascend950

if COMPOSED_ON:
    os.environ["TORCH_ASCEND_OPS_STRICT"] = "1"
else:
    collect_ignore = ["ops/test_composed.py"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
# For the runs on further instruction sets and chips.
settings.register_profile("repeat", settings.get_profile("seeded"), max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--require-npu", action="store_true", help="fail npu tests that would skip")


def pytest_report_header():
    return report()


def pytest_itemcollected(item):
    if item.get_closest_marker("sim"):
        item.add_marker("npu")
    repeats = hasattr(getattr(item, "function", None), "float64_repeats_the_cpu")
    if (
        repeats
        and item.get_closest_marker("npu")
        and item.callspec.params["dtype"] is torch.float64
    ):
        item.add_marker("slow")


def pytest_runtest_setup(item):
    reason = "" if COMPOSED_ON and has_npu() else why_no_ascend950()
    if item.get_closest_marker("npu") and reason:
        give_up = pytest.fail if item.config.getoption("--require-npu") else pytest.skip
        give_up(f"needs an Ascend950 or tests/sim/run.py: {reason}")
    if item.get_closest_marker("sim") and not SIMULATED:
        pytest.skip("needs the simulator, but the device is real")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A device test must launch one of our kernels, or it could pass on the CPU fallback alone.

    Those marked `sim` test the simulator, or read its counters themselves.
    """
    if not SIMULATED or not item.get_closest_marker("npu") or item.get_closest_marker("sim"):
        return (yield)
    if COMPOSED_ON:
        with stock_calls.checked(importlib.import_module("ascend_sim")) as spent:
            result = yield
        assert not spent["launches"], "A kernel ran, in a run that is for the composed forms."
        assert spent["npu_calls"] or item.get_closest_marker("no_launch"), "Nothing ran on the NPU."
        return result
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        made_by_a_child = Path(folder, "launched")
        patch.setenv("ASCEND_SIM_LAUNCH_FILE", str(made_by_a_child))
        before = launches()
        result = yield
        launched = launches() > before or made_by_a_child.exists()
    if any(applies(mark, item) for mark in item.iter_markers("no_launch")):
        assert not launched, "A kernel ran on the device, but the test is marked no_launch."
    else:
        assert launched, "No kernel ran on the device. If that is meant, mark the test no_launch."
    return result


def applies(mark, item):
    """`no_launch(reason, dtype=[a, b])` marks only the cases whose `dtype` is a or b."""
    return all(item.callspec.params[name] in values for name, values in mark.kwargs.items())


def launches():
    torch.npu.synchronize()
    return importlib.import_module("ascend_sim").counters()["launches"]


DEVICES = ["cuda"] if COMPOSED_ON == "cuda" else ["cpu", pytest.param("npu", marks=pytest.mark.npu)]


@pytest.fixture(params=DEVICES)
def device(request):
    """Each device that has kernels of its own. Every test of an operator's results takes it."""
    return torch.device(request.param)


@pytest.fixture
def accelerated():
    ops.accelerate_torch()
    yield
    ops.accelerate_torch(False)


@pytest.fixture
def sim():
    """The simulator's counters and settings."""
    return importlib.import_module("ascend_sim")


@pytest.fixture
def measure(sim):
    """Calls a function, and returns its result and what it added to the simulator's counters."""

    def call(function, *arguments, **options):
        torch.npu.synchronize()
        before = Counter(sim.counters())
        result = function(*arguments, **options)
        torch.npu.synchronize()
        after = Counter(sim.counters())
        assert after["live_descriptors"] == 0
        return result, after - before - Counter(host_waits=1)

    return call


@pytest.fixture(autouse=True)
def _isolate(request):
    torch.manual_seed(0)
    yield
    if request.node.get_closest_marker("npu"):
        torch.npu.synchronize()  # A fault in queued work belongs to this test, not to the next.
