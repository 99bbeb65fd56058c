"""Graph capture: torch.npu.NPUGraph, and torch.compile's npugraph_ex backend.

torchair's reduce-overhead mode is tested in under_torchair.py.
"""

import pytest
import torch
from support import assert_identical
from support.calls import BY_NAME, make_floats, make_ids, runnable

import torch_ascend_ops as ops

pytestmark = pytest.mark.npu

# Each takes ids and probabilities. With the others, these cover every way to prepare a launch.
CALLS = BY_NAME | {
    "ndtri of a strided half": lambda ids, p: ops.ndtri(p.half()[:, ::2]),
    "add_n of 150": lambda ids, p: ops.add_n([p, 1 - p, p * p] * 50),
    "add_n of mixed layouts": lambda ids, p: ops.add_n([p, p.t().contiguous().t()]),
    "bincount of ids alone": lambda ids, p: ops.bincount(ids, size=4),
    "bincount along dim": lambda ids, p: ops.bincount(ids, p, size=4, dim=0),
    "bincount of many bins": lambda ids, p: ops.bincount(ids * 20_000, p, size=100_000),
    "bincount with size on the CPU": lambda ids, p: ops.bincount(ids, size=torch.tensor(4)),
    "pack_bits of whole bytes": lambda ids, p: ops.pack_bits(ids[:, :8] > 1),
    "pack_bits of floats": lambda ids, p: ops.pack_bits(p, threshold=0.5, dtype=torch.int32),
    "apply_bitmask to rows": lambda ids, p: ops.apply_bitmask(p, ids, 0, rows=ids[0, :3]),
    "a compact mask": lambda ids, p: ops.apply_bitmask(
        p, ids[:3], 0, rows=ids[0, :3], compact=True
    ),
    "token_logprobs of long rows": lambda ids, p: (
        ops.token_logprobs(p.repeat(1, 400), ids[:, 0], temperature=0.5, bitmask=~ids).entropy
    ),
    "a filtered search": lambda ids, p: ops.hamming_topk(ids, ids, 99, mask=p[:, 0] > 0.5)[1],
    "ndtri with out": lambda ids, p: ops.ndtri(p.detach(), out=torch.empty_like(p)),
    "apply_bitmask with out": lambda ids, p: ops.apply_bitmask(
        p.detach(), ids, out=torch.empty_like(p)
    ),
}
CALLS = runnable(CALLS)


@pytest.fixture(autouse=True)
def _fresh_compiler():
    torch.compiler.reset()


def make_inputs():
    return make_ids((6, 11), "npu"), make_floats((6, 11), "npu")


def with_gradient(call, ids, p):
    p = p.detach().requires_grad_()
    result = call(ids, p)
    if not result.requires_grad:
        return [result]
    return [result, *torch.autograd.grad(result, p, result.detach())]


def assert_all_identical(actual, expected):
    for pair in zip(actual, expected, strict=True):
        assert_identical(*pair)


def assert_replays_follow(graph, results, inputs, function):
    for _ in range(2):
        for tensor, values in zip(inputs, make_inputs(), strict=True):
            tensor.copy_(values)
        graph.replay()
        assert_all_identical(results, function(*inputs))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_replay_follows_new_values_forward_and_backward(call):
    inputs, graph = make_inputs(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        results = with_gradient(call, *inputs)
    assert_replays_follow(graph, results, inputs, lambda *x: with_gradient(call, *x))


def test_one_graph_may_hold_every_call():
    """Later calls reuse the workspaces and temporaries of earlier ones."""

    def everything(ids, p):
        return [result for call in CALLS.values() for result in with_gradient(call, ids, p)]

    inputs, graph = make_inputs(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        results = everything(*inputs)
    assert_replays_follow(graph, results, inputs, everything)


def assert_captures_every_operator(backend, training, monkeypatch):
    replayed, replay = [], torch.npu.NPUGraph.replay
    monkeypatch.setattr(torch.npu.NPUGraph, "replay", lambda g: (replayed.append(g), replay(g)))

    def function(ids, p):
        return [call(ids, p) for call in (*BY_NAME.values(), CALLS["add_n of 150"])]

    def run(function, ids, p):
        p = p.detach().requires_grad_(training)
        results = function(ids, p)
        if not training:
            return results
        floats = [result for result in results if result.requires_grad]
        return [*results, *torch.autograd.grad(floats, p, [each.detach() for each in floats])]

    compiled = torch.compile(function, backend=backend, fullgraph=True, dynamic=False)
    for _ in range(3):
        inputs = make_inputs()
        replayed.clear()
        torch.testing.assert_close(run(compiled, *inputs), run(function, *inputs))
    assert len(set(replayed)) == 1 + training


@pytest.mark.parametrize("training", [False, True], ids=["forward", "backward"])
def test_npugraph_ex_captures_every_operator(training, monkeypatch):
    assert_captures_every_operator("npugraph_ex", training, monkeypatch)


NO_SIZE = r"bincount: .*during graph capture\. Pass size as an int"
NO_KERNEL = r"{}: there is no NPU kernel for float64.*during graph capture\. Move the call out"
WAITING = {
    "no size": (lambda ids, x: ops.bincount(ids), NO_SIZE),
    "minlength": (lambda ids, x: ops.bincount(ids[:, ::2], minlength=9), NO_SIZE),
    "size on the device": (lambda ids, x: ops.bincount(ids, size=ids[0, 0]), NO_SIZE),
    "no size, with out": (lambda ids, x: ops.bincount(ids, out=x), NO_SIZE),
    "no size, under vmap": (lambda ids, x: torch.func.vmap(ops.bincount)(ids), NO_SIZE),
    "ndtri": (lambda ids, x: ops.ndtri(x), NO_KERNEL.format("ndtri")),
    "add_n with out": (lambda ids, x: ops.add_n([x, x], out=x), NO_KERNEL.format("add_n")),
    "weights": (lambda ids, x: ops.bincount(ids, x, size=4), NO_KERNEL.format("bincount")),
}
WAITING = runnable(WAITING)


@pytest.mark.parametrize(("call", "message"), WAITING.values(), ids=WAITING)
def test_a_call_that_must_wait_is_refused_and_the_capture_goes_on(call, message):
    inputs, graph = make_inputs(), torch.npu.NPUGraph()
    doubles = inputs[1].cpu().double().npu()
    with torch.npu.graph(graph):
        with pytest.raises(RuntimeError, match=message):
            call(inputs[0], doubles)
        result = ops.population_count(inputs[0])
    assert_replays_follow(graph, [result], inputs, lambda ids, p: [ops.population_count(ids)])


@pytest.mark.sim
@pytest.mark.parametrize(("call", "message"), WAITING.values(), ids=WAITING)
def test_a_refused_call_enqueues_nothing(call, message, sim):
    ids, p = make_inputs()
    doubles = p.cpu().double().npu()
    with torch.npu.graph(torch.npu.NPUGraph()):
        before = sim.counters()
        with pytest.raises(RuntimeError, match=message):
            call(ids, doubles)
    assert sim.counters()["tasks"] == before["tasks"]


def test_a_compiled_bincount_without_size_is_refused_too():
    compiled = torch.compile(lambda ids: ops.bincount(ids), backend="aot_eager", fullgraph=True)
    ids, _ = make_inputs()
    compiled(ids)
    with torch.npu.graph(torch.npu.NPUGraph()), pytest.raises(RuntimeError, match=NO_SIZE):
        compiled(ids)


def test_npugraph_ex_leaves_bincount_without_size_between_graphs():
    def function(ids):
        return ops.population_count(ops.bincount(ops.population_count(ids)))

    compiled = torch.compile(function, backend="npugraph_ex", dynamic=False)
    for largest in 1, 7, 1:
        ids = torch.tensor([0, largest, largest], device="npu")
        assert_identical(compiled(ids), function(ids.cpu()))


@pytest.mark.no_launch("the call is refused")
@pytest.mark.kernel
def test_npugraph_ex_refuses_the_fallback():
    compiled = torch.compile(lambda x: ops.ndtri(x), backend="npugraph_ex", fullgraph=True)
    with pytest.raises(RuntimeError, match=NO_KERNEL.format("ndtri")):
        compiled(torch.rand(3, dtype=torch.float64).npu())
