"""What only an NPU can get wrong: queues, streams, devices, lifetimes and formats."""

import pytest
import torch
from support import SIMULATED, assert_identical
from support.calls import runnable

import torch_ascend_ops as ops

pytestmark = [pytest.mark.npu, pytest.mark.sanitize]

FRACTAL_NZ = 29

# Each takes small whole numbers, as int32.
CALLS = {
    "population_count": ops.population_count,
    "ndtri": lambda x: (ops.ndtri(x / 8) * 100).round(),
    "ndtri_exp": lambda x: (ops.ndtri_exp(x / -8) * 100).round(),
    "pack_bits": lambda x: ops.pack_bits(x > 3),
    "unpack_bits": ops.unpack_bits,
    "apply_bitmask": lambda x: ops.apply_bitmask(x.float(), x),
    "hamming_distance": lambda x: ops.hamming_distance(x[:3], x),
    "hamming_topk": lambda x: torch.cat(ops.hamming_topk(x[:3], x, 4)),
    "add_n": lambda x: ops.add_n([x, x, x]),
    "add_n with a workspace": lambda x: ops.add_n([x] * 70),
    "bincount": lambda x: ops.bincount(x, size=8),
    "bincount with a workspace": lambda x: ops.bincount(x, x.float(), size=8),
}
CALLS = runnable(CALLS)
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@pytest.fixture
def values():
    return torch.randint(1, 8, (70, 90), dtype=torch.int32)


@every_call
def test_a_call_waits_its_turn_in_a_busy_task_queue(call, values):
    versions = [values.roll(shift) for shift in range(20)]
    sources = [version.npu() for version in versions]
    buffer, results = torch.zeros_like(sources[0]), []
    for source in sources:
        for _ in range(20):
            buffer.copy_(sources[0])
        results.append(call(buffer.copy_(source)))
    for result, version in zip(results, versions, strict=True):
        assert_identical(result, call(version))


@every_call
def test_a_call_runs_on_the_current_stream(call, values):
    source = values.npu()
    buffer = torch.zeros_like(source)
    torch.npu.synchronize()
    with torch.npu.stream(torch.npu.Stream()):
        result = call(buffer.copy_(source)).cpu()
    assert_identical(result, call(values))


@every_call
def test_a_call_runs_on_the_device_of_its_input(call, values):
    if torch.npu.device_count() < 2:
        pytest.skip("needs two devices")
    result = call(values.to("npu:1"))
    assert (result.device.index, torch.npu.current_device()) == (1, 0)
    assert_identical(result, call(values))
    with pytest.raises(ValueError, match="is on npu:1"):
        ops.add_n([values.npu(), values.to("npu:1")])


@every_call
@pytest.mark.parametrize("step", [1, 2])
def test_an_input_may_be_freed_straight_after_the_call(call, values, step):
    zeros = torch.zeros_like(values).npu()
    result = call(values.npu()[:, ::step])
    reusing_its_memory = [zeros.clone() for _ in range(80)]
    assert_identical(result, call(values[:, ::step]))
    assert not reusing_its_memory[0].any()


FORMAT_CALLS = {
    "population_count": lambda ids, p: ops.population_count(ids),
    "ndtri": lambda ids, p: (ops.ndtri(p).float() * 10).round(),
    "add_n": lambda ids, p: ops.add_n([p, p]),
    "apply_bitmask": lambda ids, p: ops.apply_bitmask(p, ids),
    "token_logprobs": lambda ids, p: (
        ops.token_logprobs(p, ids.amin(1), bitmask=ids).entropy.mul(10).round()
    ),
    "hamming_distance": lambda ids, p: ops.hamming_distance(ids, ids),
    "hamming_topk": lambda ids, p: torch.cat(ops.hamming_topk(ids, ids, 3)),
    "bincount": lambda ids, p: ops.bincount(ids, p),
    "bincount along dim": lambda ids, p: ops.bincount(ids, p, size=8, dim=0),
}


@pytest.mark.parametrize("name", runnable(FORMAT_CALLS))
def test_a_private_format(name, values):
    import torch_npu

    if SIMULATED and "950" not in torch.npu.get_device_name():
        pytest.skip("torch_npu converts formats on this chip by calls that are not simulated")
    call = FORMAT_CALLS[name]
    inputs = values, (values / 8).half()
    tiled = [torch_npu.npu_format_cast(tensor.npu(), FRACTAL_NZ) for tensor in inputs]
    assert [torch_npu.get_npu_format(tensor) for tensor in tiled] == [FRACTAL_NZ] * 2
    assert_identical(call(*tiled), call(*inputs))


@pytest.mark.parametrize("size", [7, 100_000])
def test_float_sums_repeat_their_bits(size):
    ids = torch.randint(7, (200_000,), device="npu")
    weights = torch.randn(200_000, device="npu") * 10 ** (6 * torch.rand(200_000, device="npu"))
    first, *others = (ops.bincount(ids, weights, size=size) for _ in range(3))
    for other in others:
        assert_identical(other, first)


@pytest.mark.kernel
def test_strict_mode_refuses_only_what_has_no_kernel(values, monkeypatch):
    monkeypatch.setenv("TORCH_ASCEND_OPS_STRICT", "1")
    for call in CALLS.values():
        assert_identical(call(values.npu()), call(values))
    doubles = values.double().npu()
    for call in ops.ndtri, lambda x: ops.add_n([x]), lambda x: ops.bincount(values.npu(), x):
        with pytest.raises(RuntimeError, match=r"no NPU kernel for float64.*STRICT=1 forbids"):
            call(doubles)
