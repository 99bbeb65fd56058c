"""Calls of each operator, for the tests that cover them all."""

import torch

import torch_ascend_ops as ops
from support import COMPOSED_ON
from torch_ascend_ops._selftest.cases import OPERATORS
from torch_ascend_ops._selftest.special import ONE_ARGUMENT, SPECIAL


def runnable(calls):
    """In a run of the composed forms, drops the calls named after a special function."""
    return {
        name: x for name, x in calls.items() if not COMPOSED_ON or name.split()[0] not in SPECIAL
    }


def make_ids(shape, device):
    return torch.randint(5, shape, device=device)


def make_floats(shape, device):
    return torch.rand(shape, device=device)


def special_call(case):
    """Several arguments all get the one tensor, so it lies in (0, 1), where each is valid."""
    if case.has_one_argument:
        return case.op, lambda shape, device: case.inputs(make_floats(shape, device))[0]
    return lambda x, **out: case.op(*[x] * len(case.typical), **out), make_floats


def make_bools(shape, device):
    return make_floats(shape, device) < 0.5


def distances_to_four(ids, **out):
    codes = ids.flatten()[:, None]
    return ops.hamming_distance(codes, torch.arange(4, device=ids.device)[:, None], **out)


def mask_by_place(x, **out):
    return ops.apply_bitmask(x, torch.tensor(0x5A5A_F0F0_3C3C_9696, device=x.device), **out)


# A call on one tensor, with a way to make that tensor. Options go to `out`. Of the special
# functions of several arguments, one of each kind stands for all.
ELEMENTWISE = {
    "population_count": (ops.population_count, make_ids),
    **{
        name: special_call(SPECIAL[name])
        for name in [*ONE_ARGUMENT, "polygamma", "xlog1py", "betainc"]
    },
    "ndtri of integers": (ops.ndtri, make_ids),
    "add_n of one": (lambda x, **out: ops.add_n([x], **out), make_floats),
    "add_n": (lambda x, **out: ops.add_n((x, x.contiguous(), x), **out), make_floats),
    "apply_bitmask": (mask_by_place, make_floats),
}
ELEMENTWISE = runnable(ELEMENTWISE)
STATIC = ELEMENTWISE | {
    "pack_bits": (lambda x, **out: ops.pack_bits(torch.stack([x, ~x, x], -1), **out), make_bools),
    "unpack_bits": (lambda ids, **out: ops.unpack_bits(ids[..., None], 7, **out), make_ids),
    "hamming_distance": (distances_to_four, make_ids),
    "bincount": (lambda ids, **out: ops.bincount(ids, size=4, **out), make_ids),
    "bincount of int8 weights": (
        lambda ids, **out: ops.bincount(ids, ids.char(), size=4, **out),
        make_ids,
    ),
    "bincount along dim": (
        lambda ids, **out: ops.bincount(ids, ids.half(), size=4, dim=0, **out),
        make_ids,
    ),
}

BY_NAME = runnable({name: operator.call for name, operator in OPERATORS.items()})
