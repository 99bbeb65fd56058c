"""Calls of each operator, for the tests that cover them all."""

import torch

import torch_ascend_ops as ops


def make_ids(shape, device):
    return torch.randint(5, shape, device=device)


def make_floats(shape, device):
    return torch.rand(shape, device=device)


def make_logs(shape, device):
    return make_floats(shape, device).log()


def make_bools(shape, device):
    return make_floats(shape, device) < 0.5


def distances_to_four(ids, **out):
    codes = ids.flatten()[:, None]
    return ops.hamming_distance(codes, torch.arange(4, device=ids.device)[:, None], **out)


# A call on one tensor, with a way to make that tensor. Options go to `out`.
ELEMENTWISE = {
    "population_count": (ops.population_count, make_ids),
    "ndtri": (ops.ndtri, make_floats),
    "ndtri of integers": (ops.ndtri, make_ids),
    "ndtri_exp": (ops.ndtri_exp, make_logs),
    "add_n of one": (lambda x, **out: ops.add_n([x], **out), make_floats),
    "add_n": (lambda x, **out: ops.add_n((x, x.contiguous(), x), **out), make_floats),
}
STATIC = ELEMENTWISE | {
    "pack_bits": (lambda x, **out: ops.pack_bits(torch.stack([x, ~x, x], -1), **out), make_bools),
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

# Each operator once, on ids below 4 and probabilities of the same shape. Results are one tensor.
BY_NAME = {
    "population_count": lambda ids, p: ops.population_count(ids),
    "ndtri": lambda ids, p: ops.ndtri(p),
    "ndtri_exp": lambda ids, p: ops.ndtri_exp(-p),
    "add_n": lambda ids, p: ops.add_n([p, p, p]),
    "bincount": lambda ids, p: ops.bincount(ids, p, size=4),
    "pack_bits": lambda ids, p: ops.pack_bits(ids > 1),
    "hamming_distance": lambda ids, p: distances_to_four(ids),
    "hamming_topk": lambda ids, p: torch.cat(ops.hamming_topk(ids.view(-1, 1), ids.view(-1, 1), 2)),
}
