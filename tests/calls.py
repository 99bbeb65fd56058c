"""A call of each operator on one tensor, with a way to make that tensor. Options go to `out`."""

import torch

import torch_ascend_ops as ops


def make_ids(shape, device):
    return torch.randint(5, shape, device=device)


def make_floats(shape, device):
    return torch.rand(shape, device=device)


ELEMENTWISE = {
    "population_count": (ops.population_count, make_ids),
    "ndtri": (ops.ndtri, make_floats),
    "ndtri of integers": (ops.ndtri, make_ids),
    "add_n of one": (lambda x, **out: ops.add_n([x], **out), make_floats),
    "add_n": (lambda x, **out: ops.add_n((x, x.contiguous(), x), **out), make_floats),
}
STATIC = ELEMENTWISE | {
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
