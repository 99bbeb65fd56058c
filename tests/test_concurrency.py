"""Threads, forked workers and several ranks."""

import pytest
from support import ROOT, run_python, torchrun


def test_first_calls_from_many_threads(device):
    assert run_python(ROOT / "tests/first_calls.py", "threads", device).endswith("ok\n")


@pytest.mark.parametrize("ways", [["forks"], ["threads", "forks"]], ids=" then ".join)
def test_calls_in_forked_workers(ways):
    assert run_python(ROOT / "tests/first_calls.py", *ways, "cpu").endswith("ok\n")


def test_dtensor_on_two_ranks():
    assert torchrun(ROOT / "tests/sharded.py").count("ok") >= 2


def test_sharding_rules_are_registered_if_dtensor_was_imported_first():
    program = """if True:
        import torch, torch.distributed as dist, torch.distributed.tensor as dt
        import torch_ascend_ops as ops
        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        mesh = dt.init_device_mesh("cpu", (1,))
        print(ops.ndtri(dt.distribute_tensor(torch.rand(4), mesh, [dt.Shard(0)])).placements)
    """
    assert "(Shard(dim=0),)" in run_python("-c", program, GLOO_SOCKET_IFNAME="lo")
