"""DTensor on two gloo ranks. Run by torchrun; each rank prints "ok"."""

import pytest
import torch
import torch.distributed as dist

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SPECIAL

# isort: split
# After our package, which must then register its rules late.
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.debug import CommDebugMode


def check(function, tensors, placement, expected_placement, communicates=False):
    leaves = [distribute_tensor(t.detach(), mesh, [placement]) for t in tensors]
    for leaf, tensor in zip(leaves, tensors, strict=True):
        leaf.requires_grad_(tensor.requires_grad)
    with CommDebugMode() as communication:
        result = function(*leaves)
    assert (communication.get_total_counts() > 0) == communicates
    assert result.placements == (expected_placement,)
    expected = function(*tensors)
    torch.testing.assert_close(result.full_tensor(), expected)
    if expected.requires_grad:
        (gradient,) = torch.autograd.grad(result.full_tensor().square().sum(), leaves[-1])
        (wanted,) = torch.autograd.grad(expected.square().sum(), tensors[-1])
        torch.testing.assert_close(gradient.full_tensor(), wanted)


def check_codes(ids):
    check(ops.pack_bits, [ids > 2], Shard(0), Shard(0))
    bools = distribute_tensor(ids > 2, mesh, [Shard(1)])
    assert ops.pack_bits(bools).full_tensor().equal(ops.pack_bits(ids > 2))

    check(
        lambda x: ops.pack_bits(x, threshold=2, dtype=torch.int32),
        [ids.float()],
        Shard(0),
        Shard(0),
    )
    for count in 9, 70:
        check(lambda x, count=count: ops.unpack_bits(x, count), [ids], Shard(0), Shard(0))

    whole, rows, columns = (
        distribute_tensor(ids, mesh, [p]) for p in (Replicate(), Shard(0), Shard(1))
    )
    for a, b, placement in (
        (rows, whole, Shard(0)),
        (whole, rows, Shard(1)),
        (columns, columns, Partial()),
    ):
        distances = ops.hamming_distance(a, b)
        assert distances.placements == (placement,)
        assert distances.full_tensor().equal(ops.hamming_distance(ids, ids))
    for k, database in (2, whole), (4, whole), (4, rows), (4, columns):
        for found, wanted in zip(
            ops.hamming_topk(rows, database, k), ops.hamming_topk(ids, ids, k), strict=True
        ):
            assert found.shape == wanted.shape
            assert found.full_tensor().equal(wanted)
            assert database is not whole or found.placements == (Shard(0),)
    for mask, placement in (ids[:, :5] > 1, Shard(0)), (ids[:, 0] > 1, Replicate()):
        found = ops.hamming_topk(rows, whole, 7, mask=distribute_tensor(mask, mesh, [placement]))[1]
        assert found.placements == (Shard(0),)
        assert found.full_tensor().equal(ops.hamming_topk(ids, ids, 7, mask=mask)[1])


def check_masks(ids, p):
    check(lambda mask, p: ops.apply_bitmask(p, mask, 2), [ids, p], Shard(0), Shard(0))
    for placement in Shard(0), Shard(1):
        for tensors in [ids[0]], [ids[:1]], [ids, torch.tensor([4, 1])]:
            logits = distribute_tensor(p.detach(), mesh, [placement])
            mask, *rows = (distribute_tensor(x, mesh, [Replicate()]) for x in tensors)
            masked = torch.ops.torch_ascend_ops.apply_bitmask(logits, mask, 2, *rows)
            expected = torch.ops.torch_ascend_ops.apply_bitmask(p, tensors[0], 2, *tensors[1:])
            assert masked.full_tensor().equal(expected)
        compact = ops.apply_bitmask(logits, mask[:2], rows=rows[0], compact=True).full_tensor()
        assert compact.equal(ops.apply_bitmask(p, ids[:2], rows=tensors[1], compact=True))


def check_logprobs(ids, p):
    def score(*tensors):
        *masks, ids, logits = tensors
        results = ops.token_logprobs(logits, ids, temperature=2, bitmask=(*masks, None)[0])
        return results.logprobs * results.entropy

    logits = torch.rand(*ids.shape, 6, dtype=p.dtype, requires_grad=True)
    for placement in Replicate(), Shard(0), Shard(1):
        for masks in [], [ids[..., None] * 64 + 63]:
            check(score, [*masks, ids, logits], placement, placement)
    whole = [distribute_tensor(x, mesh, [Replicate()]) for x in (ids[0, :1] * 64 + 63, ids)]
    for placement in Shard(0), Shard(2):
        sharded = distribute_tensor(logits.detach(), mesh, [placement])
        for inference in False, True:
            with torch.inference_mode(inference):
                assert score(*whole, sharded).full_tensor().equal(score(ids, logits))


def check_half_sums():
    """Each rank's part overflows."""
    ids, weights = torch.zeros(4, dtype=torch.int64), torch.tensor([6e4, 6e4, -6e4, -5e4]).half()
    check(lambda *x: ops.bincount(*x, size=1), [ids, weights], Shard(0), Replicate(), True)
    check(
        lambda *x: ops.bincount(*x, size=1, dtype=torch.half),
        [ids, weights.int()],
        Shard(0),
        Replicate(),
        True,
    )
    check(
        lambda *x: ops.bincount(*x, size=1, dtype=torch.float), [ids, weights], Shard(0), Partial()
    )


def check_broadcasting(p):
    a, b = p[:, :1], p[0]
    for placements, dim in ([Shard(0), Replicate()], 0), ([Replicate(), Shard(0)], 1):
        pairs = zip((a, b), placements, strict=True)
        found = ops.betaln(*(distribute_tensor(x, mesh, [place]) for x, place in pairs))
        assert found.placements == (Shard(dim),)
        assert found.full_tensor().equal(ops.betaln(a, b))


def main():
    torch.manual_seed(0)
    ids, p = torch.randint(-1, 6, (5, 7)), torch.rand(5, 7, dtype=torch.float64).requires_grad_()
    for placement in Replicate(), Shard(0), Shard(1):
        check(ops.population_count, [ids], placement, placement)
        for case in SPECIAL.values():
            tensors = [x.requires_grad_() for x in case.inputs(p.detach())]
            if case.ints and torch.__version__ < "2.12":  # It seeks the mesh in the first argument.
                with pytest.raises((RuntimeError, ValueError), match="Cannot find device mesh"):
                    check(case.op, tensors, placement, placement)
            else:
                check(case.op, tensors, placement, placement)
        check(lambda p: ops.betainc(2, 0.5, p), [p], placement, placement)
        check(lambda p: ops.add_n([p, p, p]), [p], placement, placement)
        check(lambda p: ops.add_n([p, p], out=p * 0), [p.detach()], placement, placement)
        for size, dim in (4, None), (5, None), (4, 0), (4, -1):
            splits_bins = placement.is_shard() and (dim is None or dim % 2 == placement.dim)

            def count(*tensors, size=size, dim=dim):
                return ops.bincount(*tensors, size=size, dim=dim)

            for tensors in [ids], [ids, p]:
                check(count, tensors, placement, Partial() if splits_bins else placement)
    check_broadcasting(p.detach())
    check_half_sums()
    check_codes(ids)
    check_masks(ids, p)
    check_logprobs(ids, p)
    check(ops.bincount, [ids.abs()], Shard(0), Partial(), communicates=True)
    sharded = distribute_tensor(torch.tensor([0, 1, 1, 3]), mesh, [Shard(0)])
    for bincount in ops.bincount, torch.ops.torch_ascend_ops.bincount:
        assert bincount(sharded, size=sharded.max()).full_tensor().tolist() == [1, 2, 0]
        assert bincount(sharded, size=sharded.sum()).full_tensor().tolist() == [1, 2, 0, 1, 0]
    with torch.inference_mode():
        for bincount in ops.bincount, torch.ops.torch_ascend_ops.bincount:
            assert bincount(sharded, size=sharded.max()).full_tensor().tolist() == [1, 2, 0]
            assert bincount(sharded).full_tensor().tolist() == [1, 2, 0, 1]
    with pytest.raises(ValueError, match="input holds the id -1"):
        ops.bincount(distribute_tensor(torch.tensor([-1, 9]), mesh, [Shard(0)]))

    partial = DTensor.from_local(torch.full((4,), 0.125 + dist.get_rank() / 4), mesh, [Partial()])
    with CommDebugMode() as communication:
        total = ops.add_n([partial, partial])
    assert (total.placements, communication.get_total_counts()) == ((Partial(),), 0)
    assert total.full_tensor().tolist() == [1] * 4
    assert ops.ndtri(partial).full_tensor().tolist() == [0] * 4
    check(lambda x: ops.add_n([x, x], dtype=torch.float32), [ids], Shard(0), Shard(0))
    check(lambda x: ops.add_n([x, x], dtype=torch.float64), [ids], Shard(0), Shard(0))
    check(lambda x: ops.bincount(x, size=4, dtype=torch.float32), [ids], Shard(0), Partial())
    wrong = distribute_tensor(
        torch.zeros(4, 2, dtype=torch.float8_e5m2), mesh, [Replicate()], src_data_rank=None
    )
    for op in ops.population_count, ops.ndtri, ops.ndtri_exp, ops.bincount, ops.pack_bits:
        for inference in False, True:
            with (
                torch.inference_mode(inference),
                pytest.raises(TypeError, match="input has dtype float8"),
            ):
                op(wrong)
    print("ok")


if __name__ == "__main__":
    mesh = dist.init_device_mesh("cpu", (2,))
    main()
    dist.destroy_process_group()
