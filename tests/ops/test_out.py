"""`out=` follows torch's rules."""

import pytest
import torch
from support import assert_identical
from support.calls import ELEMENTWISE, STATIC, runnable
from torch.autograd import forward_ad
from torch.profiler import ProfilerActivity, profile

import torch_ascend_ops as ops

pytestmark = pytest.mark.sanitize

every_call = pytest.mark.parametrize(("op", "make"), STATIC.values(), ids=STATIC)
elementwise = pytest.mark.parametrize(("op", "make"), ELEMENTWISE.values(), ids=ELEMENTWISE)


@every_call
def test_out_of_any_layout_is_filled_and_nothing_else(device, op, make):
    tensor = make((40, 30), device)
    expected = op(tensor)
    padded = torch.full((*expected.shape, 2), 99, dtype=expected.dtype, device=device)
    transposed = expected.new_empty(expected.shape[::-1]).permute(*reversed(range(expected.ndim)))
    for out in torch.empty_like(expected), transposed, padded[..., 0]:
        version = out._version
        assert op(tensor, out=out) is out
        assert_identical(out, expected)
        assert out._version > version
    assert (padded[..., 1] == padded.new_tensor(99)).all()


@every_call
def test_out_is_resized_with_a_warning_unless_it_is_empty(device, op, make):
    tensor = make((4, 3), device).t()
    expected = op(tensor)
    out = op(tensor, out=expected.new_empty(0))
    assert_identical(out, expected)
    assert out.stride() == expected.stride()
    with pytest.warns(UserWarning, match=r"out has shape \[1\] and is resized"):
        assert_identical(op(tensor, out=expected.new_empty(1)), expected)


@every_call
def test_out_may_have_a_dtype_that_the_result_casts_to(device, op, make):
    tensor = make((9,), device)
    expected = op(tensor).float()
    assert_identical(op(tensor, out=torch.empty_like(expected)), expected)


@every_call
def test_a_bad_out_is_refused_and_left_alone(device, op, make):
    tensor = make((4,), device)
    like = op(tensor)
    with torch.inference_mode():
        inference = like.clone()
    for out, error, message in [
        ([1], TypeError, "out must be a tensor"),
        (like.new_zeros(7, device="meta"), ValueError, "out is on meta"),
        (like.new_zeros(7).float().requires_grad_(), RuntimeError, "automatic differentiation"),
        (like.new_zeros(1).expand_as(like), RuntimeError, "share one place"),
        (inference, RuntimeError, "inference tensor"),
        *([] if like.dtype == torch.bool else [(like.bool(), TypeError, "out has dtype bool")]),
    ]:
        before = repr(out)
        with pytest.raises(error, match=message):
            op(tensor, out=out)
        assert repr(out) == before


def test_out_refuses_derivatives_and_invalidates_saved_tensors(device):
    p, out = torch.rand(3, device=device, requires_grad=True), torch.zeros(3, device=device)
    with pytest.raises(RuntimeError, match="ndtri: out= does not support automatic"):
        ops.ndtri(p, out=out)
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="does not support automatic"):
        ops.ndtri(forward_ad.make_dual(p.detach(), out.clone()), out=out)
    product = (p * out).sum()
    with torch.no_grad():
        ops.add_n([p, p], out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


@elementwise
@pytest.mark.parametrize("step", [1, 2])
def test_out_may_be_the_input(device, op, make, step):
    tensor = make((30_000,), device)
    tensor = tensor.to(op(tensor).dtype)[::step]
    expected = op(tensor)
    assert_identical(op(tensor, out=tensor), expected)


@pytest.mark.kernel
def test_an_input_is_not_resized(device):
    a, x = torch.tensor([2.0], device=device), torch.rand(500, device=device)
    with pytest.raises(RuntimeError, match=r"out is an input of shape \[1\], so it cannot be res"):
        ops.gammainc(a, x, out=a)
    assert_identical(ops.gammainc(a, x), ops.gammainc(2, x))


def test_partial_overlap(device):
    p = torch.rand(20_000, device=device)
    unary = {"add_n": lambda x, **out: ops.add_n([x, x], **out), "ndtri": ops.ndtri}
    for name, op in runnable(unary).items():
        with pytest.raises(RuntimeError, match=f"{name}: out shares memory with an input"):
            op(p[1:], out=p[:-1])
        # torch cannot tell whether these overlap, and lets them through.
        q = p.clone()
        assert_identical(op(q[::2], out=q[10_000:]), op(p[::2]))
    ids = torch.arange(4, device=device)
    for input, out in (ids, ids[:]), (ids[:0],) * 2:
        with pytest.raises(RuntimeError, match="bincount: out shares memory with an input"):
            ops.bincount(input, size=4, out=out)
    square = ids.int().view(2, 2)
    with pytest.raises(RuntimeError, match="hamming_distance: out shares memory with an input"):
        ops.hamming_distance(square, square, out=square)


@pytest.mark.parametrize("position", [0, 1, 8, 69])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int64], ids=str)
def test_add_n_sums_into_any_one_of_its_inputs(device, dtype, position):
    rows = torch.randint(4, (70, 5003), device=device).to(dtype)
    expected, tensors = rows.long().sum(0).to(dtype), rows.unbind()
    assert_identical(ops.add_n(tensors, out=tensors[position]), expected)


def test_add_n_in_place_allocates_nothing():
    tensors = [torch.rand(100_000) for _ in range(20)]
    for out, allocates in (None, True), (tensors[11], False):
        with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recorded:
            ops.add_n(tensors, out=out)
        assert any(event.cpu_memory_usage > 0 for event in recorded.events()) == allocates


@pytest.mark.npu
@pytest.mark.kernel
def test_add_n_in_place_allocates_nothing_on_the_npu():
    tensors = [torch.rand(1000, device="npu") for _ in range(20)]
    before = torch.npu.memory_stats()["allocation.all.allocated"]
    ops.add_n(tensors, out=tensors[11])
    assert torch.npu.memory_stats()["allocation.all.allocated"] == before


def test_the_stride_of_a_single_bin_does_not_matter(device):
    ids = torch.tensor([[0, 1, 0], [0, 0, 1]], device=device)
    out = ids.new_empty(3, 1).t()
    assert ops.bincount(ids, size=1, dim=0, out=out).tolist() == [[2, 1, 1]]


def test_lazily_conjugated_and_negated_outs(device):
    z = torch.tensor([1 + 2j], device=device)
    assert ops.add_n([z, z], out=torch.empty_like(z).conj()).tolist() == [2 + 4j]
    assert ops.add_n([z.real], out=torch.empty_like(z).conj().imag).tolist() == [1]


@pytest.mark.parametrize("bincount", [ops.bincount, torch.ops.torch_ascend_ops.bincount])
def test_every_form_of_size(device, bincount):
    ids = torch.tensor([0, 2, 2], device=device)
    for size in None, 3, torch.tensor(3):
        assert bincount(ids, size=size, out=ids.new_empty(0)).tolist() == [1, 0, 2]
