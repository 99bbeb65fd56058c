"""The special functions' part of the table of cases: their typical inputs and error bounds."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from .. import _special
from .checks import FLOATS, LENGTH, Check, gradient

_TINY = torch.finfo(torch.float32).tiny
_BETWEEN_HALVES = 1.5  # In ulp, between the device's result and the CPU's.


@dataclass(frozen=True)
class Bound:
    """The largest error of a value or a gradient, in ulp unless `is_relative`."""

    float32: float
    float64: float
    device: float  # In float32.
    halves: float = 1  # On the CPU, always in ulp. The device is allowed 1.
    is_relative: bool = False
    # Given the first input: an ulp is never less than that of this number.
    floor: Callable[[Tensor], Tensor | float] = lambda x: 0

    def between_devices(self, dtype: torch.dtype) -> float:
        """In ulp."""
        if self.is_relative:
            return max(self.device / torch.finfo(dtype).eps, _BETWEEN_HALVES)
        return self.float32 + self.device if dtype == torch.float32 else _BETWEEN_HALVES


_VALUE, _GRADIENT = Bound(4, 4, 8, halves=0.5), Bound(8, 8, 16, halves=0.51)
_relative = partial(Bound, is_relative=True)


@dataclass(frozen=True)
class Special:
    """The defaults are those of most functions of one argument."""

    name: str
    # For each tensor, makes its elements from numbers that are uniform in [0, 1).
    typical: tuple[Callable[[Tensor], Tensor], ...] = (lambda u: 12 * u - 8,)
    value: Bound = _VALUE
    gradient: Bound = _GRADIENT
    domain: tuple[float, float] = -math.inf, math.inf  # Of a function of one argument.
    ints: tuple[int, ...] = ()  # The arguments that come before the tensors.
    smallest: float = 0  # The bounds hold for results above this.
    may_flush: bool = False  # Whether the device may give 0 for a subnormal result.

    @property
    def has_one_argument(self) -> bool:
        return len(self.ints) + len(self.typical) == 1

    @property
    def op(self) -> Callable[..., Tensor]:
        function: Callable[..., Tensor] = getattr(_special, self.name)
        return partial(function, *self.ints) if self.ints else function

    def inputs(self, uniform: Tensor) -> list[Tensor]:
        return [make(uniform) for make in self.typical]

    def draw(self, length: int, dtype: torch.dtype = torch.float32) -> list[Tensor]:
        return [make(torch.rand(length, dtype=dtype)) for make in self.typical]

    def call(self, ids: Tensor, p: Tensor) -> Tensor:
        return self.op(*self.inputs(p))

    def checks(self) -> Iterator[Check]:
        upstream = 1 if self.smallest else 2**-10
        may_flush = self.may_flush or self.smallest > 0
        for dtype in FLOATS:
            x = self._selftest_inputs(dtype)
            ulp, floor = self.value.between_devices(dtype), self.value.floor(x[0])
            yield Check(f"{dtype}", self.op, x, ulp, may_flush, floor + self.smallest)
            backward, inputs = partial(gradient, self.op), [torch.full_like(x[0], upstream), *x]
            ulp, floor = self.gradient.between_devices(dtype), self.gradient.floor(x[0]) * upstream
            yield Check(
                f"gradient {dtype}", backward, inputs, ulp, may_flush, floor + self.smallest
            )

    def _selftest_inputs(self, dtype: torch.dtype) -> list[Tensor]:
        if not self.has_one_argument:
            ends = torch.tensor([0, 0.5, 1, 2, -0.25, math.inf, math.nan])
            corners = torch.meshgrid([ends] * len(self.typical), indexing="ij")
            pairs = zip(corners, self.draw(LENGTH // 8), strict=True)
            return [torch.cat([a.flatten(), b]).to(dtype) for a, b in pairs]
        info = torch.finfo(dtype)
        ends = torch.tensor([0, info.tiny * info.eps, 0.5, 1, 2, info.max, math.inf, math.nan])
        any_size = torch.randint(256, (LENGTH // 2 * dtype.itemsize,), dtype=torch.uint8)
        usual = torch.cat([ends, -ends, *self.draw(LENGTH // 2)])
        return [torch.cat([usual.to(dtype), any_size.view(dtype)])]


def _uniform(u: Tensor) -> Tensor:
    return u


def _parameter(u: Tensor) -> Tensor:
    """From 0.1 to 100, evenly in the logarithm."""
    return (math.log(1000) * u).exp() / 10


def _eight_below_zero(x: Tensor) -> Tensor:
    return 8.0 * (x < 0)


def polygamma(n: int) -> Special:
    value, gradient = (Bound(ulp, ulp, 2 * ulp) for ulp in (6 + 2 * n, 8 + 2 * n))
    return Special("polygamma", (_parameter,), value, gradient, ints=(n,), smallest=_TINY)


_GAMMA = replace(_VALUE, floor=_eight_below_zero), replace(_GRADIENT, floor=_eight_below_zero)
_MASS = _relative(1e-6, 1e-11, 2e-4), _relative(1e-3, 1e-3, 2e-3)
_QUANTILE = _relative(1e-6, 1e-10, 1e-3), _relative(1e-3, 1e-3, 5e-3)
# A function that is not here has the defaults.
_CASES = [
    Special("betainc", (_parameter, _parameter, _uniform), *_MASS, smallest=1e-30),
    Special("betaincc", (_parameter, _parameter, _uniform), *_MASS, smallest=1e-30),
    Special("betainccinv", (_parameter, _parameter, _uniform), *_QUANTILE, smallest=1e-30),
    Special("betaincinv", (_parameter, _parameter, _uniform), *_QUANTILE, smallest=1e-30),
    Special(
        "betaln",
        (_parameter, _parameter),
        Bound(8, 8, 16, floor=lambda a: 8),
        _relative(1e-5, 1e-5, 2e-5),
        smallest=_TINY,
    ),
    Special("digamma", (_parameter,), *_GAMMA),
    Special(
        "entr", (_uniform,), gradient=replace(_GRADIENT, floor=lambda x: 1), domain=(0, math.inf)
    ),
    Special("erfcx", (lambda u: 12 * u - 3,), may_flush=True),
    Special("gammainc", (_parameter, _parameter), *_MASS, smallest=1e-30),
    Special("gammaincc", (_parameter, _parameter), *_MASS, smallest=1e-30),
    Special("gammainccinv", (_parameter, _uniform), *_QUANTILE, smallest=1e-30),
    Special("gammaincinv", (_parameter, _uniform), *_QUANTILE, smallest=1e-30),
    Special("gammaln", (_parameter,), *_GAMMA),
    # Far below 0, float64 cannot tell its value from a tie between two bfloat16.
    Special("log_ndtr", value=replace(_VALUE, halves=0.501)),
    Special("ndtri", (_uniform,), Bound(2, 3, 4, 0.5), Bound(6, 6, 8, 0.51), (0, 1)),
    Special("ndtri_exp", (torch.log,), _VALUE, Bound(6, 6, 8, 0.51), (-math.inf, 0)),
    polygamma(2),
    Special("stdtr", (_parameter, lambda u: 12 * u - 8), *_MASS, smallest=1e-30),
    Special("stdtrit", (_parameter, _uniform), *_QUANTILE, smallest=1e-30),
    Special(
        "xlog1py",
        (_parameter, lambda u: 4 * u - 0.9),
        Bound(4, 4, 8),
        Bound(8, 8, 16, floor=lambda x: 1),
        smallest=_TINY,
    ),
]
SPECIAL = {name: Special(name) for name in _special.__all__} | {case.name: case for case in _CASES}
ONE_ARGUMENT = {name: case for name, case in SPECIAL.items() if case.has_one_argument}
SEVERAL_ARGUMENTS = {name: case for name, case in SPECIAL.items() if not case.has_one_argument}
