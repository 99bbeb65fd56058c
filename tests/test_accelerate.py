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


@pytest.mark.npu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_stock_calls_give_our_results(accelerated, dtype):
    p = torch.rand(30, 40, device="npu").to(dtype).t()
    expected = ops.ndtri(p)
    with torch.autocast("npu"):
        assert_identical(torch.special.ndtri(p), expected)
    assert_identical(torch.special.ndtri(p, out=p.new_empty(0)), expected)
    assert_identical(torch.func.vmap(torch.special.ndtri)(p), expected)


@pytest.mark.npu
def test_stock_calls_stay_differentiable(accelerated):
    p = torch.tensor([0.1, 0.6], device="npu", requires_grad=True)
    gradients = [torch.autograd.grad(f(p).sum(), p) for f in (torch.special.ndtri, ops.ndtri)]
    torch.testing.assert_close(*gradients)


@pytest.mark.sim
def test_it_keeps_the_call_on_the_device_until_it_is_undone(sim):
    p = torch.rand(100, device="npu")
    for enabled in False, True, True, False, False:
        ops.accelerate_torch(enabled)
        before = sim.counters().get("host_waits", 0)
        torch.special.ndtri(p)
        assert (sim.counters().get("host_waits", 0) == before) == enabled
