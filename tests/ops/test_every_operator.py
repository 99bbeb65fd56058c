"""What all operators have in common."""

import importlib
import itertools
import re
from functools import partial

import pytest
import torch
from support import COMPOSED_ON, ROOT, assert_identical, threads
from support.calls import ELEMENTWISE, STATIC, make_floats, make_ids
from torch._subclasses import FakeTensorMode

import torch_ascend_ops as ops
from torch_ascend_ops._loader import build
from torch_ascend_ops._selftest.cases import OPERATORS
from torch_ascend_ops._selftest.special import ONE_ARGUMENT, SPECIAL

pytestmark = pytest.mark.sanitize

raw = torch.ops.torch_ascend_ops


def test_every_public_operator_has_an_entry_wherever_one_belongs(monkeypatch):
    registered = {
        name.split("::")[1].split(".")[0]
        for name in torch._C._dispatch_get_all_op_names()
        if re.match("torch_ascend_ops::[a-z]", name)
    }
    in_python = {"accelerate_torch", "cdf", "icdf", "library_path"}
    assert set(OPERATORS) == registered == set(ops.__all__) - in_python
    assert registered == {name for name in build.kernels if not name.startswith("sample_")}
    reference = (ROOT / "docs/operators.md").read_text()
    headings = " ".join(re.findall("^#+ .*", reference, re.MULTILINE))
    assert set(re.findall(r"`(\w+)\(", headings)) == set(ops.__all__)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    assert registered <= set(importlib.import_module("sweep_cases").OPERATORS)


@pytest.mark.parametrize("name", STATIC)
def test_inputs_are_neither_changed_nor_aliased(device, name):
    op, make = STATIC[name]
    tensor = make((100,), device)
    before = tensor.clone()
    op(tensor).fill_(7)
    assert_identical(tensor, before)


@pytest.mark.parametrize("name", STATIC)
@pytest.mark.operator
def test_the_number_of_threads_changes_no_bit(name):
    op, make = STATIC[name]
    tensor = make((301, 1009), "cpu")[:, 1:]
    with threads(1):
        expected = op(tensor)
    for count in 2, 3, 8:
        with threads(count):
            assert_identical(op(tensor), expected)


@pytest.mark.parametrize("name", STATIC)
def test_more_than_64_dimensions(device, name):
    op, make = STATIC[name]
    flat = make((6,), device)
    assert_identical(op(flat.view(6, *[1] * 69)).flatten(), op(flat.view(6, 1)).flatten())


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_the_memory_format_is_kept(device, name):
    op, make = ELEMENTWISE[name]
    channels_last = make((2, 4, 5, 3), device).permute(0, 3, 1, 2)
    for tensor in channels_last, make((3, 4), device).t():
        assert op(tensor).stride() == tensor.stride()
    assert op(channels_last[:, :, ::2]).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("dtype", [torch.int8, torch.bfloat16, torch.complex128], ids=str)
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
@pytest.mark.operator
def test_transposed_inputs_are_read_by_tiles(order, dtype):
    a, b = torch.randint(50, (2, 67, 21, 531)).to(dtype)
    back = torch.tensor(order).argsort().tolist()
    b = b.permute(order).contiguous().permute(back)
    assert_identical(ops.add_n([a, b, a]), a + b + a)
    assert_identical(ops.add_n([b, a, b]), b + a + b)


def test_subclasses_and_modes_see_the_call():
    class Recorder(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **kwargs or {})

    class Subclass(torch.Tensor):
        pass

    seen, p = [], torch.rand(3)
    with Recorder():
        ops.ndtri(p)
    assert seen == [raw.ndtri.default]
    assert type(ops.add_n([p, p.as_subclass(Subclass)])) is Subclass


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (2, 3, 4)])
@pytest.mark.parametrize("name", STATIC)
@pytest.mark.no_launch(
    "the result is empty",
    shape=[(0,), (3, 0)],
    name=[*ELEMENTWISE, "pack_bits", "unpack_bits", "hamming_distance"],
)
def test_meta_and_fake_results_match_real_ones(device, name, shape):
    op, make = STATIC[name]
    tensor = make(shape, device).transpose(0, -1)
    real = op(tensor)
    with FakeTensorMode() as mode:
        fake = op(mode.from_tensor(tensor))
    assert fake.device == real.device
    for traced in fake, op(tensor.to("meta")):
        assert (traced.dtype, traced.shape) == (real.dtype, real.shape)
        assert real.numel() == 0 or traced.stride() == real.stride()


@pytest.mark.parametrize("shape", [(), (0,), (3, 4)])
def test_opcheck(device, shape):
    tests = ["test_schema", "test_faketensor", "test_aot_dispatch_dynamic"]
    if device.type == "cpu":  # This one refuses NPU tensors.
        tests.append("test_autograd_registration")
    opcheck = partial(torch.library.opcheck, test_utils=tests)
    ids = make_ids(shape, device).t()
    p, q = (make_floats(shape, device).t().requires_grad_() for _ in range(2))
    opcheck(raw.population_count.default, (ids,))
    if not COMPOSED_ON:
        for name, case in (
            ONE_ARGUMENT.items() if shape == (3, 4) else [("ndtri", SPECIAL["ndtri"])]
        ):
            x = case.inputs(p.detach())[0].requires_grad_()
            opcheck(getattr(raw, name).default, (x,))
            opcheck(getattr(raw, f"_{name}_backward").default, (q, x))
        opcheck(raw.polygamma.default, (2, p))
        opcheck(raw._polygamma_backward.default, (q, 2, p))
        opcheck(raw.betainc.default, (p, make_floats((), device), q))
        opcheck(raw._xlog1py_backward.default, (q, p, p, 1))
    opcheck(raw.pack_bits.default, (ids > 2,))
    opcheck(raw.pack_bits.default, (p,), {"threshold": 0.5, "dtype": torch.int32})
    opcheck(raw.unpack_bits.default, (ids,), {"bitorder": "little"})
    opcheck(raw.apply_bitmask.default, (p, ids, 2.0))
    logits = make_floats((*ids.shape, 6), device).requires_grad_()
    opcheck(raw.token_logprobs.default, (logits, ids), {"temperature": 0.5})
    inputs = logits, ids, 2.0, torch.tensor(31, device=device)
    opcheck(raw._token_logprobs.default, inputs)
    opcheck(raw._token_logprobs_backward.default, (p, q, raw._token_logprobs(*inputs)[2], *inputs))
    codes = torch.atleast_2d(ids)
    opcheck(raw.hamming_distance.default, (codes, codes[:1]))
    opcheck(raw.hamming_topk.default, (codes[:2], codes, min(len(codes), 3)))
    opcheck(raw.hamming_topk.default, (codes, codes, 9, codes.sum(1) > 1, 2))
    opcheck(raw.add_n.default, ([p, q],))
    opcheck(raw.add_n.default, ([ids],))
    opcheck(raw.bincount.default, (ids,), {"size": 4})
    opcheck(raw.bincount.default, (ids, p), {"size": 4, "dim": -1})
    opcheck(raw.bincount.default, (ids, p, 2))
    opcheck(raw.bincount.tensor_size, (ids, p), {"size": torch.tensor(4, device=device)})
    opcheck(raw._bincount.default, (ids, p, 4, None))
    opcheck(raw._bincount_backward.default, (make_floats((4,), device).requires_grad_(), ids, None))
    opcheck(raw._bincount_bins.default, (ids, 2))
