"""Dtype lists, input generators and comparisons that the tests share."""

import importlib.util
import math
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import strategies as st
from torch.autograd import forward_ad

ROOT = Path(__file__).parents[2]

SIMULATED = importlib.util.find_spec("ascend_sim") is not None

# "npu" or "cuda" in a run that tests the composed forms on that device. It is in strict mode, so
# the lists of dtypes and calls leave out what would go to the CPU.
COMPOSED_ON = os.environ.get("COMPOSED_ON")

SIGNED = [torch.int8, torch.int16, torch.int32, torch.int64]
INTEGERS = [*SIGNED, torch.uint8, torch.uint16, torch.uint32, torch.uint64]
HALVES = [torch.float16, torch.bfloat16]
FLOATS = [*HALVES, torch.float32, *[torch.float64] * (COMPOSED_ON != "npu")]

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)

# Small shapes of up to ten dimensions, and some that span many vectors and blocks.
shapes = st.one_of(
    st.lists(st.integers(0, 6), max_size=4),
    st.lists(st.integers(1, 3), min_size=7, max_size=10),
    st.tuples(st.integers(1, 20_000)),
    st.tuples(st.integers(1, 5), st.integers(1, 70), st.integers(1, 300)),
    st.tuples(st.integers(1, 4), st.integers(2_000, 9_000)),
).map(tuple)


def falls_back(**parameters):
    """Marks the cases whose dtype has no NPU kernel. There they test the way through the CPU."""
    return pytest.mark.no_launch("the dtype has no NPU kernel", **parameters)


def single_and_double(test):
    """Gives a test the `dtype` float32, and then float64.

    On the NPU, float64 only repeats the CPU's case through the fallback, so it is a slow test.
    """
    test.float64_repeats_the_cpu = True
    dtypes = pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
    return dtypes(falls_back(dtype=[torch.float64])(test))


@st.composite
def views(draw, shape, make_values):
    """A tensor of `shape` with any order of dimensions, gaps, repeats and storage offset.

    `make_values(count)` supplies its storage.
    """
    strides = [0] * len(shape)
    extent = draw(st.sampled_from([1, 1, 1, 2, 3]))
    for dim in draw(st.permutations(range(len(shape)))):
        if draw(st.integers(0, 9)) < 9:
            strides[dim] = extent
            extent = extent * max(shape[dim], 1) + draw(st.sampled_from([0, 0, 0, 1, 5]))
    offset = draw(st.integers(0, 9))
    return make_values(offset + extent).as_strided(shape, strides, offset)


def random_bits(rng, count, dtype):
    """Bit patterns from the whole range of an integer or bool dtype."""
    if dtype == torch.bool:
        return torch.from_numpy(rng.random(count) < 0.5)
    return torch.from_numpy(rng.integers(0, 256, count * dtype.itemsize, np.uint8)).view(dtype)


def every_value(dtype):
    """All 65,536 bit patterns of a 16-bit dtype."""
    return torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)


def to_numpy(tensor):
    """NumPy has no bfloat16, so that becomes float32, exactly."""
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()


def assert_identical(actual, expected):
    """Same dtype, shape and values, and the same sign on every zero. Any NaN equals any other."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    actual, expected = to_numpy(actual), to_numpy(expected)
    np.testing.assert_array_equal(actual, expected)
    if actual.dtype.kind == "f":
        zero = expected == 0
        np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]))


def ulp(values, dtype):
    """The spacing of `dtype` at each of the float64 `values`."""
    info = torch.finfo(dtype)
    _, exponent = np.frexp(np.maximum(np.abs(values), info.smallest_normal))
    return np.ldexp(info.eps, exponent - 1)


def round_to(values, dtype):
    """Round float64 `values` once, to nearest even. torch's cast to a half type rounds twice."""
    spacing = ulp(np.nan_to_num(values), dtype)
    return torch.tensor(np.rint(values / spacing) * spacing).to(dtype)


def largest_ulp_error(actual, exact, floor=0):
    """Compare with float64 values. Where those round to NaN or infinity, demand just that.

    An ulp is never less than that of `floor`.
    """
    largest = torch.finfo(actual.dtype).max
    finite = np.abs(exact) - largest < ulp(largest, actual.dtype) / 2
    values = to_numpy(actual)
    np.testing.assert_array_equal(values[~finite], exact[~finite] * math.inf)
    sizes = np.maximum(np.abs(exact), floor)[finite]
    errors = np.abs(values[finite] - exact[finite]) / ulp(sizes, actual.dtype)
    return math.inf if np.isnan(errors).any() else errors.max(initial=0)


def gradient(op, grad, x):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(op(x), x, grad)[0]


def values_and_gradients(op, *inputs, grad=None):
    leaves = [x.detach().requires_grad_() for x in inputs]
    result = op(*leaves)
    grad = torch.ones_like(result) if grad is None else grad
    return result.detach(), *torch.autograd.grad(result, leaves, grad)


def check_derivatives(function, inputs, **options):
    """First and second derivatives, in both modes, against finite differences.

    Those need float64, which has no NPU kernel. So a device needs `check_derivatives_against`.
    """
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)


def derivatives(function, x, upstream, tangent):
    """The first and second derivatives along two directions, each in both modes."""
    x = x.detach().requires_grad_()
    with forward_ad.dual_level():
        result = function(forward_ad.make_dual(x, tangent))
        forward = forward_ad.unpack_dual(result).tangent
        (first,) = torch.autograd.grad(result, x, upstream, create_graph=True)
        reverse, forward_over_reverse = forward_ad.unpack_dual(first)
    (reverse_over_reverse,) = torch.autograd.grad(reverse, x, tangent)
    return forward, reverse, forward_over_reverse, reverse_over_reverse


def check_derivatives_against(stock, function, x):
    """Compare with the same maths in stock operators, in float64 on the CPU.

    `x` holds small whole numbers, as do the directions, so that no dtype rounds.
    """
    doubles = x.cpu().double()
    inputs = [doubles, *(torch.randint_like(like, 1, 3) for like in (stock(doubles), doubles))]
    actual = derivatives(function, *(tensor.to(x.dtype).to(x.device) for tensor in inputs))
    for ours, wanted in zip(actual, derivatives(stock, *inputs), strict=True):
        assert (ours.device, ours.dtype) == (x.device, x.dtype)
        assert ours.tolist() == wanted.tolist()


@contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def pushed(sim, pushes):
    """Moves the results of the simulator's Ln, Sqrt and Div by so many ulp."""
    settings = ["push_ln", "push_sqrt", "push_div"]
    try:
        for setting, push in zip(settings, pushes, strict=True):
            sim.set_setting(setting, push)
        yield
    finally:
        for setting in settings:
            sim.set_setting(setting, 0)


def scratch_bytes(device, operator, *arguments, **options):
    """Returns a call's result, and the memory that it took beyond that and its inputs."""
    module = torch.get_device_module(device)
    module.synchronize()
    module.reset_peak_memory_stats()
    result = operator(*arguments, **options)
    module.synchronize()
    return result, module.max_memory_allocated() - module.memory_allocated()


def copy_of_source(folder):
    """A copy of the project with nothing built."""
    built = shutil.ignore_patterns(
        ".*", "build", "build.json", "build_logs", "dist", "*.so", "*.egg-info", "__pycache__"
    )
    return Path(shutil.copytree(ROOT, folder / "source", ignore=built))


def run(*command, cwd=None, succeeds=True, **environment):
    """Run a command, check whether it succeeded, and return all that it printed."""
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (result.returncode == 0) == succeeds, f"status {result.returncode}:\n{result.stdout}"
    return result.stdout


def run_python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def torchrun(*arguments):
    """Two ranks, on loopback."""
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", *rendezvous]
    return run_python(*launcher, *arguments, GLOO_SOCKET_IFNAME="lo")
