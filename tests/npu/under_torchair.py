"""Tests that import torchair. It patches torch for good, so test_torchair.py runs them apart."""

import json
import math
import operator
import struct

import graph_engine
import pytest
import torch
import torchair
from schemas import registered
from support.calls import BY_NAME
from test_capture import assert_captures_every_operator, make_inputs
from torchair._ge_concrete_graph import custom_op_pre_scan, infer_symbol_shape
from torchair._ge_concrete_graph.ge_ir_pb2 import DataType

import torch_ascend_ops as ops
from torch_ascend_ops import _torchair

pytestmark = pytest.mark.sim

OURS = "torch_ascend_ops__"
NAMESPACE = torch.ops.torch_ascend_ops


@pytest.fixture(autouse=True)
def _fresh_compiler():
    torch.compiler.reset()


@pytest.fixture
def graphs():
    graph_engine.install()
    graph_engine.graphs.clear()
    return graph_engine.graphs


@pytest.mark.parametrize("training", [False, True], ids=["forward", "backward"])
def test_reduce_overhead_captures_every_operator(training, monkeypatch):
    config = torchair.CompilerConfig()
    config.mode = "reduce-overhead"
    backend = torchair.get_npu_backend(compiler_config=config)
    assert_captures_every_operator(backend, training, monkeypatch)


def compile_for_ge(function, dynamic=False):
    return torch.compile(function, backend="npu", fullgraph=True, dynamic=dynamic)


def types_in(graph):
    return [node.type for node in graph.op if node.type not in ("Data", "Const", "NetOutput")]


def our_nodes(*graphs):
    return [node for graph in graphs for node in graph.op if node.type.startswith(OURS)]


def overloads():
    for name, overload in registered():
        namespace, name = name.split("::")
        if namespace == "torch_ascend_ops":
            yield getattr(getattr(NAMESPACE, name), overload or "default")


@pytest.mark.parametrize(
    ("op", "call", "theirs"),
    [
        (NAMESPACE.population_count, lambda ids, p: ops.population_count(ids), "PopulationCount"),
        (NAMESPACE.add_n, lambda ids, p: ops.add_n([p, p], dtype=torch.float32), "AddN"),
        (NAMESPACE.ndtri, lambda ids, p: ops.ndtri(p), "Ndtri"),
    ],
)
def test_without_our_converter_ge_takes_canns_operator(op, call, theirs, graphs, monkeypatch):
    monkeypatch.delattr(op.default, "_ge_converter")
    compile_for_ge(call)(*make_inputs())
    assert types_in(graphs[0]) == [theirs]


def test_every_overload_has_our_converter():
    assert {op._ge_converter.__module__ for op in overloads()} == {_torchair.__name__}


@pytest.mark.parametrize("dynamic", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_every_operator_becomes_a_callback_forward_and_backward(dynamic, graphs):
    ids, p = make_inputs()
    everything = compile_for_ge(lambda *x: [call(*x) for call in BY_NAME.values()], dynamic)
    floats = [result for result in everything(ids, p.requires_grad_()) if result.requires_grad]
    torch.autograd.grad(floats, p, [result.detach() for result in floats])

    # Tracing decomposes the others. The last two serve only a bincount without size.
    names = {op._opname for op in overloads() if not op._schema.is_mutable}
    names -= {"token_logprobs", "bincount", "_bincount_bins", "_bincount_unsized"}
    nodes, source = our_nodes(*graphs), "".join(graph_engine.callback_sources)
    assert {node.type for node in nodes} == {OURS + name for name in names}
    for name in names:
        assert f'findSchemaOrThrow("torch_ascend_ops::{name}", "")' in source
    for node in nodes:
        assert node.attr["_force_unknown_shape"].b
        assert "_inference_rule" in node.attr


def arguments_of(node, graph):
    """What the callback reads from each input: None, a constant, or the place of a graph input."""
    nodes = {f"{each.name}:0": each for each in graph.op}
    formats = {DataType.DT_INT64: "q", DataType.DT_FLOAT: "f", DataType.DT_BOOL: "?"}

    def read(source):
        if source.type == "Data":
            return f"input {source.attr['index'].i}"
        value = source.attr["value"].t
        if value.desc.dtype == DataType.DT_STRING:
            return value.data.decode()
        return struct.unpack(formats[value.desc.dtype], value.data)[0]

    return [read(nodes[name]) if name else None for name in node.input]


A, B = "input 0", "input 1"
BYTE, INT, FLOAT = 0, 3, 6  # Of c10::ScalarType.
ARGUMENTS = {
    "list and dtype": (
        lambda ids, p: ops.add_n([p, p, p], dtype=torch.float32),
        [A, A, A, FLOAT],
    ),
    "defaults": (lambda ids, p: ops.apply_bitmask(p, ids), [A, B, None, None, False]),
    "infinity": (lambda ids, p: ops.apply_bitmask(p, ids, math.inf), [A, B, math.inf, None, False]),
    "overflow": (lambda ids, p: ops.apply_bitmask(p, ids, -1e99), [A, B, -math.inf, None, False]),
    "float and str": (
        lambda ids, p: ops.pack_bits(p, threshold=0.1, bitorder="little", dtype=torch.int32),
        [A, torch.tensor(0.1).item(), "little", INT],
    ),
    "zeros": (
        lambda ids, p: ops.pack_bits(p, threshold=0, dtype=torch.uint8),
        [A, 0, "big", BYTE],
    ),
    "no weights": (lambda ids, p: ops.bincount(ids, size=4, dim=-1), [A, None, 4, -1, None]),
    "weights": (lambda ids, p: ops.bincount(ids, p, size=4), [A, B, 4, None, None]),
    "two results": (
        lambda ids, p: ops.hamming_topk(ids, ids, 2, max_distance=2**40),
        [A, A, 2, None, 2**40],
    ),
    "out": (lambda ids, p: ops.polygamma(2, p, out=p), [2, A]),
}


@pytest.mark.parametrize(("call", "expected"), ARGUMENTS.values(), ids=ARGUMENTS)
def test_a_node_holds_the_arguments(call, expected, graphs):
    compile_for_ge(call)(*make_inputs())
    (node,) = our_nodes(*graphs)
    assert arguments_of(node, graphs[0]) == expected


def test_dynamic_shapes_reach_ge(graphs):
    def chain(p):
        return ops.unpack_bits(ops.pack_bits(ops.ndtri(ops.ndtr(ops.ndtri(p))), threshold=0))

    def result_shape(node, shape):
        rule = json.loads(node.attr["_inference_rule"].s)["shape"]
        names = dict(zip(rule["inputs"][0], shape, strict=True))
        names |= {"Floor": math.floor, "Div": operator.truediv}
        return [eval(size, names) for size in rule["outputs"][0]]

    compile_for_ge(chain, dynamic=True)(make_inputs()[1])
    shapes = [[3, 70]]
    for node in our_nodes(*graphs):
        shapes.append(result_shape(node, shapes[-1]))
    assert shapes[1:] == [[3, 70], [3, 70], [3, 70], [3, 9], [3, 72]]


def refused(name, reason):
    return pytest.raises(RuntimeError, match=f"{name}: cannot run in torchair's GE mode.*{reason}")


@pytest.mark.parametrize("size", [None, torch.tensor(4)], ids=["no size", "a tensor as size"])
def test_a_shape_that_depends_on_data_is_refused(size, graphs):
    with refused("bincount", "pass size as an int"):
        compile_for_ge(lambda ids: ops.bincount(ids, size=size))(make_inputs()[0])


def test_a_symbolic_int_is_refused(graphs):
    compiled = compile_for_ge(lambda ids: ops.unpack_bits(ids, len(ids)), dynamic=True)
    with refused("unpack_bits", "count is symbolic.*dynamic=False"):
        compiled(make_inputs()[0])


# The second is just above a tie in float16, and exactly on it in float32.
@pytest.mark.parametrize(
    ("dtype", "number"), [(torch.float64, 0.1), (torch.float16, 1 + 2**-11 + 2**-40)], ids=str
)
def test_a_float_that_float32_would_change_is_refused(dtype, number, graphs):
    x = torch.rand(8, dtype=dtype).npu()
    compile_for_ge(lambda x: ops.pack_bits(x, threshold=0.5))(x)
    with refused("pack_bits", "threshold=.* would be rounded to float32"):
        compile_for_ge(lambda x: ops.pack_bits(x, threshold=number))(x)


def test_a_result_without_a_shape_is_refused(graphs, monkeypatch):
    monkeypatch.setattr(infer_symbol_shape, "infer_and_gen_sym_shape", lambda *_: None)
    with refused("ndtri", "cannot derive the shape"):
        compile_for_ge(lambda p: ops.ndtri(p))(make_inputs()[1])


def test_a_torchair_without_callbacks_is_refused(graphs, monkeypatch):
    monkeypatch.setattr(_torchair, "_emitters", {})
    monkeypatch.setattr(custom_op_pre_scan, "prescan_and_compile_custom_ops", lambda *_: None)
    with refused("ndtri", "upgrade torch_npu"):
        compile_for_ge(lambda p: ops.ndtri(p))(make_inputs()[1])


@pytest.mark.parametrize("op", [NAMESPACE._ndtri_into.default, NAMESPACE.bincount.default], ids=str)
def test_an_operator_that_tracing_never_emits_is_refused(op):
    with refused(".*", "no kernel that returns a new tensor"):
        op._ge_converter()


def test_a_callback_that_does_not_build_is_refused(graphs, monkeypatch):
    def fail(*_):
        raise RuntimeError("graph/custom_op.h: No such file")

    monkeypatch.setattr(_torchair, "_emitters", {})
    monkeypatch.setattr("torchair._ge_concrete_graph.custom_op_compiler.compile_and_load", fail)
    with refused("ndtri", "did not build") as caught:
        compile_for_ge(lambda p: ops.ndtri(p))(make_inputs()[1])
    assert "custom_op.h" in str(caught.value)


def test_a_users_converter_replaces_ours(graphs, monkeypatch):
    op = NAMESPACE.ndtri.default
    monkeypatch.setattr(_torchair, "_emitters", {})
    monkeypatch.setattr(op, "_ge_converter", op._ge_converter)  # To restore it afterwards.
    torchair.register_fx_node_ge_converter(op)(lambda x: torchair.ge.custom_op("Ndtri", x))
    compile_for_ge(lambda p: ops.ndtri(p))(make_inputs()[1])
    assert types_in(graphs[0]) == ["Ndtri"]
    assert not _torchair._emitters


def test_another_librarys_operator_still_gets_its_callback(graphs):
    with torch.library._scoped_library("another", "DEF") as library:
        library.define("twice(Tensor x) -> Tensor")
        for key in "PrivateUse1", "Meta":
            library.impl("twice", lambda x: x + x, key)
        twice = torch.ops.another.twice.default
        twice._defined_in_python = False  # torchair's callbacks into Python need CANN's bindings.
        compile_for_ge(lambda p: twice(ops.ndtri(p)))(make_inputs()[1])
    assert types_in(graphs[0]) == [f"{OURS}ndtri", "another__twice"]
