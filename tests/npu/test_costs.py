"""The bytes, launches and waits of each kernel on the simulated core."""

import re

import pytest
import torch
from support import HALVES, ROOT, SIGNED, run_python

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import ONE_ARGUMENT

pytestmark = pytest.mark.sim

LENGTH = 2**21 + 77


@pytest.fixture
def cost(measure):
    return lambda *arguments, **options: measure(*arguments, **options)[1]


def assert_one_pass(spent, read, written):
    assert (spent["gm_bytes_read"], spent["gm_bytes_written"]) == (read, written)
    assert (spent["launches"], spent["host_waits"]) == (1, 0)


@pytest.mark.parametrize("dtype", SIGNED, ids=str)
def test_population_count(cost, dtype):
    words = torch.zeros(LENGTH + 1, dtype=dtype, device="npu")[1:]
    spent = cost(ops.population_count, words)
    assert_one_pass(spent, words.nbytes, LENGTH)
    assert 0 < spent["vector_cycles"] / (words.nbytes / 256) <= 25


@pytest.mark.parametrize("dtype", [*HALVES, torch.float32], ids=str)
def test_ndtri(cost, dtype):
    p = torch.rand(LENGTH, dtype=dtype, device="npu", requires_grad=True)
    spent = cost(ops.ndtri, p)
    assert_one_pass(spent, p.nbytes, p.nbytes)
    assert_one_pass(cost(ops.ndtri(p).backward, p.detach()), 2 * p.nbytes, p.nbytes)


@pytest.mark.parametrize("name", ONE_ARGUMENT)
def test_special_functions(cost, name):
    case = ONE_ARGUMENT[name]
    x = case.draw(LENGTH // 8)[0].npu().requires_grad_()
    assert_one_pass(cost(case.op, x), x.nbytes, x.nbytes)
    assert_one_pass(cost(case.op(x).backward, x.detach()), 2 * x.nbytes, x.nbytes)


@pytest.mark.parametrize("length", [1024, 1021])
def test_pack_bits(cost, length):
    bools = torch.ones(300, length, dtype=torch.bool, device="npu")
    assert_one_pass(cost(ops.pack_bits, bools), bools.nbytes, 300 * 128)


@pytest.mark.parametrize("count", [1, 2, 64])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int64], ids=str)
def test_add_n(cost, dtype, count):
    tensors = torch.zeros(count, 100_003, dtype=dtype, device="npu")
    assert_one_pass(cost(ops.add_n, tensors.unbind()), tensors.nbytes, tensors[0].nbytes)


@pytest.mark.parametrize("dim", [None, 0, 1])
@pytest.mark.parametrize(("size", "waits"), [(9, 0), (torch.tensor(9), 0), (None, 1)])
def test_bincount_waits_only_to_learn_its_size(cost, size, waits, dim):
    ids = torch.randint(9, (30, 40), device="npu").t()
    weights = torch.rand(40, 30, device="npu", requires_grad=True)

    def forward_and_backward():
        ops.bincount(ids, weights, size=size, dim=dim).sum().backward()

    assert cost(forward_and_backward)["host_waits"] == waits


READ_ONCE = {
    "ndtri": lambda x: ops.ndtri(x),
    "add_n": lambda x: ops.add_n(x.unbind()),
    "population_count": lambda x: ops.population_count(x.view(torch.int32)),
    "pack_bits": lambda x: ops.pack_bits(x, threshold=0),
    "pack_bits of short rows": lambda x: ops.pack_bits(x.view(-1, 10), threshold=0),
    "apply_bitmask": lambda x: ops.apply_bitmask(x, x[:, :80].view(torch.int32)),
    "bincount": lambda x: ops.bincount(x.view(torch.int32), size=9),
}


@pytest.mark.parametrize("call", READ_ONCE.values(), ids=READ_ONCE)
def test_only_inputs_larger_than_l2_bypass_it(sim, cost, call):
    x = torch.rand(4, 2560).npu()
    try:
        for l2_bytes, bypassing in (x.nbytes, 0), (x.nbytes - 1, x.nbytes):
            sim.set_setting("l2_bytes", l2_bytes)
            assert cost(call, x)["gm_bytes_past_l2"] == bypassing
    finally:
        sim.set_setting("l2_bytes", 0)


@pytest.mark.slow
def test_the_npu_benchmark_prints_each_case_beside_its_bound():
    table = run_python(ROOT / "benchmarks/npu.py", "--length=1")
    assert re.search(r"\| ndtri float32 \| 0\.3 \| [4-9]\.\d \| 1 \|", table)
    assert re.search(r"\| bincount 256 bins \|.*\| \d+\.\d \|\n", table)  # The peer's time.
