"""Kernels use no more cores than their stream, thread or device allows."""

import ctypes

import pytest
import torch
from support import assert_identical
from support.calls import BY_NAME

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SPECIAL

pytestmark = pytest.mark.sim

LIMIT = 3
CALLS = BY_NAME | {
    # These are slow to simulate, and share even a few elements among many cores.
    name: lambda ids, p, name=name: BY_NAME[name](ids[: 1 << 15], p[: 1 << 15])
    for name in SPECIAL
}
CALLS |= {
    "hamming_topk": lambda ids, p: ops.hamming_topk(ids[:64, None], ids[:2048, None], 2)[0],
    "token_logprobs": lambda ids, p: torch.stack(ops.token_logprobs(p.view(32, -1), ids[:32])),
}


@pytest.fixture
def inputs():
    return torch.randint(4, (1 << 18,)), torch.rand(1 << 18).mul(8).floor().add(0.5) / 8


@pytest.fixture
def stream():
    stream = torch.npu.Stream()
    torch.npu.set_stream_limit(stream, vector_num=LIMIT)
    yield stream
    torch.npu.reset_stream_limit(stream)


@pytest.fixture
def blocks_per_launch(sim):
    """Runs a call, and returns the mean number of blocks of its launches."""

    def measure(call, *inputs):
        device = inputs[0].device
        torch.npu.synchronize(device)
        before = sim.counters()
        call(*inputs)
        torch.npu.synchronize(device)
        after = sim.counters()
        return (after["blocks"] - before["blocks"]) / (after["launches"] - before["launches"])

    return measure


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_stream_limit_holds_on_that_stream_alone(call, inputs, stream, blocks_per_launch):
    inputs = [tensor.npu() for tensor in inputs]
    expected = call(*inputs).cpu()
    with torch.npu.stream(stream):
        assert blocks_per_launch(call, *inputs) <= LIMIT
        assert_identical(call(*inputs), expected)
    assert blocks_per_launch(call, *inputs) > LIMIT


def test_a_device_limit_holds_for_tensors_on_that_device(inputs, blocks_per_launch):
    here, there = inputs[1].to("npu:0"), inputs[1].to("npu:1")
    torch.npu.set_device_limit(1, vector_num=LIMIT)
    try:
        assert blocks_per_launch(ops.ndtri, there) == LIMIT
        assert blocks_per_launch(ops.ndtri, here) > LIMIT
    finally:
        ctypes.CDLL("libascendcl.so").aclrtResetDeviceResLimit(1)


def test_a_thread_may_be_given_the_limit_of_another_stream(inputs, stream, blocks_per_launch):
    p, runtime = inputs[1].npu(), ctypes.CDLL("libascendcl.so")
    assert blocks_per_launch(ops.ndtri, p) > LIMIT
    runtime.aclrtUseStreamResInCurrentThread(ctypes.c_void_p(stream.npu_stream))
    try:
        assert blocks_per_launch(ops.ndtri, p) == LIMIT
    finally:
        current = torch.npu.current_stream().npu_stream
        runtime.aclrtUseStreamResInCurrentThread(ctypes.c_void_p(current))


def test_a_limit_of_no_cores_is_an_error(inputs, stream):
    p = inputs[1].npu()
    torch.npu.set_stream_limit(stream, vector_num=0)
    with torch.npu.stream(stream), pytest.raises(RuntimeError, match="limited to 0 vector cores"):
        ops.ndtri(p)


def test_a_stream_limit_holds_in_the_backward_pass(inputs, stream, blocks_per_launch):
    """Autograd runs it on a thread of its own."""
    with torch.npu.stream(stream):
        p = inputs[1].npu().requires_grad_()
        assert blocks_per_launch(ops.ndtri(p).backward, p.detach()) == LIMIT
    assert blocks_per_launch(ops.ndtri(p).backward, p.detach()) > LIMIT


def test_a_graph_keeps_the_limit_of_its_capture(inputs, stream, blocks_per_launch):
    p, graph = inputs[1].npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph, stream=stream):
        result = ops.ndtri(p)
    assert blocks_per_launch(lambda p: graph.replay(), p) == LIMIT
    assert_identical(result, ops.ndtri(p))
