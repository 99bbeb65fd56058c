"""torch.compile and torch.export."""

from functools import partial

import pytest
import torch
from support import assert_identical
from support.calls import STATIC, make_floats, make_ids
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils import checkpoint

import torch_ascend_ops as ops


@pytest.fixture(autouse=True)
def _fresh_compiler():
    torch.compiler.reset()


def compile_for(device, function, backend=None):
    """Inductor generates NPU code with CANN's compilers, which the simulator does not have."""
    backend = backend or ("inductor" if device.type == "cpu" else "aot_eager")
    return torch.compile(function, fullgraph=True, dynamic=True, backend=backend)


class AllOperators(torch.nn.Module):
    def forward(self, ids, p, size):
        weights = ops.add_n([ops.ndtri(p), ops.ndtri_exp(-p)])
        codes = ops.pack_bits(ids > 1)
        return (
            ops.apply_bitmask(p, ops.pack_bits(p, threshold=0.5, bitorder="little"), rows=ids[0]),
            ops.unpack_bits(codes, 5),
            *ops.hamming_topk(codes, codes, 9, mask=p[:, 0] > 0.5, max_distance=2),
            *ops.hamming_topk(codes, codes, 2),
            ops.hamming_distance(codes, codes),
            ops.bincount(ops.population_count(ids), weights, size=3, dim=1),
            ops.bincount(ids, weights, minlength=2),
            ops.bincount(ids, size=size),
        )


def test_a_saved_export_gives_the_eager_results(device, tmp_path):
    def inputs(rows, size):
        return make_ids((rows, 5), device), make_floats((rows, 5), device), torch.tensor(size)

    rows = {0: torch.export.Dim("rows", min=2)}
    program = torch.export.export(AllOperators(), inputs(4, 3), dynamic_shapes=(rows, rows, None))
    torch.export.save(program, tmp_path / "program.pt2")
    other = inputs(7, 9)
    results = torch.export.load(tmp_path / "program.pt2").module()(*other)
    for result, expected in zip(results, AllOperators()(*other), strict=True):
        assert_identical(result, expected)


@pytest.mark.parametrize("name", STATIC)
def test_tracers_see_through_the_python_functions(device, name):
    op, make = STATIC[name]
    tensor = make((3, 4), device)
    compiled = torch.compile(op, fullgraph=True, dynamic=True, backend="aot_eager")
    for traced in torch.fx.symbolic_trace(lambda x: op(x)), compiled:
        assert_identical(traced(tensor), op(tensor))


def test_a_compiled_size_stays_symbolic(device):
    compiled = torch.compile(
        lambda ids: ops.bincount(ids, size=len(ids)), fullgraph=True, dynamic=True, backend="eager"
    )
    compiled(torch.arange(3, device=device))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert compiled(torch.arange(5, device=device)).tolist() == [1] * 5


def test_forward_and_backward_compile_once_for_all_lengths(device):
    def function(ids, p):
        weights = ops.add_n([ops.ndtri(p), ops.ndtri_exp(-p)])
        bins = ops.bincount(ops.population_count(ids), weights, size=8)
        return ops.add_n(bins.unbind()), bins, ops.bincount(ids, weights)

    def results_and_gradient(function, ids, p):
        results = function(ids, p)
        return *results, *torch.autograd.grad(results, p, [r.detach() for r in results])

    compiled = compile_for(device, function)
    for length, stance in (9, "default"), (300, "fail_on_recompile"), (0, "default"):
        inputs = make_ids((length,), device), make_floats((length,), device).requires_grad_()
        with torch.compiler.set_stance(stance):
            actual = results_and_gradient(compiled, *inputs)
        torch.testing.assert_close(actual, results_and_gradient(function, *inputs))


def test_a_search_compiles_once_for_all_sizes_and_k(device):
    def search(queries, database, k):
        a, b = ops.pack_bits(queries > 0.5), ops.pack_bits(database, threshold=0.5)
        distances, indices = ops.hamming_topk(a, b, k)
        filtered = ops.hamming_topk(a, b, k, mask=database[:, 0] > 0.2, max_distance=4 * k)
        bits, masked = ops.unpack_bits(a, queries.shape[1]), ops.apply_bitmask(queries, a)
        return distances + 1, indices, ops.hamming_distance(a, b), *filtered, bits, masked

    compiled = compile_for(device, search)
    for rows, bits, k, stance in (9, 20, 4, "default"), (300, 77, 7, "fail_on_recompile"):
        inputs = make_floats((rows // 3, bits), device), make_floats((rows, bits), device), k
        with torch.compiler.set_stance(stance):
            torch.testing.assert_close(compiled(*inputs), search(*inputs))


class Policy(torch.nn.Module):
    def forward(self, logits, ids, bitmask):
        return ops.token_logprobs(logits[:, :-1], ids[:, 1:], temperature=0.7, bitmask=bitmask)


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param(None, marks=pytest.mark.slow)])
def test_token_logprobs_compile_once_for_all_sizes_and_export(device, backend, tmp_path):
    def inputs(*shape):
        logits = make_floats(shape, device).requires_grad_()
        return logits, make_ids(shape[:2], device), make_ids((shape[0], 1, 1), device) * 32 + 31

    def with_gradient(policy, *inputs):
        logprobs, entropy = policy(*inputs)
        return logprobs, entropy, torch.autograd.grad((logprobs * entropy).sum(), inputs[0])

    first, second = inputs(3, 4, 9), inputs(5, 7, 70)
    sizes = [dict.fromkeys(range(count), torch.export.Dim.DYNAMIC) for count in (3, 2, 1)]
    torch.export.save(
        torch.export.export(Policy(), first, dynamic_shapes=sizes), tmp_path / "p.pt2"
    )
    loaded = torch.export.load(tmp_path / "p.pt2").module()
    compiled = compile_for(device, Policy(), backend)
    with_gradient(compiled, *first)
    assert loaded(*second)._fields == ("logprobs", "entropy")
    for policy in loaded, compiled, torch.fx.symbolic_trace(Policy()):
        with torch.compiler.set_stance("fail_on_recompile"):
            actual = with_gradient(policy, *second)
        torch.testing.assert_close(actual, with_gradient(Policy(), *second))


@pytest.mark.no_launch("it only traces")
def test_only_an_int_size_gives_a_static_shape(device):
    inputs = make_ids((4, 5), device), make_floats((4, 5), device), torch.tensor(3)
    program = torch.export.export(AllOperators(), inputs)
    shapes = [node.meta["val"].shape for node in program.graph.output_node().args[0]]
    sized, *unsized = shapes[-3:]
    assert sized == (4, 3)
    assert all(free_unbacked_symbols(shape) for shape in unsized)


def test_out_compiles_and_exports(device):
    class InPlace(torch.nn.Module):
        def forward(self, ids, p, bins):
            ops.add_n([ops.ndtri(p, out=torch.empty_like(p)), p], out=p)
            return ops.bincount(ops.population_count(ids, out=ids), p, size=4, out=bins)

    inputs = make_ids((7,), device), make_floats((7,), device), make_floats((4,), device)
    exported = torch.export.export(InPlace(), inputs)
    programs = [compile_for(device, InPlace()), exported.module()]
    expected = [tensor.clone() for tensor in inputs]
    InPlace()(*expected)
    for program in *programs, exported.run_decompositions().module():
        actual = [tensor.clone() for tensor in inputs]
        torch.testing.assert_close([program(*actual), *actual], [expected[2], *expected])


def test_an_out_with_gaps_compiles(device):
    def step(logits, bitmask, ids):
        last = logits[:, -1]
        ops.apply_bitmask(last, bitmask, out=last)
        ops.apply_bitmask(last, bitmask[:2], 0, rows=ids[:2], compact=True, out=last)
        ops.ndtri(logits[:, 0], out=logits[:, 1])
        ops.bincount(ids, size=3, out=logits[:, 0, 0])
        return ops.add_n([last, last], out=last)

    inputs = (
        make_floats((3, 4, 9), device),
        make_ids((3, 1), device),
        torch.tensor([2, 0, 2], device=device),
    )
    actual, expected = ([tensor.clone() for tensor in inputs] for _ in range(2))
    results = compile_for(device, step)(*actual), step(*expected)
    torch.testing.assert_close([results[0], *actual], [results[1], *expected], rtol=0, atol=0)


def test_rows_and_a_mask_of_any_length_export(device):
    class Mask(torch.nn.Module):
        def forward(self, logits, bitmask, rows, chosen):
            listed = ops.apply_bitmask(logits, bitmask, rows=rows)
            return ops.apply_bitmask(listed, bitmask, 0, rows=chosen.nonzero()[:, 0])

    def inputs(count, masks, entries):
        logits = make_floats((count, 9), device)
        return logits, make_ids((masks, 1), device), make_ids((entries,), device), logits[:, 0] >= 0

    count, masks, entries = ({0: torch.export.Dim(name)} for name in "abc")
    program = torch.export.export(
        Mask(), inputs(4, 6, 3), dynamic_shapes=(count, masks, entries, count)
    )
    other = inputs(7, 5, 2)
    assert_identical(program.module()(*other), Mask()(*other))


@pytest.mark.parametrize("sized", [False, True])
@pytest.mark.parametrize("module", [ops, torch.ops.torch_ascend_ops], ids=["ops", "torch.ops"])
def test_out_with_a_number_of_bins_that_depends_on_the_data(device, module, sized):
    def count(ids, out):
        return module.bincount(ids, size=ids.max() + 1 if sized else None, out=out)

    compiled = torch.compile(count, fullgraph=True, backend="aot_eager")
    ids, out = torch.tensor([0, 2], device=device), torch.tensor([9, 9, 9], device=device)
    compiled(ids, out)
    with pytest.raises(RuntimeError, match="out must have as many bins as the result"):
        compiled(ids + 1, out)
    assert out.tolist() == [1, 0, 1]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("size", [None, torch.tensor(3)], ids=["no size", "tensor size"])
def test_such_an_out_also_exports(device, size, strict):
    class Count(torch.nn.Module):
        def forward(self, ids, size, out):
            return ops.bincount(ids, size=size, out=out)

    ids, out = torch.tensor([0, 2], device=device), torch.tensor([9, 9, 9], device=device)
    program = torch.export.export(Count(), (ids, size, out), strict=strict)
    program.module()(ids.clamp(min=1), size, out)
    assert out.tolist() == [0, 1, 1]


@pytest.mark.parametrize("order", [1, 2])
def test_compiled_autograd_takes_the_whole_graph(order):
    ids, p = make_ids((9,), "cpu"), make_floats((9,), "cpu").requires_grad_()

    def loss():
        weights = ops.add_n([ops.ndtri(p), ops.ndtri_exp(-p)], dtype=torch.float64)
        weights = ops.apply_bitmask(weights, torch.tensor([0b1101_0111]), 1)
        value = ops.bincount(ids, weights, size=3, dim=0).square().sum()
        value = value + ops.add_n(ops.token_logprobs(weights, ids[0], temperature=2))
        return value if order == 1 else torch.autograd.grad(value, p, create_graph=True)[0].sum()

    value = loss()
    with torch._dynamo.compiled_autograd._enable(
        torch.compile(backend="aot_eager", fullgraph=True)
    ):
        value.backward()
    torch.testing.assert_close(p.grad, torch.autograd.grad(loss(), p)[0])


def test_fx_traces_arguments_that_are_themselves_traced():
    def function(x, ids):
        total = ops.add_n(x.unbind(), dtype=x.dtype)
        counts = ops.bincount(ids, size=ids.max(), dim=x.dim() - 2, dtype=x.dtype)
        return total, counts, ops.hamming_topk(ids[:, None], ids[:, None], ids.size(0))[1]

    inputs = torch.rand(3, 2), torch.tensor([0, 3, 1])
    torch.testing.assert_close(torch.fx.symbolic_trace(function)(*inputs), function(*inputs))


def test_a_selective_checkpoint_policy_sees_the_documented_names():
    def policy(context, op, *args, **kwargs):
        seen.add(op)
        return checkpoint.CheckpointPolicy.MUST_SAVE

    def function(p):
        return ops.bincount(ids, ops.add_n([ops.ndtri(p), p]), size=3)

    seen, ids, p = set(), make_ids((9,), "cpu"), make_floats((9,), "cpu").requires_grad_()
    contexts = partial(checkpoint.create_selective_checkpoint_contexts, policy)
    checkpoint.checkpoint(function, p, use_reentrant=False, context_fn=contexts).sum().backward()
    raw = torch.ops.torch_ascend_ops
    assert {raw.ndtri.default, raw.add_n.default, raw._bincount.default} <= seen
    torch.testing.assert_close(p.grad, torch.autograd.grad(function(p).sum(), p)[0])
