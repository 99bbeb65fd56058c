"""Bad arguments raise the same error for real, meta and fake tensors, empty or not."""

import re
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode

import torch_ascend_ops as ops

pytestmark = pytest.mark.sanitize

raw = torch.ops.torch_ascend_ops

# Each call takes `ids` and `p`: an int64 and a float32 tensor of one shape, with two dimensions.
TYPE_ERRORS = {
    "population_count: input has dtype float32, but must be one of bool, int8,": (
        lambda ids, p: ops.population_count(p)
    ),
    "population_count: input must be a tensor, but got None": (
        lambda ids, p: ops.population_count(None)
    ),
    "ndtri: input has dtype complex64, but must be one of float16,": (
        lambda ids, p: ops.ndtri(p.cfloat())
    ),
    "ndtri: input has dtype float8_e5m2": lambda ids, p: ops.ndtri(
        p.char().view(torch.float8_e5m2)
    ),
    "ndtri: input must be a tensor, but got None": lambda ids, p: ops.ndtri(None),
    "_ndtri_backward: grad has dtype float16": lambda ids, p: raw._ndtri_backward(p.half(), p),
    "add_n: tensors[0] has dtype bool, but must be one of int8,": (
        lambda ids, p: ops.add_n([p.bool()])
    ),
    "add_n: tensors[2] has dtype int64, but must have the dtype of tensors[0], float32": (
        lambda ids, p: ops.add_n([p, p, ids])
    ),
    "add_n: tensors[1] must be a tensor, but got NoneType": lambda ids, p: ops.add_n([p, None]),
    "add_n: tensors must be a list or tuple, but got": lambda ids, p: ops.add_n(p),
    "ndtri: input must be a tensor, but got float": lambda ids, p: ops.ndtri(0.5),
    "ndtri: input must be a tensor, but got No": lambda ids, p: raw.ndtri(None),
    "bincount: weights must be a tensor, but got int": lambda ids, p: ops.bincount(ids, 3),
    "bincount: size must be an int, but got True": lambda ids, p: ops.bincount(ids, size=True),
    "bincount: minlength must be an int": lambda ids, p: ops.bincount(ids, None, np.float32(2.7)),
    "bincount: dim must be an int, but got 0.0": lambda ids, p: ops.bincount(ids, dim=0.0),
    "bincount: input has dtype float32, but must be one of bool,": lambda ids, p: ops.bincount(p),
    "bincount: input must be a tensor, but got None": lambda ids, p: ops.bincount(None),
    "bincount: weights has dtype uint32": lambda ids, p: ops.bincount(ids, ids.to(torch.uint32)),
    "bincount: weights has dtype complex64": lambda ids, p: ops.bincount(ids, p.cfloat(), size=2),
    "bincount: size has dtype float32, but must be one of int32, int64": (
        lambda ids, p: ops.bincount(ids, size=p.new_ones(()))
    ),
    "add_n: dtype is float16, but must be float32 or a wider real dtype": lambda ids, p: ops.add_n(
        [p], dtype=torch.float16
    ),
    "add_n: dtype is complex64, but must be float32": lambda ids, p: ops.add_n(
        [p], dtype=torch.complex64
    ),
    "add_n: dtype must be a torch.dtype, but got 6": lambda ids, p: ops.add_n([p], dtype=6),
    "add_n: out has dtype float32, but dtype is float64": lambda ids, p: ops.add_n(
        [p], dtype=torch.float64, out=p
    ),
    "bincount: dtype is int32, but must be int64 or": lambda ids, p: ops.bincount(
        ids, dtype=torch.int32
    ),
    "bincount: dtype is int64, but must be float32 or": lambda ids, p: ops.bincount(
        ids, p, dtype=torch.int64
    ),
    "ndtri_exp: input has dtype complex64": lambda ids, p: ops.ndtri_exp(p.cfloat()),
    "pack_bits: input has dtype float32, but must be bool, or with a threshold": lambda ids, p: (
        ops.pack_bits(p)
    ),
    "pack_bits: input has dtype bool": lambda ids, p: ops.pack_bits(p.bool(), threshold=0),
    "pack_bits: threshold must be a number, but got": lambda ids, p: ops.pack_bits(p, threshold=p),
    "pack_bits: dtype is bool, but must be one of int8": lambda ids, p: ops.pack_bits(
        p.bool(), dtype=torch.bool
    ),
    "unpack_bits: input has dtype bool": lambda ids, p: ops.unpack_bits(p.bool()),
    "unpack_bits: bitorder must be a str": lambda ids, p: ops.unpack_bits(ids, bitorder=None),
    "apply_bitmask: input has dtype int64": lambda ids, p: ops.apply_bitmask(ids, ids),
    "apply_bitmask: bitmask has dtype bool": lambda ids, p: ops.apply_bitmask(p, p.bool()),
    "apply_bitmask: compact must be a bool, but got 1": lambda ids, p: ops.apply_bitmask(
        p, ids, compact=1
    ),
    "apply_bitmask: rows must be a tensor": lambda ids, p: ops.apply_bitmask(p, ids, rows=[0]),
    "apply_bitmask: rows has dtype bool": lambda ids, p: ops.apply_bitmask(
        p, ids, rows=p.new_ones(2).bool()
    ),
    "token_logprobs: logits has dtype int64": lambda ids, p: ops.token_logprobs(ids, ids),
    "token_logprobs: ids has dtype int16, but must be one of int32, int64": lambda ids, p: (
        ops.token_logprobs(p, ids.short())
    ),
    "token_logprobs: ids must be a tensor, but got int": lambda ids, p: ops.token_logprobs(p, 0),
    "token_logprobs: temperature must be a number": lambda ids, p: ops.token_logprobs(
        p, ids, temperature=p
    ),
    "token_logprobs: bitmask has dtype bool": lambda ids, p: ops.token_logprobs(
        p, ids.new_ones(2), bitmask=p.bool()
    ),
    "_token_logprobs_backward: grad_logprobs has dtype float16": lambda ids, p: (
        raw._token_logprobs_backward(p.half(), p, p, p.unsqueeze(-1), ids, 1, None)
    ),
    "hamming_topk: mask has dtype int64": lambda ids, p: ops.hamming_topk(ids, ids, 1, mask=ids),
    "hamming_distance: a has dtype bool, but must be one of int8,": lambda ids, p: (
        ops.hamming_distance(p.bool(), p.bool())
    ),
    "hamming_distance: b has dtype int32, but must have the dtype of a, int64": lambda ids, p: (
        ops.hamming_distance(ids, ids.int())
    ),
    "hamming_distance: b must be a tensor, but got list": lambda ids, p: ops.hamming_distance(
        ids, [1]
    ),
    "hamming_topk: database has dtype float32": lambda ids, p: ops.hamming_topk(ids, p, 1),
    "hamming_topk: k must be an int, but got 1.0": lambda ids, p: ops.hamming_topk(ids, ids, 1.0),
    "hamming_topk: k must be an int, but got True": lambda ids, p: ops.hamming_topk(ids, ids, True),
}
VALUE_ERRORS = {
    "pack_bits: bitorder is 'L', but must be 'big' or": lambda ids, p: ops.pack_bits(
        p.bool(), bitorder="L"
    ),
    "unpack_bits: count is 193, but must be in [0, ": lambda ids, p: ops.unpack_bits(ids, 193),
    "unpack_bits: count is -1": lambda ids, p: ops.unpack_bits(ids, -1),
    "apply_bitmask: bitmask has shape [3, 1], but all": lambda ids, p: ops.apply_bitmask(
        p, ids.new_ones(3, 1)
    ),
    "apply_bitmask: bitmask has shape [1, 2, ": lambda ids, p: ops.apply_bitmask(p, ids[None]),
    "apply_bitmask: compact=True needs rows": lambda ids, p: ops.apply_bitmask(
        p, ids, compact=True
    ),
    "but with compact=True must have a row for each of the 5 entries": lambda ids, p: (
        ops.apply_bitmask(p, ids, rows=ids.new_zeros(5), compact=True)
    ),
    "Pass compact=True if": lambda ids, p: ops.apply_bitmask(p, ids[:1], rows=ids.new_zeros(1)),
    "apply_bitmask: rows has shape [2, ": lambda ids, p: ops.apply_bitmask(p, ids, rows=ids),
    "but with rows each must have two dimensions": lambda ids, p: ops.apply_bitmask(
        p, ids[0], rows=ids[0]
    ),
    "but must have the shape of logits without its last dimension, [2]": lambda ids, p: (
        ops.token_logprobs(p, ids)
    ),
    "token_logprobs: logits has shape []": lambda ids, p: ops.token_logprobs(
        p.new_ones(()), ids.new_ones(())
    ),
    **{
        f"token_logprobs: temperature is {x}, but must be finite and above 0": (
            lambda ids, p, x=x: ops.token_logprobs(p, ids.new_ones(2), temperature=float(x))
        )
        for x in ("0", "-1", "inf", "nan")
    },
    "token_logprobs: bitmask has shape [3, 1], but all": lambda ids, p: ops.token_logprobs(
        p, ids.new_ones(2), bitmask=ids.new_ones(3, 1)
    ),
    "_token_logprobs_backward: statistics has shape [2, ": lambda ids, p: (
        raw._token_logprobs_backward(p, p, p, p.unsqueeze(-1), ids, 1, None)
    ),
    "hamming_topk: mask has shape [1, 2], but must have shape [2] or [2, 2]": lambda ids, p: (
        ops.hamming_topk(ids, ids, 1, mask=p.new_ones(1, 2).bool())
    ),
    "hamming_topk: max_distance is -1, but must not": lambda ids, p: ops.hamming_topk(
        ids, ids, 1, max_distance=-1
    ),
    "hamming_topk: k is -1, but must not": lambda ids, p: ops.hamming_topk(
        ids, ids, -1, max_distance=1
    ),
    "hamming_distance: a has shape [3], but must have two dimensions": lambda ids, p: (
        ops.hamming_distance(ids.new_ones(3), ids)
    ),
    "hamming_distance: b has shape [2, 5], but must have as many columns as a": lambda ids, p: (
        ops.hamming_distance(ids, ids.new_ones(2, 5))
    ),
    "hamming_distance: a has 33554432 columns, but may have at most 33554431": lambda ids, p: (
        ops.hamming_distance(*[ids.new_ones(()).expand(1, 2**25)] * 2)
    ),
    "hamming_topk: k is -1, but must be in [0, 2]": lambda ids, p: ops.hamming_topk(ids, ids, -1),
    "hamming_topk: k is 3, but must be in [0, 2]": lambda ids, p: ops.hamming_topk(ids[:0], ids, 3),
    f"hamming_topk: k is {2**64}, but must fit": lambda ids, p: ops.hamming_topk(ids, ids, 2**64),
    "add_n: tensors must hold at least one tensor": lambda ids, p: ops.add_n([]),
    "add_n: tensors[1] has shape [3, 1], but must have the shape of tensors[0], [3]": (
        lambda ids, p: ops.add_n([p.new_ones(3), p.new_ones(3, 1)])
    ),
    "add_n: tensors[1] has shape": lambda ids, p: ops.add_n([p, p[:1]]),
    "_ndtri_backward: grad has shape": lambda ids, p: raw._ndtri_backward(p[:1], p),
    "bincount: weights has shape": lambda ids, p: ops.bincount(ids, p.flatten()),
    "bincount: size is -1, but must not be negative": lambda ids, p: ops.bincount(ids, size=-1),
    "bincount: minlength is -1, but must not be": lambda ids, p: ops.bincount(ids, minlength=-1),
    "bincount: minlength is 2, but must be 0 when size is given": (
        lambda ids, p: ops.bincount(ids, minlength=2, size=3)
    ),
    "bincount: size has shape [1], but must be an int or a 0-d tensor": (
        lambda ids, p: ops.bincount(ids, size=ids.new_ones(1))
    ),
    "bincount: size has shape [1, 1]": lambda ids, p: raw.bincount(ids, size=ids.new_ones(1, 1)),
    "bincount: dim is 2, but must be in [-2, 1]": lambda ids, p: ops.bincount(ids, dim=2),
    f"bincount: size is {2**63}, but must fit": lambda ids, p: ops.bincount(ids, size=2**63),
    "bincount: dim is -3": lambda ids, p: ops.bincount(ids, size=1, dim=-3),
    "shape [2147483648], but the limit is 2147483647": lambda ids, p: ops.bincount(ids, size=2**31),
    "shape [2, 1073741824], but the limit": lambda ids, p: ops.bincount(ids, size=2**30, dim=1),
    f"shape [2, {2**62}], but the limit": lambda ids, p: ops.bincount(ids, size=2**62, dim=1),
    "bincount: minlength is 2147483648, but the limit is": (
        lambda ids, p: ops.bincount(ids, minlength=2**31)
    ),
}


@pytest.mark.parametrize("columns", [0, 3])
@pytest.mark.parametrize("kind", ["real", "meta", "fake"])
@pytest.mark.parametrize("message", TYPE_ERRORS | VALUE_ERRORS)
@pytest.mark.no_launch("the call is refused")
def test_bad_arguments(device, message, kind, columns):
    error = TypeError if message in TYPE_ERRORS else ValueError
    with FakeTensorMode() if kind == "fake" else nullcontext():
        p = torch.zeros(2, columns, device="meta" if kind == "meta" else device)
        with pytest.raises(error, match=re.escape(message)):
            (TYPE_ERRORS | VALUE_ERRORS)[message](p.long(), p)


@pytest.mark.parametrize("fake", [nullcontext, FakeTensorMode])
@pytest.mark.parametrize("mode", [nullcontext, torch.inference_mode])
@pytest.mark.no_launch("the call is refused")
def test_a_mix_of_devices(device, mode, fake):
    with fake(), mode():
        here, there = (torch.zeros((), dtype=torch.int64, device=d) for d in (device, "meta"))
        with pytest.raises(ValueError, match=r"add_n: tensors\[1\] is on meta, but must be on the"):
            ops.add_n([here, there])
        with pytest.raises(ValueError, match="bincount: weights is on meta, but must be on the"):
            ops.bincount(here, there, size=1)
        with pytest.raises(ValueError, match="bincount: size is on meta, but must be on the"):
            ops.bincount(here, size=there)
        with pytest.raises(ValueError, match="hamming_distance: b is on meta, but must be on the"):
            ops.hamming_distance(here.view(1, 1), there.view(1, 1))
        with pytest.raises(ValueError, match="hamming_topk: database is on meta, but must be on"):
            ops.hamming_topk(here.view(1, 1), there.view(1, 1), 1)
        row = here.view(1, 1)
        with pytest.raises(ValueError, match="hamming_topk: mask is on meta, but must be on"):
            ops.hamming_topk(row, row, 1, mask=there.view(1).bool())
        with pytest.raises(ValueError, match="apply_bitmask: bitmask is on meta, but must be on"):
            ops.apply_bitmask(here.float(), there)
        with pytest.raises(ValueError, match="apply_bitmask: rows is on meta, but must be on"):
            ops.apply_bitmask(row.float(), row, rows=there.view(1))
        with pytest.raises(ValueError, match="token_logprobs: ids is on meta, but must be on"):
            ops.token_logprobs(row.float(), there.view(1))
        with pytest.raises(ValueError, match="token_logprobs: bitmask is on meta, but must be on"):
            ops.token_logprobs(row.float(), row[0], bitmask=there)


@pytest.mark.no_launch("the call is refused")
def test_a_negative_size_tensor(device):
    with pytest.raises(ValueError, match="bincount: size is -2"):
        ops.bincount(torch.tensor([0], device=device), size=torch.tensor(-2, device=device))


every_operator = pytest.mark.parametrize(
    "op",
    [
        ops.population_count,
        ops.ndtri,
        ops.ndtri_exp,
        ops.bincount,
        ops.pack_bits,
        ops.unpack_bits,
        lambda x: ops.apply_bitmask(torch.ones(2), x),
        lambda x: ops.token_logprobs(torch.ones(2), x),
        lambda x: ops.add_n([x]),
        lambda x: ops.ndtri(x, out=torch.empty(0)),
        lambda x: ops.ndtri(torch.ones(1), out=x),
        lambda x: ops.bincount(torch.tensor([0]), x, size=1),
        lambda x: ops.hamming_distance(x, x),
        lambda x: ops.hamming_topk(x, x, 0),
    ],
)


@every_operator
def test_sparse_tensors(op):
    with pytest.raises(TypeError, match="must be a dense tensor, but got layout Sparse"):
        op(torch.tensor([0, 1]).to_sparse())


@every_operator
@pytest.mark.parametrize("mode", [nullcontext, torch.inference_mode])
@pytest.mark.parametrize("layout", [torch.strided, torch.jagged], ids=str)
@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_nested_tensors(op, layout, mode):
    with mode():
        nested = torch.nested.nested_tensor([torch.arange(2), torch.arange(3)], layout=layout)
        with pytest.raises(TypeError, match="must be a dense tensor, but got a nested one"):
            op(nested)
