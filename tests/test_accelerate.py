import re
import sys
from functools import partial

import pytest
import torch
from support import ROOT, assert_identical, gradient, run_python, values_and_gradients
from torch import Tensor, special

import torch_ascend_ops as ops

# By torch's name: ours, its number of tensors, and the stock functions and methods that it serves.
SERVED = {
    "digamma": (ops.digamma, 1, [torch.digamma, special.digamma, special.psi], ["digamma"]),
    "igamma": (ops.gammainc, 2, [torch.igamma, special.gammainc], ["igamma"]),
    "igammac": (ops.gammaincc, 2, [torch.igammac, special.gammaincc], ["igammac"]),
    "lgamma": (ops.gammaln, 1, [torch.lgamma, special.gammaln], ["lgamma"]),
    "polygamma": (
        partial(ops.polygamma, 2),
        1,
        [partial(torch.polygamma, 2), partial(special.polygamma, 2)],
        [],
    ),
    "special_entr": (ops.entr, 1, [special.entr], []),
    "special_erfcx": (ops.erfcx, 1, [special.erfcx], []),
    "special_log_ndtr": (ops.log_ndtr, 1, [special.log_ndtr], []),
    "special_ndtri": (ops.ndtri, 1, [special.ndtri], []),
    "special_xlog1py": (ops.xlog1py, 2, [special.xlog1py], []),
}
every_function = pytest.mark.parametrize(
    ("ours", "tensors", "functions", "methods"), SERVED.values(), ids=SERVED
)


def test_the_docs_list_what_is_served():
    source = (ROOT / "csrc/npu/accelerate.cpp").read_text()
    page = (ROOT / "docs/distributions.md").read_text()
    rows = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    served = set(re.findall(r'^ +\{"(\w+)', source, re.MULTILINE))
    assert set(re.findall(r"\w+", " ".join(rows))) == served > set(SERVED)


def test_cpu_tensors_are_left_to_torch():
    def results():
        torch.manual_seed(0)
        p = torch.rand(1000)
        return torch.stack([special.ndtri(p), torch.igamma(p, p), torch._standard_gamma(p)])

    before = results()
    ops.accelerate_torch()
    during = results()
    ops.accelerate_torch(False)
    assert_identical(during, before)


@pytest.mark.npu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@every_function
def test_every_form_gives_our_results(accelerated, ours, tensors, functions, methods, dtype):
    x = [torch.rand(shape, device="npu").to(dtype).t() for shape in [(30, 40), (30,)][:tensors]]
    expected = ours(*x)
    for stock in functions:
        with torch.autocast("npu"):
            assert_identical(stock(*x), expected)
        assert_identical(stock(*x, out=x[0].new_empty(0)), expected)
        assert_identical(stock(*x, out=torch.empty_like(expected).float()).to(dtype), expected)
        assert_identical(torch.func.vmap(stock, -1, -1)(*x), expected)
    for name in methods:
        assert_identical(getattr(x[0], name)(*x[1:]), expected)
        changed = x[0].clone()
        assert getattr(changed, f"{name}_")(*x[1:]) is changed
        assert_identical(changed, expected)


@pytest.mark.sim
def test_methods_of_polygamma_and_numbers_stay_on_the_device(accelerated, measure):
    x, two = torch.rand(50, device="npu"), torch.tensor(2.0)
    for stock, expected in [
        (lambda: x.polygamma(3), ops.polygamma(3, x)),
        (lambda: x.clone().polygamma_(3), ops.polygamma(3, x)),
        (lambda: special.xlog1py(2, x), ops.xlog1py(2, x)),
        (lambda: special.xlog1py(x, 0.5), ops.xlog1py(x, 0.5)),
        (lambda: torch.igamma(two, x), ops.gammainc(2, x)),
    ]:
        result, spent = measure(stock)
        assert_identical(result, expected)
        assert (spent["launches"], spent["host_waits"]) == (1, 0)


@pytest.mark.npu
@every_function
def test_stock_calls_stay_differentiable(accelerated, ours, tensors, functions, methods):
    x = [torch.tensor([0.1, 0.6], device="npu")] * tensors
    torch.testing.assert_close(*(values_and_gradients(f, *x) for f in (functions[0], ours)))
    for name in methods:  # In place, by the last argument: torch's own formula.
        method = getattr(Tensor, f"{name}_")
        if tensors == 1:
            found = gradient(lambda x, method=method: method(x.clone()), x[0], x[0])
            torch.testing.assert_close(found, gradient(ours, x[0], x[0]))


@pytest.mark.npu
@pytest.mark.parametrize("stock", [torch.igamma, torch.igammac])
def test_the_second_derivatives_of_torch_remain(accelerated, stock):
    def found(*to):
        a, x = (each.to(*to).requires_grad_() for each in inputs)
        (density,) = torch.autograd.grad(stock(a, x).sum(), x, create_graph=True)
        return [each.cpu().float() for each in torch.autograd.grad(density.sum(), (a, x))]

    inputs = torch.rand(2, 50) * 9 + 0.1
    torch.testing.assert_close(found("npu"), found(torch.float64), rtol=1e-4, atol=1e-5)


@pytest.mark.npu
def test_stock_calls_compile(accelerated):
    def function(a, x):
        return torch.igamma(a, x) * a.lgamma()

    x = torch.rand(2, 9, device="npu").unbind()
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(*(values_and_gradients(f, *x) for f in (compiled, function)))


@pytest.mark.npu
def test_no_python_runs_on_the_way(accelerated):
    p, calls = torch.rand(3, device="npu"), []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        special.erfcx(p)
    finally:
        sys.setprofile(None)
    assert calls == []


@pytest.mark.sim
@every_function
def test_it_keeps_the_call_on_the_device_until_undone(measure, ours, tensors, functions, methods):
    p = torch.rand(100, device="npu")
    for enabled in False, True, True, False, False:
        ops.accelerate_torch(enabled)
        _, spent = measure(functions[0], *[p] * tensors)
        assert (spent["host_waits"] == 0) == (spent["launches"] == 1) == enabled


@pytest.mark.sim
@pytest.mark.parametrize("dtype", [torch.int32, torch.float64], ids=str)
def test_other_dtypes_keep_their_way(accelerated, measure, dtype, monkeypatch):
    monkeypatch.setenv("TORCH_ASCEND_OPS_STRICT", "1")  # Our own fallback is not involved.
    x = torch.tensor([1, 2, 9], dtype=dtype)
    result, spent = measure(torch.lgamma, x.npu())
    assert_identical(result, x.lgamma())
    assert spent["launches"] == 0 < spent["host_waits"]


@pytest.mark.sim
def test_other_chips_keep_their_way():
    program = """if True:
        import ascend_sim, torch, torch_ascend_ops as ops
        ops.accelerate_torch()
        x = torch.rand(99)
        assert x.npu().digamma().cpu().equal(x.digamma())
        torch.manual_seed(0)
        sample = torch.poisson(x.npu()).cpu()
        torch.manual_seed(0)
        assert sample.equal(torch.poisson(x))
        print(ascend_sim.counters()["launches"], "launches")
    """
    launcher = [ROOT / "tests/sim/run.py", "--soc", "Ascend910B1", "--", sys.executable]
    assert "0 launches" in run_python(*launcher, "-c", program, TORCH_ASCEND_OPS_STRICT="1")


@pytest.mark.sim
def test_a_kernel_that_is_already_there_is_kept():
    p = torch.rand(3, device="npu")
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("digamma.out", lambda x, out: out.fill_(7), "PrivateUse1")
        ops.accelerate_torch()
        found = p.digamma(), p.lgamma()
        ops.accelerate_torch(False)
    assert found[0].tolist() == [7] * 3
    assert_identical(found[1], ops.gammaln(p))
