"""The stand-in runtime must be as unforgiving as a device, or other tests would prove little."""

import ctypes

import pytest
import torch
from support import run_python

pytestmark = pytest.mark.sim

PLAIN, FRACTAL_NZ = 2, 29
REAL_DTYPES = [
    *(torch.bool, torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    *(torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
]


def queue_failing_work():
    """The runtime cannot convert float8, and finds that out only when the copy runs."""
    torch.empty(4, device="npu").copy_(torch.empty(4, dtype=torch.float8_e5m2, device="npu"))


@pytest.mark.parametrize(
    "produce",
    [lambda x: x.add_(1), lambda x: x.copy_(x + 1), lambda x: torch.add(x, 1, out=x)],
    ids=["in_place", "copy", "out"],
)
@pytest.mark.parametrize("waits", [False, True])
def test_another_streams_work_is_seen_only_after_a_wait(produce, waits):
    x = torch.zeros(8, device="npu")
    torch.npu.synchronize()
    side = torch.npu.Stream()
    with torch.npu.stream(side):
        produce(x)
    if waits:
        torch.npu.current_stream().wait_stream(side)
    assert x.sum().item() == (8 if waits else 0)
    torch.npu.synchronize()
    assert x.sum().item() == 8


def test_a_non_blocking_copy_arrives_when_its_event_is_waited_for():
    host = torch.zeros(8).pin_memory()
    host.copy_(torch.ones(8, device="npu"), non_blocking=True)
    event = torch.npu.current_stream().record_event()
    assert not event.query()
    assert host.sum() == 0
    event.synchronize()
    assert host.sum() == 8


def test_fresh_memory_holds_garbage():
    torch.npu.empty_cache()
    assert torch.empty(30 << 20, dtype=torch.uint8, device="npu")[-64:].cpu().all()


def test_it_starts_with_zero_counters_under_a_cap_on_address_space():
    program = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (9 * 10**9,) * 2)
        import ascend_sim, pytest, torch, torch_ascend_ops as ops
        before = ascend_sim.counters()
        assert set(before.values()) == {0}
        with pytest.raises(torch.OutOfMemoryError):
            torch.empty(9 * 10**9, dtype=torch.uint8, device="npu")
        for device in "npu:0", "npu:1":
            assert ops.population_count(torch.tensor([7], device=device)).item() == 3
        assert ascend_sim.counters().keys() == before.keys()
    """
    run_python("-c", program)


def test_the_second_device():
    x = torch.arange(6.0, device="npu:1").view(2, 3)
    doubled = x * 2
    assert doubled.device == torch.device("npu:1")
    assert torch.npu.current_device() == 0
    assert doubled.to("npu:0").tolist() == [[0, 2, 4], [6, 8, 10]]
    with pytest.raises(RuntimeError, match="same device"):
        x + x.to("npu:0")


@pytest.mark.parametrize(
    "wait",
    [lambda x: torch.npu.synchronize(), torch.Tensor.cpu, torch.Tensor.item, torch.nonzero],
    ids=["synchronize", "cpu", "item", "nonzero"],
)
def test_failed_work_fails_the_next_wait_and_no_other(wait):
    queue_failing_work()
    x = torch.ones(1, device="npu")
    with pytest.raises(RuntimeError, match="cannot convert aclDataType"):
        wait(x)
    assert (x + 1).item() == 2


def test_only_reading_a_result_counts_as_a_wait(sim):
    x = torch.randn(4, 4, device="npu")
    before = sim.counters()["host_waits"]
    y = (x @ x).sort().values.masked_fill(x > 0, 1).t().contiguous()[x.argmax(0)]
    assert sim.counters()["host_waits"] == before
    for waits, read in enumerate([y.cpu, y.sum().item, y.nonzero, lambda: y[y > 0]], start=1):
        read()
        assert sim.counters()["host_waits"] == before + waits
    assert sim.counters()["live_descriptors"] == 0


@pytest.mark.parametrize("source", REAL_DTYPES, ids=str)
def test_copies_convert_as_on_the_cpu(source):
    x = (torch.rand(5, 7) * 100).to(source)
    for target in [*REAL_DTYPES, torch.complex64, torch.complex128]:
        converted = torch.empty(7, 5, dtype=target, device="npu").copy_(x.npu().t())
        assert converted.tolist() == x.t().to(target).tolist()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_every_16_bit_float_converts_and_rounds_as_on_the_cpu(dtype):
    every = torch.arange(1 << 16).to(torch.int16).view(dtype)
    ties = (every[1:].float() + every[:-1].float()) / 2
    for x, target in [(every, torch.float32), (ties, dtype), (ties * 1.0001, dtype)]:
        actual = x.npu().to(target).cpu()
        torch.testing.assert_close(actual, x.to(target), rtol=0, atol=0, equal_nan=True)


def test_random_numbers_follow_the_devices_seed():
    torch.npu.manual_seed(1)
    first, second = torch.rand(8, device="npu"), torch.rand(8, device="npu")
    torch.npu.manual_seed(1)
    assert torch.equal(torch.rand(8, device="npu"), first)
    assert not torch.equal(first, second)


def test_training_matches_the_cpu():
    def train(device):
        torch.manual_seed(0)
        layers = [torch.nn.Linear(4, 8), torch.nn.LayerNorm(8), torch.nn.GELU()]
        model = torch.nn.Sequential(*layers, torch.nn.Linear(8, 3)).to(device)
        x, labels = torch.randn(16, 4).to(device), torch.randint(3, (16,)).to(device)
        optimiser = torch.optim.Adam(model.parameters())
        for _ in range(3):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(x), labels).backward()
            optimiser.step()
        return model(x).cpu()

    torch.testing.assert_close(train("npu"), train("cpu"))


def test_gradcheck_and_compile():
    def function(x):
        return torch.nn.functional.pad(x.sin() @ x.t(), (1, 0))[1:].sum(0)

    x = torch.randn(3, 2, dtype=torch.float64, device="npu", requires_grad=True)
    assert torch.autograd.gradcheck(function, x)
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(x), function(x))


def test_a_private_format_rearranges_storage():
    import torch_npu

    x = torch.arange(2 * 20 * 40).view(2, 20, 40).half()
    tiled = torch_npu.npu_format_cast(x.npu(), FRACTAL_NZ)
    assert torch_npu.get_npu_format(tiled) == FRACTAL_NZ
    torch.npu.synchronize()
    assert ctypes.string_at(tiled.data_ptr(), 64) == x[0, :2, :16].numpy().tobytes()
    assert torch.equal(torch_npu.npu_format_cast(tiled, PLAIN).cpu(), x)
    assert torch.equal((tiled * 1).cpu(), x)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64, torch.float32], ids=str)
def test_histc_counts_in_the_dtype_of_its_input(measure, dtype):
    ids = torch.tensor([0, 3, 3, 4, 1], dtype=dtype).npu()
    counts, spent = measure(torch.histc, ids, bins=4, min=0, max=3)
    assert (counts.dtype, counts.tolist(), spent["host_waits"]) == (dtype, [1, 1, 0, 2], 0)
    assert torch.histc(ids, 4, 0, 3, out=ids.new_empty(0)).tolist() == [1, 1, 0, 2]
    assert measure(torch.histc, ids, bins=4)[1]["host_waits"] > 0
