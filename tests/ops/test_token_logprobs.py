import math
from functools import partial

import mpmath
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    COMPOSED_ON,
    FLOATS,
    INTEGERS,
    assert_identical,
    check_derivatives,
    derivatives,
    falls_back,
    random_bits,
    scratch_bytes,
    seeds,
    threads,
    views,
)
from support.softmax_oracle import Softmax
from torch import func

import torch_ascend_ops as ops

pytestmark = pytest.mark.operator

INF = math.inf
VOCABULARY = 151_936
# Around each length at which a kernel changes its method, or starts another piece.
LENGTHS = [1, 2, 16, 17, 64, 65, 257, 4096, 4097]


def each_dtype(test):
    return pytest.mark.parametrize("dtype", FLOATS, ids=str)(
        falls_back(dtype=[torch.float64])(test)
    )


def moved(tensor, device):
    """With its strides, which `to` would drop."""
    storage = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage()).to(device)
    return storage.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def both_passes(logits, ids, upstream, **options):
    leaf = logits.detach().requires_grad_()
    results = ops.token_logprobs(leaf, ids, **options)
    return *(x.detach() for x in results), *torch.autograd.grad(results, leaf, tuple(upstream))


def upstream_for(logits):
    return torch.randn(2, *logits.shape[:-1], dtype=torch.promote_types(logits.dtype, torch.float))


def check(device, logits, ids, temperature=1.0, bitmask=None, upstream=None):
    """Compares both passes with the oracle, and returns the results and the gradient."""
    upstream = upstream_for(logits) if upstream is None else upstream
    *results, gradient = both_passes(
        moved(logits, device),
        moved(ids, device),
        upstream.to(device),
        temperature=temperature,
        bitmask=bitmask if bitmask is None else moved(bitmask, device),
    )
    assert {x.dtype for x in results} == {upstream.dtype}
    assert (gradient.dtype, gradient.shape) == (logits.dtype, logits.shape)
    oracle = Softmax(logits, ids, temperature, bitmask)
    oracle.check(*results)
    oracle.check_gradient(gradient, *upstream)
    return [x.cpu() for x in (*results, gradient)]


def pack(allowed):
    return ops.pack_bits(allowed, bitorder="little", dtype=torch.int32)


@pytest.mark.parametrize(
    ("logits", "token", "bitmask", "expected"),
    [
        ([0, 0, -INF], 1, None, [-0.693147, 0.693147]),
        ([1000, 1001], 1, None, [-0.313262, 0.582203]),
        ([1, 2, 3], -100, [5], [0, 0.365334]),
    ],
)
def test_known_values(device, logits, token, bitmask, expected):
    tensor = partial(torch.tensor, device=device)
    result = ops.token_logprobs(
        tensor(logits, dtype=torch.float32), tensor(token), bitmask=bitmask and tensor(bitmask)
    )
    assert [result.logprobs.item(), result.entropy.item()] == pytest.approx(expected, abs=1e-6)


@each_dtype
@given(data=st.data(), rng=seeds)
@settings(max_examples=40)
def test_any_layout_and_mask(device, dtype, data, rng):
    length = data.draw(st.one_of(st.sampled_from(LENGTHS), st.integers(1, 300)))
    rows = data.draw(st.lists(st.integers(1, 6 if length < 300 else 2), max_size=3))
    logits = data.draw(views([*rows, length], lambda n: (4 * torch.randn(n)).to(dtype)))
    id_dtype = data.draw(st.sampled_from([torch.int32, torch.int64]))
    ids = data.draw(views(rows, lambda n: torch.randint(-1, length + 1, (n,), dtype=id_dtype)))
    bitmask = None
    if data.draw(st.booleans()):
        words = data.draw(st.sampled_from(INTEGERS))
        width = max(length // (8 * words.itemsize) + data.draw(st.integers(-1, 2)), 0)
        leading = [data.draw(st.sampled_from([size, size, 1])) for size in rows]
        shape = [*leading[data.draw(st.integers(0, len(rows))) :], width]
        bitmask = data.draw(views(shape, lambda n: random_bits(rng, n, words)))
    check(device, logits, ids, data.draw(st.sampled_from([1, 0.7, 3.0])), bitmask)


@each_dtype
@pytest.mark.parametrize("shape", [(1100, 3), (300, 40), (70, 300), (35, 4100)], ids=str)
def test_many_tiles_of_rows_that_have_gaps_or_are_transposed(device, dtype, shape):
    rows, length = shape
    logits = (3 * torch.randn(2, rows + 1, length)).to(dtype)[:, :-1]
    ids, bitmask = torch.randint(length, (2, rows)), pack(torch.rand(logits.shape) < 0.9)
    check(device, logits, ids, bitmask=bitmask)
    check(device, logits[0].t().contiguous().t(), ids[0])


def hard_rows(length, dtype):
    """In the peaked rows, each of the other terms is too small to change a float sum."""
    largest, rising = torch.finfo(dtype).max, torch.linspace(-60, 20, length)
    peaks = [torch.zeros(length).index_fill(0, torch.tensor(0), x) for x in (16.7, 18, 21, 24.4)]
    extreme = torch.randn(length).sign().double() * largest
    rows = [*peaks, peaks[-1].flip(0), torch.zeros(length), rising, rising.flip(0), extreme]
    rows += [torch.randn(length) + 3e4, torch.full((length,), -largest, dtype=torch.float64)]
    return torch.stack([row.to(dtype) for row in rows])


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
@pytest.mark.parametrize("length", [16, 64, 4096, pytest.param(VOCABULARY, marks=pytest.mark.slow)])
@pytest.mark.parametrize("temperature", [1, 4])
def test_accuracy_of_hard_rows(device, dtype, length, temperature):
    logits = hard_rows(length, dtype)
    for token in 0, length - 1:
        check(device, logits, torch.full((len(logits),), token), temperature)


def test_accuracy_of_peaked_and_flat_vocabularies(device):
    logits = hard_rows(VOCABULARY, torch.float32)[2:6]
    _, entropy, _ = check(device, logits, torch.zeros(4, dtype=torch.int64))
    assert entropy[1:].tolist() == pytest.approx([1e-4, 1e-4, math.log(VOCABULARY)], rel=0.05)


def test_accuracy_of_a_row_of_more_than_64_pieces(device):
    logits = torch.randn(2, 65 * 4096 + 1).half()
    logits[0, -1] = 20
    check(device, logits, torch.tensor([5, 65 * 4096]))


@each_dtype
@pytest.mark.parametrize("length", [5, 70])
def test_accuracy_against_mpmath(device, dtype, length):
    largest = torch.finfo(dtype).max
    noise = torch.randn(length, dtype=torch.float64)
    peaked = noise.index_fill(0, torch.tensor(length - 1), 17)
    for row, temperature in (peaked, 1), (noise, 0.3), (noise.tanh() * largest, 3):
        logits = row.to(dtype)
        result = ops.token_logprobs(
            logits.to(device), torch.tensor(1, device=device), temperature=temperature
        )
        with mpmath.workdps(40):
            x = [mpmath.mpf(value) for value in logits.tolist()]
            z = [(value - max(x)) / temperature for value in x]
            log_sum = mpmath.log(mpmath.fsum(map(mpmath.exp, z)))
            entropy = mpmath.fsum(mpmath.exp(value - log_sum) * (log_sum - value) for value in z)
            expected = float(z[1] - log_sum), float(entropy)
        scale = 1e-9 if dtype == torch.float64 else 1
        for actual, exact in zip(result, expected, strict=True):
            assert abs(actual.item() - exact) <= scale * (1e-5 * abs(exact) + 2e-6)


@pytest.mark.parametrize("length", [3, 100])
@pytest.mark.parametrize("temperature", [2.0**-60, 2.0**60, 1e-41, 1e38])
@pytest.mark.filterwarnings("ignore:.*needs float64 arithmetic")
@pytest.mark.no_launch("it needs float64", temperature=[1e-41, 1e38])
def test_extreme_temperatures(device, length, temperature):
    logits, ids = torch.rand(4, length).sub(0.5).double().mul(6 * temperature), torch.arange(4) % 3
    upstream = torch.randn(2, 4) * min(temperature * 1e20, 1)
    call = partial(check, device, logits.float(), ids, temperature, upstream=upstream)
    if COMPOSED_ON and not 2.0**-60 <= temperature <= 2.0**60:
        with pytest.raises(RuntimeError, match="temperature below 2"):
            call()
    else:
        call()


def test_the_smallest_temperature():
    logits = torch.tensor([0, 5e-324, 1e-323], dtype=torch.float64)
    result = ops.token_logprobs(logits, torch.tensor(0), temperature=5e-324)
    Softmax(torch.arange(3.0), torch.tensor(0)).check(*result)


@each_dtype
@pytest.mark.parametrize("length", [7, 40, 9000])
def test_rows_that_have_one_token_or_no_softmax(device, dtype, length):
    logits, last = torch.randn(9, length).to(dtype), length - 1
    allowed = torch.ones(9, length, dtype=torch.bool)
    logits[0, :-1] = -INF
    allowed[1:3, :-1], logits[1:3, 0], logits[1:3, 1] = False, math.nan, INF
    logits[3, 1], logits[4, -1], logits[5], allowed[6:8] = math.nan, INF, -INF, False
    ids = torch.tensor([last, last, 0, 0, 0, 0, 0, -1, 2**40])
    logprobs, entropy, gradient = check(device, logits, ids, 0.7, pack(allowed))
    assert logprobs[[0, 1, 2, 7]].tolist() == [0, 0, -INF, 0]
    assert logprobs[[3, 4, 5, 6, 8]].isnan().all()
    assert entropy.isnan().tolist() == [False] * 3 + [True] * 5 + [False]
    assert not entropy[:3].any()
    assert not gradient[[0, 1, 5, 6, 7]].any()

    upstream = upstream_for(logits)
    upstream[0], upstream[1, :-1] = 0, 0
    gradient = check(device, logits, ids, 0.7, pack(allowed), upstream)[2]
    assert not gradient[:-1].any()
    assert gradient[-1].isfinite().all()


@pytest.mark.parametrize("shape", [(0, 5), (2, 0, 5), (3, 0), (0, 0)], ids=str)
@pytest.mark.no_launch("the result is empty", shape=[(0, 5), (2, 0, 5), (0, 0)])
def test_empty_inputs(device, shape):
    ids = torch.arange(-1, math.prod(shape[:-1]) - 1).view(shape[:-1])
    for bitmask in None, torch.tensor([7]):
        check(device, torch.empty(shape), ids, bitmask=bitmask)


@pytest.mark.kernel
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize(("rows", "length"), [(300, 9), (150, 50), (70, 300), (9, 20_000)])
def test_the_bits_of_a_row_depend_on_it_alone(device, dtype, rows, length):
    logits, ids = (3 * torch.randn(rows, length)).to(dtype), torch.randint(length, (rows,))
    upstream = upstream_for(logits)

    def results(chosen, lay_out=lambda x: x):
        inputs = lay_out(logits[chosen].to(device)), ids[chosen].to(device)
        return both_passes(*inputs, upstream[:, chosen].to(device), temperature=0.7)

    with threads(1):
        expected = [x.cpu() for x in results(slice(None))]
    cases = [
        (rows - 1,),
        (torch.randperm(rows)[:5],),
        (slice(1, None), lambda x: x.mT.contiguous().mT),
    ]
    for count, case in zip((2, 3, 8), cases, strict=True):
        with threads(count):
            for actual, whole in zip(results(*case), expected, strict=True):
                assert_identical(actual, whole[case[0]])


@pytest.mark.npu
@pytest.mark.kernel
def test_rows_with_gaps_are_not_copied():
    logits = torch.randn(3, 4, 20_000).npu()[:, :-1]
    ids, bitmask = torch.zeros(3, 3).int().npu(), torch.ones(3, 1, 625).int().npu()
    call = partial(both_passes, logits, ids, upstream_for(logits).npu(), bitmask=bitmask)
    assert scratch_bytes("npu", call)[1] < logits.nbytes / 50


def test_only_the_inputs_and_three_numbers_a_row_are_saved(device):
    logits = torch.randn(4, 100, device=device, requires_grad=True)
    ids, saved = torch.arange(4, device=device), []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        logprobs, entropy = ops.token_logprobs(logits, ids)
    assert [x.shape for x in saved if x is not logits and x is not ids] == [(4, 3)]
    (logprobs.mul_(2) + entropy.mul_(3)).sum().backward()  # So the results may be changed.
    Softmax(logits, ids).check_gradient(logits.grad, torch.full((4,), 2), torch.full((4,), 3))


@pytest.mark.parametrize("which", [0, 1])
def test_the_gradient_of_one_result(device, which):
    logits = torch.randn(4, 100, device=device, requires_grad=True)
    ids = torch.arange(4, device=device)
    ops.token_logprobs(logits, ids)[which].sum().backward()
    Softmax(logits, ids).check_gradient(logits.grad, *torch.eye(2)[which, :, None].expand(2, 4))


IDS, ALLOWED = torch.tensor([2, -1, 0]), torch.tensor([1, 0, 1, 1, 1]).bool()


def ours(logits):
    ids, bitmask = IDS.to(logits.device), pack(ALLOWED).to(logits.device)
    return torch.stack(ops.token_logprobs(logits, ids, temperature=1.5, bitmask=bitmask))


def stock(logits):
    log_p = (logits[:, ALLOWED] / 1.5).log_softmax(-1)
    logprobs = torch.stack([log_p[0, 1], 0 * log_p[1, 0], log_p[2, 0]])
    return torch.stack([logprobs, -(log_p.exp() * log_p).sum(-1)])


def test_derivatives_against_finite_differences():
    check_derivatives(ours, torch.randn(3, 5, dtype=torch.float64, requires_grad=True))


@pytest.mark.kernel
def test_derivatives_in_both_modes(device):
    inputs = torch.randn(3, 5), torch.randn(2, 3), torch.randn(3, 5)
    actual = derivatives(ours, *(x.to(device) for x in inputs))
    expected = derivatives(stock, *(x.double() for x in inputs))
    torch.testing.assert_close([x.cpu() for x in actual], [x.float() for x in expected])


@pytest.mark.parametrize(
    "transform",
    [
        func.jacrev,
        func.jacfwd,
        lambda f: func.hessian(lambda x: f(x).square()),
        lambda f: func.jacrev(func.jacfwd(f)),
        lambda f: func.jacrev(func.jacrev(func.jacrev(f))),
    ],
)
def test_derivatives_by_torch_func(transform):
    logits = torch.randn(3, 5, dtype=torch.float64)
    torch.testing.assert_close(transform(ours)(logits), transform(stock)(logits))


@pytest.mark.parametrize("in_dims", [(0, 0, 0), (2, None, None), (None, 1, None), (None, None, 1)])
def test_vmap(device, in_dims):
    def loss(logits, ids, bitmask):
        results = ops.token_logprobs(logits, ids, temperature=2, bitmask=bitmask)
        return (results.logprobs + results.entropy).sum(), results

    batches = torch.randn(4, 3, 7), torch.randint(2, (4, 3)), torch.randint(32, (4, 1)) * 4 + 3
    pairs = [(x.to(device), dim) for x, dim in zip(batches, in_dims, strict=True)]
    inputs = [x[0] if dim is None else x.movedim(0, dim) for x, dim in pairs]
    gradients, results = func.vmap(func.grad(loss, has_aux=True), in_dims)(*inputs)
    for i in range(4):
        logits, ids, bitmask = (x[0 if dim is None else i] for x, dim in pairs)
        oracle = Softmax(logits, ids, 2, bitmask)
        oracle.check(results.logprobs[i], results.entropy[i])
        oracle.check_gradient(gradients[i], *torch.ones(2, 3))


def test_autocast_changes_nothing(device):
    logits, ids = torch.randn(3, 50, device=device), torch.arange(3, device=device)
    with torch.autocast(device.type, torch.bfloat16):
        for x in logits, logits.bfloat16():
            Softmax(x, ids).check(*ops.token_logprobs(x, ids))
