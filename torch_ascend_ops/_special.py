"""The special functions. csrc/include/special/functions.h lists them."""

from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._calls import Calls, make_calls
from ._elementwise import register_elementwise
from ._numbers import call_with_numbers

__all__ = [
    "betainc",
    "betaincc",
    "betainccinv",
    "betaincinv",
    "betaln",
    "digamma",
    "entr",
    "erfcx",
    "gammainc",
    "gammaincc",
    "gammainccinv",
    "gammaincinv",
    "gammaln",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "log_ndtr",
    "ndtr",
    "ndtri",
    "ndtri_exp",
    "polygamma",
    "stdtr",
    "stdtrit",
    "xlog1py",
]

_calls: dict[str, Calls[Tensor]] = {
    name: make_calls(name, call_with_numbers(name)) for name in __all__
}
register_elementwise(*__all__, *(f"_{name}_backward" for name in __all__))


def betainc(
    a: Tensor | float, b: Tensor | float, x: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Compute the regularised incomplete beta function: the mass of ``Beta(a, b)`` below ``x``.

    The arguments broadcast, and each that is a tensor has a gradient.

    Args:
        a: The first parameter, from 0.
        b: The second parameter, from 0.
        x: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.betainc(2, 3, torch.tensor([0.1, 0.4, 0.9]))
        tensor([0.0523, 0.5248, 0.9963])
    """
    return _calls["betainc"][is_dynamo_compiling()](out, a, b, x)


def betaincc(
    a: Tensor | float, b: Tensor | float, x: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Compute the mass of ``Beta(a, b)`` above ``x``, accurately where ``betainc`` rounds to 1.

    Args:
        a: The first parameter, from 0.
        b: The second parameter, from 0.
        x: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.betaincc(3, 1e8, torch.tensor(1e-7))
        tensor(0.0028)
    """
    return _calls["betaincc"][is_dynamo_compiling()](out, a, b, x)


def betainccinv(
    a: Tensor | float, b: Tensor | float, q: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Compute the ``x`` with mass ``q`` of ``Beta(a, b)`` above it, the inverse of ``betaincc``.

    Args:
        a: The first parameter, above 0.
        b: The second parameter, above 0.
        q: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.betainccinv(1, 100, torch.tensor(1e-20))
        tensor(0.3690)
    """
    return _calls["betainccinv"][is_dynamo_compiling()](out, a, b, q)


def betaincinv(
    a: Tensor | float, b: Tensor | float, p: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Compute the quantile of ``Beta(a, b)``, the inverse of ``betainc``.

    Args:
        a: The first parameter, above 0.
        b: The second parameter, above 0.
        p: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.betaincinv(2, 3, torch.tensor([0.0523, 0.5248]))
        tensor([0.1000, 0.4000])
    """
    return _calls["betaincinv"][is_dynamo_compiling()](out, a, b, p)


def betaln(a: Tensor | float, b: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute ``gammaln(a) + gammaln(b) - gammaln(a + b)``, without letting those terms cancel.

    Args:
        a: Any real numbers.
        b: Any real numbers, which broadcast with ``a``.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.betaln(torch.tensor([1.0, 1e6]), 0.5)
        tensor([ 0.6931, -6.3354])
    """
    return _calls["betaln"][is_dynamo_compiling()](out, a, b)


def digamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the derivative of ``gammaln``, accurately next to its zero at 1.4616 too.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.digamma(torch.tensor([1.0, 1.4616321, 10.0]))
        tensor([-5.7722e-01, -1.2036e-08,  2.2518e+00])
    """
    return _calls["digamma"][is_dynamo_compiling()](out, input)


def entr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``-input * log(input)``, a term of an entropy. It is 0 at 0, and -inf below.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.entr(torch.tensor([-1.0, 0.0, 0.5]))
        tensor([  -inf, 0.0000, 0.3466])
    """
    return _calls["entr"][is_dynamo_compiling()](out, input)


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


def gammainc(a: Tensor | float, x: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute the regularised incomplete gamma function: the mass of ``Gamma(a)`` below ``x``.

    The arguments broadcast, and each that is a tensor has a gradient.

    Args:
        a: The shape, from 0.
        x: From 0.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.gammainc(3, torch.tensor([0.5, 3.0, 9.0]))
        tensor([0.0144, 0.5768, 0.9938])
    """
    return _calls["gammainc"][is_dynamo_compiling()](out, a, x)


def gammaincc(a: Tensor | float, x: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute ``1 - gammainc(a, x)``, accurately in the upper tail too.

    Args:
        a: The shape, from 0.
        x: From 0.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.gammaincc(3, torch.tensor([3.0, 50.0]))
        tensor([4.2319e-01, 2.5093e-19])
    """
    return _calls["gammaincc"][is_dynamo_compiling()](out, a, x)


def gammainccinv(a: Tensor | float, q: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute the ``x`` with mass ``q`` of ``Gamma(a)`` above it, the inverse of ``gammaincc``.

    Args:
        a: The concentration, above 0.
        q: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.gammainccinv(1, torch.tensor(1e-20))
        tensor(46.0517)
    """
    return _calls["gammainccinv"][is_dynamo_compiling()](out, a, q)


def gammaincinv(a: Tensor | float, p: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute the quantile of ``Gamma(a)``, the inverse of ``gammainc``.

    Args:
        a: The concentration, above 0.
        p: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.gammaincinv(0.5, torch.tensor([0.0, 0.95]))
        tensor([0.0000, 1.9207])
    """
    return _calls["gammaincinv"][is_dynamo_compiling()](out, a, p)


def gammaln(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the logarithm of the absolute value of the gamma function.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.gammaln(torch.tensor([-0.5, 0.0, 5.0]))
        tensor([1.2655,    inf, 3.1781])
    """
    return _calls["gammaln"][is_dynamo_compiling()](out, input)


def i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the modified Bessel function of the first kind, of order 0.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.i0(torch.tensor([0.0, 1.0, -3.0]))
        tensor([1.0000, 1.2661, 4.8808])
    """
    return _calls["i0"][is_dynamo_compiling()](out, input)


def i0e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``exp(-abs(input)) * i0(input)``, which does not overflow.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.i0e(torch.tensor([0.0, 1.0, 1e4]))
        tensor([1.0000, 0.4658, 0.0040])
    """
    return _calls["i0e"][is_dynamo_compiling()](out, input)


def i1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the modified Bessel function of the first kind, of order 1.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.i1(torch.tensor([0.0, 1.0, -3.0]))
        tensor([ 0.0000,  0.5652, -3.9534])
    """
    return _calls["i1"][is_dynamo_compiling()](out, input)


def i1e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute ``exp(-abs(input)) * i1(input)``, which does not overflow.

    Args:
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.i1e(torch.tensor([0.0, 1.0, -1e4]))
        tensor([ 0.0000,  0.2079, -0.0040])
    """
    return _calls["i1e"][is_dynamo_compiling()](out, input)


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


def polygamma(n: int, input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Compute the ``n``-th derivative of ``digamma``.

    Args:
        n: The order, from 0.
        input: Any real numbers. Integers and bool are promoted to the default dtype.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.polygamma(1, torch.tensor([0.5, 1.0, 10.0]))
        tensor([4.9348, 1.6449, 0.1052])
    """
    return _calls["polygamma"][is_dynamo_compiling()](out, n, input)


def stdtr(df: Tensor | float, t: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute the distribution function of Student's t, accurately in the lower tail too.

    Args:
        df: The degrees of freedom, above 0. Infinity gives ``ndtr``.
        t: Any real numbers.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.stdtr(torch.tensor([1.0, 1e8]), -1.96)
        tensor([0.1502, 0.0250])
    """
    return _calls["stdtr"][is_dynamo_compiling()](out, df, t)


def stdtrit(df: Tensor | float, p: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute the quantile of Student's t, the inverse of ``stdtr``.

    Args:
        df: The degrees of freedom, above 0. Infinity gives ``ndtri``.
        p: From 0 to 1.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.stdtrit(10, torch.tensor([0.0, 0.5, 0.975]))
        tensor([  -inf, 0.0000, 2.2281])
    """
    return _calls["stdtrit"][is_dynamo_compiling()](out, df, p)


def xlog1py(x: Tensor | float, y: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Compute ``x * log1p(y)``, which is 0 where ``x`` is 0, unless ``y`` is NaN.

    Args:
        x: Any real numbers.
        y: From -1. It broadcasts with ``x``.
        out: A tensor to write the result into, under torch's rules for ``out``.

    Example:
        >>> ops.xlog1py(torch.tensor([0.0, 2.0]), torch.tensor([-1.0, 0.5]))
        tensor([0.0000, 0.8109])
    """
    return _calls["xlog1py"][is_dynamo_compiling()](out, x, y)
