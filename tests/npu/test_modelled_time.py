"""Ceilings on the modelled time of each kernel, on the default SoC. Nothing here is timed."""

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import ONE_ARGUMENT, SPECIAL

pytestmark = pytest.mark.sim

LENGTH = 2**22
BYTES_PER_NS = 1600
ALLOWANCE_NS = 6000


def bytes_in(value):
    if isinstance(value, list | tuple):
        return sum(map(bytes_in, value))
    return value.nbytes if isinstance(value, torch.Tensor) else 0


@pytest.fixture
def within(measure):
    """Calls an operator, and returns its result.

    It may take `factor` times its memory bound and a launch, or else `microseconds` in all.
    """

    def call(factor, operator, *tensors, microseconds=None, **options):
        result, spent = measure(operator, *tensors, **options)
        bound_ns = bytes_in([tensors, result]) / BYTES_PER_NS
        ceiling_ns = factor * bound_ns + ALLOWANCE_NS if factor else 1000 * microseconds
        assert bound_ns <= spent["modelled_ns"] <= ceiling_ns
        assert (spent["tasks"], spent["host_waits"]) == (spent["launches"], 0)  # So no memset.
        return result

    return call


@pytest.mark.parametrize("dtype", [torch.int8, torch.int16, torch.int32, torch.int64], ids=str)
def test_population_count(within, dtype):
    within(1.3, ops.population_count, torch.randint(100, (4 * LENGTH,), dtype=dtype).npu())


# In microseconds, with the launch. In the gamma functions, every lane pays for reflection.
CEILINGS = {"ndtri": 33, "ndtr": 33, "erfcx": 33, "ndtri_exp": 46, "digamma": 54, "gammaln": 72}
CEILINGS |= {"xlog1py": 42}


@pytest.mark.parametrize("name", [*ONE_ARGUMENT, "xlog1py"])
def test_formulas_on_registers(within, name):
    inputs = (x.npu() for x in SPECIAL[name].draw(LENGTH))
    within(None, SPECIAL[name].op, *inputs, microseconds=CEILINGS.get(name, 38))


@pytest.mark.parametrize(
    ("call", "ns_each"),
    [
        pytest.param(ops.betainc, 0.39, id="betainc"),
        pytest.param(lambda a, b, p: ops.betaln(a, b), 0.15, id="betaln"),
        pytest.param(lambda a, b, p: ops.gammainc(a, b), 0.21, id="gammainc"),
        pytest.param(lambda a, b, p: ops.gammaincc(a, b), 0.21, id="gammaincc"),
        pytest.param(lambda a, b, p: ops.polygamma(2, a), 0.16, id="polygamma"),
        pytest.param(lambda a, b, p: torch._standard_gamma(a), 0.15, id="gamma"),
        pytest.param(lambda a, b, p: torch._sample_dirichlet(a.view(-1, 16)), 0.26, id="Dirichlet"),
        pytest.param(lambda a, b, p: torch.poisson(a), 0.21, id="Poisson"),
        pytest.param(lambda a, b, p: torch.binomial(a, p), 0.32, id="binomial"),
    ],
)
def test_formulas_on_threads(accelerated, measure, call, ns_each):
    count = 72 * 2048
    _, spent = measure(call, *(x.npu() for x in SPECIAL["betainc"].draw(count)))
    assert 0 < spent["modelled_ns"] <= ns_each * count + ALLOWANCE_NS
    assert (spent["tasks"], spent["host_waits"]) == (spent["launches"], 0)


@pytest.mark.parametrize(
    ("quantile", "mass"),
    [
        ("betaincinv", "betainc"),
        ("gammaincinv", "gammainc"),
        ("gammainccinv", "gammaincc"),
        ("stdtrit", "stdtr"),
    ],
)
def test_a_quantile_takes_at_most_five_times_its_distribution_function(measure, quantile, mass):
    def spent(name):
        inputs = (x.npu() for x in SPECIAL[name].draw(72 * 256))
        return measure(SPECIAL[name].op, *inputs)[1]["vector_ns"]

    assert 0 < spent(quantile) <= 5 * spent(mass)


@pytest.mark.parametrize("count", [2, 8])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_add_n(within, dtype, count):
    within(1.3, ops.add_n, torch.ones(count, LENGTH, dtype=dtype).npu().unbind())


@pytest.mark.parametrize(("width", "factor"), [(1024, 1.3), (1001, 1.5), (100, 1.6)])
def test_pack_bits(within, width, factor):
    within(factor, ops.pack_bits, (torch.rand(4 * LENGTH // width, width) < 0.5).npu())


def assert_near_the_bound(measure, operator, *tensors, **options):
    """In one launch, and with no allowance for it."""
    result, spent = measure(operator, *tensors, **options)
    assert spent["modelled_ns"] <= 1.5 * bytes_in([tensors, result]) / BYTES_PER_NS
    assert (spent["tasks"], spent["launches"], spent["host_waits"]) == (1, 1, 0)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_apply_bitmask(measure, dtype):
    logits = torch.ones(32, 151_936, dtype=dtype).npu()
    bitmask = torch.randint(2**31, (32, 4748), dtype=torch.int32).npu()
    assert_near_the_bound(measure, ops.apply_bitmask, logits, bitmask, out=logits)


@pytest.mark.parametrize(
    ("shape", "dtype", "has_mask", "factor"),
    [
        ((4, 151_936), torch.bfloat16, False, 2.5),
        ((4, 151_936), torch.float32, True, 2.5),
        ((64, 151_936), torch.bfloat16, True, 1.5),
        ((2048, 1000), torch.bfloat16, False, 2.5),
        pytest.param((64, 151_936), torch.float32, False, 1.5, marks=pytest.mark.slow),
        pytest.param((1024, 151_936), torch.bfloat16, True, 1.5, marks=pytest.mark.slow),
        pytest.param((1024, 151_936), torch.float32, False, 1.5, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_token_logprobs(measure, shape, dtype, has_mask, factor):
    launch_ns = 5000
    logits = torch.ones(shape, dtype=dtype).npu().requires_grad_()
    ids, upstream = torch.zeros(shape[0]).long().npu(), torch.ones(shape[0]).npu()
    bitmask = torch.full((shape[0], shape[1] // 32), 7).int().npu() if has_mask else None
    results, forward = measure(ops.token_logprobs, logits, ids, bitmask=bitmask)
    _, backward = measure(torch.autograd.grad, results, logits, [upstream] * 2)
    read = logits.nbytes + (bitmask.nbytes if has_mask else 0)
    for spent, moved, launches in (forward, read, 2), (backward, read + logits.nbytes, 1):
        assert spent["modelled_ns"] <= factor * moved / BYTES_PER_NS + launches * launch_ns
        assert read <= spent["gm_bytes_read"] <= 1.05 * read  # So the logits are read once.
        assert (spent["tasks"], spent["launches"], spent["host_waits"]) == (launches, launches, 0)


def test_pack_bits_of_floats(measure):
    assert_near_the_bound(measure, ops.pack_bits, torch.randn(8192, 768).npu(), threshold=0)


def test_unpack_bits(measure):
    assert_near_the_bound(measure, ops.unpack_bits, codes_of_256_bits(LENGTH // 48))


@pytest.mark.parametrize("length", [5, 100])
def test_short_rows_of_bits_have_no_cliff(within, length):
    logits = torch.randn(LENGTH // 4 // length, length).npu()
    words = within(3, ops.pack_bits, logits, threshold=0, dtype=torch.int32)
    within(3, ops.unpack_bits, words, count=length)
    within(3, ops.apply_bitmask, logits, words)


def uniform(bins, count=LENGTH):
    return torch.randint(bins, (count,), dtype=torch.int32)


def one_id(bins, count=LENGTH):
    return torch.full((count,), bins - 1, dtype=torch.int32)


def zipf(bins, count=LENGTH):
    return (bins ** torch.rand(count)).int() - 1


@pytest.mark.parametrize("pattern", [uniform, one_id])
@pytest.mark.parametrize(("bins", "ceiling"), [(3, 27), (256, 27), (2049, 76), (50_000, 76)])
def test_bincount(within, bins, ceiling, pattern):
    ids = pattern(bins)
    counts = within(None, ops.bincount, ids.npu(), size=bins, microseconds=ceiling)
    assert counts.tolist() == np.bincount(ids, minlength=bins).tolist()


@pytest.mark.parametrize(
    ("bins", "power", "ceiling"), [(256, 1, 76), (256, 3, 173), (50_000, 1, 162)]
)
def test_bincount_of_float32_weights(within, bins, power, ceiling):
    ids, weights = uniform(bins), torch.randn(LENGTH) ** power  # Cubes have too wide a range.
    sums = within(None, ops.bincount, ids.npu(), weights.npu(), size=bins, microseconds=ceiling)
    np.testing.assert_allclose(sums.cpu(), np.bincount(ids, weights), rtol=2**-23)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64], ids=str)
@pytest.mark.parametrize("count", [1000, 8192])
def test_bincount_for_expert_routing(measure, count, dtype):
    _, spent = measure(ops.bincount, zipf(256, count).to(dtype).npu(), size=256)
    assert spent["tasks"] == 1
    assert spent["modelled_ns"] <= ALLOWANCE_NS


@pytest.mark.parametrize(
    ("shape", "dtype", "bins", "pattern", "factor"),
    [
        ((1, LENGTH), torch.int64, 256, uniform, 2),
        ((1, LENGTH), torch.int64, 50_000, uniform, 8),
        ((64, LENGTH // 64), torch.int32, 256, uniform, 2),
        ((4096, LENGTH // 4096), torch.int32, 256, uniform, 2),
        ((LENGTH // 128, 32), torch.int32, 16, uniform, 8),
        ((1, LENGTH), torch.int32, 150_000, zipf, 20),
        ((1, LENGTH // 4), torch.int32, 1_000_000, uniform, 20),
        ((1, LENGTH // 4), torch.int32, 1_000_000, one_id, 20),
    ],
)
def test_bincount_has_no_cliff(within, shape, dtype, bins, pattern, factor):
    ids = pattern(bins, shape[0] * shape[1]).view(shape)
    counts = within(factor, ops.bincount, ids.to(dtype).npu(), size=bins, dim=1)
    expected = torch.zeros(shape[0], bins, dtype=torch.int64)
    assert torch.equal(counts.cpu(), expected.scatter_add(1, ids.long(), torch.ones(shape).long()))


def codes_of_256_bits(count):
    return torch.randint(256, (count, 32), dtype=torch.uint8).npu()


def test_hamming_distance(measure):
    _, spent = measure(ops.hamming_distance, codes_of_256_bits(128), codes_of_256_bits(65_536))
    assert spent["modelled_ns"] <= 128 * 65_536 / 100 + ALLOWANCE_NS


@pytest.mark.parametrize(("queries", "rows"), [(256, 65_536), (40, 250_000)])
def test_hamming_topk(measure, queries, rows):
    _, spent = measure(ops.hamming_topk, codes_of_256_bits(queries), codes_of_256_bits(rows), 10)
    assert spent["modelled_ns"] <= queries * rows / 60 + ALLOWANCE_NS
    assert spent["gm_bytes_read"] + spent["gm_bytes_written"] <= 2 * queries * rows
    assert (spent["tasks"], spent["host_waits"]) == (spent["launches"], 0)


def test_hamming_topk_of_many_neighbours(within):
    within(
        None,
        ops.hamming_topk,
        codes_of_256_bits(32),
        codes_of_256_bits(65_536),
        1000,
        microseconds=110,
    )


@pytest.mark.parametrize("shape", [(65_536,), (40, 65_536)], ids=str)
def test_a_filter_costs_a_search_little(measure, shape):
    arguments = codes_of_256_bits(40), codes_of_256_bits(65_536), 10
    _, plain = measure(ops.hamming_topk, *arguments)
    mask = (torch.rand(shape) < 0.5).npu()
    _, filtered = measure(ops.hamming_topk, *arguments, mask=mask, max_distance=100)
    assert filtered["modelled_ns"] <= 1.25 * plain["modelled_ns"]
    assert (filtered["tasks"], filtered["host_waits"]) == (plain["launches"], 0)
