"""The special functions. csrc/special/functions.h lists them."""

from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._calls import Calls, make_calls
from ._elementwise import register_elementwise

__all__ = ["erfcx", "log_ndtr", "ndtr", "ndtri", "ndtri_exp"]

_calls: dict[str, Calls[Tensor]] = {name: make_calls(name) for name in __all__}
register_elementwise(*__all__, *(f"_{name}_backward" for name in __all__))


def erfcx(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``exp(input**2) * erfc(input)``, which neither overflows nor underflows on the way.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.erfcx(torch.tensor([-1.0, 0.0, 100.0]))
        tensor([5.0090, 1.0000, 0.0056])
    """
    return _calls["erfcx"][is_dynamo_compiling()](out, input)


def log_ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``log(ndtr(input))`` without forming the probability, which would round to 0 or 1.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.log_ndtr(torch.tensor([-40.0, 0.0, 10.0]))
        tensor([-8.0461e+02, -6.9315e-01, -7.6199e-24])
    """
    return _calls["log_ndtr"][is_dynamo_compiling()](out, input)


def ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the distribution function of the standard normal, accurately in the lower tail too.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.ndtr(torch.tensor([-5.5, 0.0, 1.96]))
        tensor([1.8990e-08, 5.0000e-01, 9.7500e-01])
    """
    return _calls["ndtr"][is_dynamo_compiling()](out, input)


def ndtri(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the quantile of the standard normal distribution, the inverse of ``ndtr``.

    0 gives -inf and 1 gives inf. NaN and anything outside [0, 1] give NaN. Where the upstream
    gradient is 0 the gradient is 0, so an output masked out of the loss never causes a NaN.

    Args:
        input: Probabilities. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.ndtri(torch.tensor([0.0, 0.025, 0.5, 0.975]))
        tensor([   -inf, -1.9600,  0.0000,  1.9600])
    """
    return _calls["ndtri"][is_dynamo_compiling()](out, input)


def ndtri_exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``ndtri(exp(input))`` without forming the probability, which would round to 0 or 1.

    This is the inverse of ``log_ndtr``. -inf gives -inf and 0 gives inf. NaN and anything above 0
    give NaN.

    Args:
        input: Log-probabilities. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.ndtri_exp(torch.tensor([-800.0, -1.0, -1e-9]))
        tensor([-39.8847,  -0.3375,   5.9978])
    """
    return _calls["ndtri_exp"][is_dynamo_compiling()](out, input)
