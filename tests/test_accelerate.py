import sys

import pytest
import torch
from support import assert_identical

import torch_ascend_ops as ops


@pytest.fixture
def accelerated():
    ops.accelerate_torch()
    yield
    ops.accelerate_torch(False)


def test_cpu_tensors_are_left_to_torch():
    p = torch.rand(1000)
    before = torch.special.ndtri(p)
    ops.accelerate_torch()
    during = torch.special.ndtri(p)
    ops.accelerate_torch(False)
    assert_identical(during, before)
    assert not torch.equal(before, ops.ndtri(p))


SERVED = ["erfcx", "log_ndtr", "ndtri"]


@pytest.mark.npu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", SERVED)
def test_stock_calls_give_our_results(accelerated, name, dtype):
    stock, p = getattr(torch.special, name), torch.rand(30, 40, device="npu").to(dtype).t()
    expected = getattr(ops, name)(p)
    with torch.autocast("npu"):
        assert_identical(stock(p), expected)
    assert_identical(stock(p, out=p.new_empty(0)), expected)
    assert_identical(torch.func.vmap(stock)(p), expected)


@pytest.mark.npu
@pytest.mark.parametrize("name", SERVED)
def test_stock_calls_stay_differentiable(accelerated, name):
    p = torch.tensor([0.1, 0.6], device="npu", requires_grad=True)
    functions = getattr(torch.special, name), getattr(ops, name)
    torch.testing.assert_close(*(torch.autograd.grad(f(p).sum(), p) for f in functions))


@pytest.mark.npu
def test_no_python_runs_on_the_way(accelerated):
    p, calls = torch.rand(3, device="npu"), []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        torch.special.erfcx(p)
    finally:
        sys.setprofile(None)
    assert calls == []


@pytest.mark.sim
@pytest.mark.parametrize("name", SERVED)
def test_it_keeps_the_call_on_the_device_until_it_is_undone(sim, name):
    p = torch.rand(100, device="npu")
    for enabled in False, True, True, False, False:
        ops.accelerate_torch(enabled)
        before = sim.counters().get("host_waits", 0)
        getattr(torch.special, name)(p)
        assert (sim.counters().get("host_waits", 0) == before) == enabled
