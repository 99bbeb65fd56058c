"""Measures the errors of a special function against its oracle, and holds them to its bounds."""

from pathlib import Path

import joblib
import mpmath as mp
import numpy as np
import torch

from . import HALVES, ROOT, every_value, largest_ulp_error, to_numpy, values_and_gradients


def float32_bits(case):
    """The bit patterns of the domain, as int32."""
    low, high = torch.tensor(case.domain, dtype=torch.float32).view(torch.int32).tolist()
    return range(-(2**31) if low < 0 else low, high + 1 if high > 0 else low + 1)


def as_float32(bits):
    return torch.arange(bits.start, bits.stop, bits.step).int().view(torch.float32)


def typical(case, uniform):
    """For a function of one argument."""
    return case.inputs(torch.as_tensor(uniform, dtype=torch.float64))[0]


def rounded(points, dtype):
    """A tensor for each argument, without the points that `dtype` would move onto an edge."""
    drawn = torch.tensor(np.atleast_2d(points))
    x = drawn.to(dtype)
    return x[:, ((x != 0) & x.isfinite() & ((x.abs() == 1) == (drawn.abs() == 1))).all(0)].unbind()


def sample(oracle, dtype, count):
    """A few times `count` inputs, or all that there are of one argument in a half type."""
    if not oracle.case.has_one_argument:
        return rounded(oracle.probes(count), dtype)
    if dtype in HALVES:
        return [every_value(dtype)]
    if dtype == torch.float64:
        return [torch.from_numpy(oracle.probes(count))]
    bits = float32_bits(oracle.case)
    patterns = bits[:: len(bits) // count | 1], bits[:4096], bits[-(2**15) :]
    others = typical(oracle.case, np.random.default_rng(0).random(count)), oracle.probes(2000)
    return [torch.cat([*map(as_float32, patterns), *(torch.as_tensor(x).float() for x in others)])]


@np.errstate(all="ignore")
def exact(oracle, x):
    return oracle.exact(to_numpy(x).astype(np.float64))


@np.errstate(over="ignore")
def _long_double(x):
    if not mp.isfinite(x):
        return np.longdouble(float(x))
    fraction, exponent = mp.frexp(x)
    both_parts = np.longdouble(float(fraction)) + float(fraction - float(fraction))
    return np.ldexp(both_parts, max(-20_000, min(exponent, 20_000)))


# mpmath is slow, and the runs for other instruction sets and chips ask for the same points. An edit
# of any oracle starts a new cache.
_SOURCES = [Path(__file__), *sorted(Path(__file__).with_name("oracles").glob("*.py"))]
_VERSION = joblib.hash([mp.__version__, *(path.read_bytes() for path in _SOURCES)])


@joblib.Memory(ROOT / "build/oracles" / _VERSION, verbose=0).cache(ignore=["oracle"])
def _precise(oracle, name, points, digits):
    with mp.workdps(digits):
        rows = [oracle.precise(*map(mp.mpf, point)) for point in points.tolist()]
        return np.array([list(map(_long_double, row)) for row in rows]).T


def precise(oracle, *inputs, digits=0):
    """A row for each result of the oracle, with more digits than float64."""
    points = np.array([x.tolist() for x in inputs]).T
    return _precise(oracle, (oracle.case.name, oracle.case.ints), points, digits or oracle.digits)


def limit(bound, x):
    """The largest error allowed for a tensor like `x`."""
    on_device = x.device.type == "npu"
    if x.dtype in HALVES:
        return 1 if on_device else bound.halves
    if x.dtype == torch.float64:
        return bound.float64
    return bound.device if on_device else bound.float32


@np.errstate(all="ignore")
def largest_error(case, bound, x, actual, wanted, upstream=1):
    """In the unit of `bound`, against `upstream` times `wanted`. `x` is the first input."""
    found, wanted = to_numpy(actual), wanted * upstream
    floor = 0 if x.dtype in HALVES else np.asarray(bound.floor(x.detach().cpu())) * abs(upstream)
    if case.may_flush and actual.device.type == "npu":
        tiny = torch.finfo(torch.float32).tiny * (1 + 2**-20)
        wanted = np.where((found == 0) & (abs(wanted) < tiny), 0, wanted)
    counts = np.ones_like(found, bool)
    if case.smallest:
        largest = torch.finfo(x.dtype).max
        is_small, is_large = abs(wanted) <= case.smallest, abs(wanted) >= largest
        assert (abs(found[is_small]) <= 2 * case.smallest).all()
        assert (found[is_large] * np.sign(wanted[is_large]) >= largest).all()
        counts = ~(is_small | is_large)
        assert counts.mean() > 1 / 4
    if bound.is_relative and x.dtype not in HALVES:
        return float(np.max(abs(found / wanted - 1)[counts]))
    floor = np.broadcast_to(floor, counts.shape)
    return float(largest_ulp_error(actual.cpu()[counts], wanted[counts], floor[counts]))


def largest_errors(oracle, inputs, grad, values, *gradients, digits=0):
    """Of the values, and of the gradients for the upstream `grad`."""
    case, x = oracle.case, inputs[0]
    is_narrow = case.has_one_argument and x.dtype != torch.float64
    wanted, *slopes = exact(oracle, x) if is_narrow else precise(oracle, *inputs, digits=digits)
    pairs = zip(gradients, slopes[: len(inputs)], strict=True)
    of_gradients = [largest_error(case, case.gradient, x, *pair, to_numpy(grad)) for pair in pairs]
    return largest_error(case, case.value, x, values, wanted), np.max(of_gradients)


def upstream_for(case, x):
    """For one argument, small enough that no float32 or float64 gradient of ndtri overflows."""
    small = {torch.float32: 1.3e-10, torch.float64: 1.3e-20}.get(x.dtype, 0.003)
    return torch.full_like(x, small if case.has_one_argument else 1)


def errors(oracle, *inputs, grad=None, digits=0):
    grad = upstream_for(oracle.case, inputs[0]) if grad is None else grad
    found = values_and_gradients(oracle.case.op, *inputs, grad=grad)
    return largest_errors(oracle, inputs, grad, *found, digits=digits)


def assert_within_bounds(case, x, found):
    print(f"\n{case.name} {x.device} {x.dtype}: error {found[0]:.3g}, of gradients {found[1]:.3g}")
    assert found[0] <= limit(case.value, x)
    assert found[1] <= limit(case.gradient, x)


def check_accuracy(oracle, *inputs, **options):
    assert_within_bounds(oracle.case, inputs[0], errors(oracle, *inputs, **options))
