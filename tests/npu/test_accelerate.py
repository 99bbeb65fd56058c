import math
import re
import sys
from functools import partial
from itertools import starmap

import pytest
import torch
from support import ROOT, assert_identical, derivatives, gradient, run_python, values_and_gradients
from support.oracles import ORACLES
from torch import Tensor, special

import torch_ascend_ops as ops

SERVED = {oracle.stock: oracle.case for oracle in ORACLES.values() if oracle.stock}


def forms_of(stock, case):
    """Ours, its number of tensors, and the stock functions and methods that it serves."""
    found = [getattr(special, case.name), getattr(torch, stock, None)]
    functions = [
        partial(each, *case.ints)
        for each in [*found, *[special.psi] * (stock == "digamma")]
        if each
    ]
    has_method = hasattr(Tensor, stock) and not case.ints
    return case.op, len(case.typical), functions, [stock] * has_method


every_function = pytest.mark.parametrize(
    ("ours", "tensors", "functions", "methods"), [*starmap(forms_of, SERVED.items())], ids=SERVED
)


@pytest.mark.npu
@pytest.mark.no_launch("it only reads the dispatcher's table")
def test_just_what_the_docs_list_is_served(accelerated):
    served = {
        re.match(r"aten::(\w+?)_?(\.|$)", name)[1]
        for name in torch._C._dispatch_get_registrations_for_dispatch_key("PrivateUse1")
        if re.search(r"^PrivateUse1: .*/npu/accelerate\.cpp", torch._C._dispatch_dump(name), re.M)
    }
    page = (ROOT / "docs/distributions.md").read_text()
    samplers = re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)))
    assert served == {*SERVED, *(name.rstrip("_") for name in samplers)}


def test_the_reference_names_what_each_function_serves():
    page = (ROOT / "docs/operators.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)` \|", page, re.MULTILINE)
    assert set(rows) == {(case.name, stock) for stock, case in SERVED.items()}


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


def in_place(name):
    """Its input is a copy, so that it is no leaf."""
    return lambda x, *others: getattr(Tensor, f"{name}_")(x.clone(), *others)


@pytest.mark.npu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@every_function
def test_every_form_has_our_derivatives(accelerated, ours, tensors, functions, methods, dtype):
    x = torch.tensor([1e-30, 0.1, 0.6, 0.99, 100, 1e4, -40.5, -1e4]).to("npu", dtype)
    inputs, upstream, tangent = [x, x * 1.1][:tensors], torch.rand_like(x), torch.rand_like(x)

    def found(op):
        by_last = partial(op, *inputs[:-1])
        return [
            *values_and_gradients(op, *inputs),
            *derivatives(by_last, inputs[-1], upstream, tangent),
            torch.func.vmap(torch.func.grad(op))(*inputs),
        ]

    expected = found(ours)
    for stock in *functions, *map(in_place, methods):
        for actual, wanted in zip(found(stock), expected, strict=True):
            assert_identical(actual, wanted)


@pytest.mark.npu
@pytest.mark.parametrize(
    ("stock", "dtype", "x", "slope"),
    [
        (special.erfcx, torch.bfloat16, 100, -5.641e-5),
        (special.log_ndtr, torch.bfloat16, -40, 40.025),
        (special.log_ndtr, torch.float32, -1e4, 1e4),
        (lambda x: special.xlog1py(1e5, x), torch.float16, 99, 1000),
        (lambda x: special.xlog1py(x, 1e5), torch.float16, 1, 11.513),
        (lambda x: x.clone().polygamma_(2), torch.float32, 1, 6.4939),
        (lambda x: (y := x * 1).igamma_(y), torch.float32, 1, -0.063850),
    ],
)
def test_known_slopes(accelerated, stock, dtype, x, slope):
    x = torch.tensor([x], dtype=dtype, device="npu")
    found = gradient(stock, torch.ones_like(x), x).item()
    assert found == pytest.approx(slope, rel=max(1e-4, torch.finfo(dtype).eps))


@pytest.mark.npu
def test_a_number_on_the_cpu_gets_a_gradient(accelerated):
    a, x = torch.tensor(3.0), torch.tensor([2.5], device="npu")
    assert values_and_gradients(torch.igamma, a, x)[1].item() == pytest.approx(-0.2471, rel=1e-3)


@pytest.mark.npu
@pytest.mark.parametrize("shape", [(), (2,)], ids=str)
def test_numbers_keep_their_digits(accelerated, shape):
    x = torch.full(shape, 2**-4, dtype=torch.float16, device="npu")
    expected = torch.full(shape, 1e5 * math.log1p(2**-4), dtype=torch.float16)
    zero_d = (
        [torch.tensor(1e5), torch.tensor(1e5).npu(), torch.tensor(1e5).double()] if shape else []
    )
    for number in 1e5, 100_000, torch.tensor(100_000), *zero_d:
        assert_identical(special.xlog1py(number, x), expected)
        assert_identical(special.xlog1py(number, x, out=torch.empty_like(x)), expected)


@pytest.mark.npu
@every_function
def test_channels_last_in_every_form(accelerated, ours, tensors, functions, methods):
    def make():
        return (
            torch.rand(2, 4, 5, 3, generator=torch.Generator().manual_seed(0))
            .npu()
            .permute(0, 3, 1, 2)
        )

    x = [make()] * tensors
    expected = values_and_gradients(ours, *x)
    for stock in *functions, *map(in_place, methods):
        torch.testing.assert_close(values_and_gradients(stock, *x), expected, rtol=0, atol=0)
    results = [functions[0](*x), *(getattr(make(), f"{name}_")(*x[1:]) for name in methods)]
    results += [functions[0](*x, out=out) for out in (make(), x[0].new_empty(0))]
    for result in results:
        assert_identical(result, expected[0])
        assert result.stride() == x[0].stride()


@pytest.mark.npu
@pytest.mark.no_launch("the calls are refused")
@pytest.mark.parametrize(
    "call",
    [
        lambda x: torch.lgamma(x, out=x.long()),
        lambda x: torch.lgamma(x, out=torch.empty(3, device="meta")),
        lambda x: torch.lgamma(x[1:], out=x[:-1]),
        lambda x: torch.lgamma(x.requires_grad_(), out=torch.empty_like(x)),
        lambda x: torch.lgamma(x.cfloat()),
        lambda x: torch.polygamma(-1, x),
        lambda x: torch.polygamma(-1, x.requires_grad_()),
        lambda x: torch.igamma(x, x[:2]),
        lambda x: torch.igamma(x.long(), x.long()),
        lambda x: x.long().lgamma_(),
        lambda x: x.long().igamma_(x.requires_grad_()),
        lambda x: x[:1].clone().igamma_(x),
        lambda x: x[:1].expand(3).digamma_(),
        lambda x: torch.binomial(x, x[:2]),
        lambda x: torch.poisson(x.long()),
    ],
)
def test_errors_keep_the_types_of_torch(accelerated, call):
    with pytest.raises(RuntimeError) as on_cpu:
        call(torch.ones(3))
    with pytest.raises(on_cpu.type):
        call(torch.ones(3).npu())


@pytest.mark.sim
@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int64], ids=str)
@every_function
def test_integers_stay_on_the_device(
    accelerated, measure, ours, tensors, functions, methods, dtype
):
    x = [torch.arange(3).to(dtype), torch.rand(3)][:tensors]
    result, spent = measure(functions[0], *(each.npu() for each in x))
    torch.testing.assert_close(result.cpu(), functions[0](*x), equal_nan=True)
    assert (spent["launches"], spent["host_waits"]) == (1, 0)


@pytest.mark.npu
def test_switching_while_other_threads_call():
    program = """if True:
        import threading, torch, torch_ascend_ops as ops
        from concurrent.futures import ThreadPoolExecutor
        x, done, started = torch.rand(9).npu() + 1, threading.Event(), threading.Barrier(4)
        expected = x.cpu().lgamma(), x.cpu().igamma(x.cpu())
        def work():
            started.wait()
            while not done.is_set():
                y = x.clone().requires_grad_()
                found = y.lgamma().detach().cpu(), x.igamma(y).detach().cpu()
                torch.testing.assert_close(found, expected)
        with ThreadPoolExecutor(3) as pool:
            workers = [pool.submit(work) for _ in range(3)]
            started.wait()
            for turn in range(1000):
                done.wait(0.0005)
                ops.accelerate_torch(turn % 2 == 0)
            done.set()
        print([worker.result() for worker in workers])
    """
    assert "[None, None, None]" in run_python("-c", program)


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
def test_float64_keeps_its_way(accelerated, measure, monkeypatch):
    monkeypatch.setenv("TORCH_ASCEND_OPS_STRICT", "1")  # Our own fallback is not involved.
    x = torch.tensor([1.1, 2.3, 9.7], dtype=torch.float64)
    result, spent = measure(torch.lgamma, x.npu())
    assert_identical(result, x.lgamma())
    assert spent["launches"] == 0 < spent["host_waits"]


@pytest.mark.sim
def test_other_chips_keep_their_way():
    program = """if True:
        import ascend_sim, torch, torch_ascend_ops as ops
        assert ops.accelerate_torch() == ()
        x = torch.rand(99)
        assert x.npu().digamma().cpu().equal(x.digamma())
        torch.manual_seed(0)
        sample = torch.poisson(x.npu()).cpu()
        torch.manual_seed(0)
        assert sample.equal(torch.poisson(x))
        print(ascend_sim.counters()["launches"], "launches")
    """
    launcher = [ROOT / "tests/sim/run.py", "--soc", "Ascend910B1", "--", sys.executable]
    output = run_python(*launcher, "-c", program, TORCH_ASCEND_OPS_STRICT="1")
    assert "0 launches" in output
    why = "no stock operator is served, because the NPU kernel needs an Ascend950"
    assert f"<string>:3: UserWarning: accelerate_torch: {why}" in output


@pytest.mark.npu
@pytest.mark.no_launch("it only registers")
def test_it_returns_what_it_serves(accelerated):
    served = ops.accelerate_torch()
    assert served == tuple(sorted(set(served)))
    assert {"lgamma", "special_ndtri", "_standard_gamma_grad", "poisson"} <= set(served)
    assert all(hasattr(torch.ops.aten, name) for name in served)
    assert ops.accelerate_torch(False) == ()


@pytest.mark.sim
def test_a_kernel_that_is_already_there_is_kept():
    program = """if True:
        import torch, torch_ascend_ops as ops
        library = torch.library.Library("aten", "IMPL")
        library.impl("digamma.out", lambda x, out: out.fill_(7), "PrivateUse1")
        assert "digamma" not in ops.accelerate_torch()
        p = torch.rand(3).npu()
        assert p.lgamma().equal(ops.gammaln(p))
        print(p.digamma().tolist())
    """
    assert "[7.0, 7.0, 7.0]" in run_python("-c", program)
