"""The `cdf` and `icdf` of a `torch.distributions` object.

Outside the support a formula gets a harmless point instead, so that no gradient becomes NaN.
"""

import copy
import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributions import Distribution

from ._laws import LAWS, Formula, Law
from ._numbers import NUMBERS, promoted, unless_autocast


def _law_of(distribution: Distribution, method: str) -> Law | None:
    """Return ours, unless a subclass of its family has a method of its own."""
    if not isinstance(distribution, Distribution):
        raise TypeError(
            f"{method}: distribution must be a torch.distributions.Distribution, "
            f"but got {type(distribution).__name__}"
        )
    for family in type(distribution).__mro__:
        if family in LAWS or method in family.__dict__:
            return LAWS.get(family)
    return None


def _check(method: str, name: str, argument: object, distribution: Distribution) -> None:
    if isinstance(argument, NUMBERS):
        return
    if not isinstance(argument, Tensor) or argument.is_complex():
        given = argument.dtype if isinstance(argument, Tensor) else type(argument).__name__
        raise TypeError(f"{method}: {name} must be a real tensor or number, but got {given}")
    shape = distribution.batch_shape + distribution.event_shape
    sizes = zip(reversed(argument.shape), reversed(shape), strict=False)
    if any(one != other and one != 1 and other != 1 for one, other in sizes):
        raise ValueError(
            f"{method}: {name} has shape {list(argument.shape)}, but must broadcast with the "
            f"distribution's {list(shape)}"
        )


def _given_odds(distribution: Distribution) -> list[str]:
    """Return which of `probs` and `logits` the distribution may have been given.

    Torch derives the other on demand, with fewer digits, and stores it after the first. But
    `expand` stores `probs` first whichever was given, and then takes `logits` for its `_param`.
    """
    stored = distribution.__dict__
    names: list[str] = [name for name in ("probs", "logits") if name in stored]
    if len(names) == 1:  # This much, but no loop over `stored`, compiles on torch 2.10.
        return names
    first = next(name for name in stored if name in names)
    return [first] if stored[first] is stored.get("_param") else names


def _success_and_failure(
    probs: Tensor | None = None, logits: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    if logits is None:
        assert probs is not None
        return probs, 1 - probs
    success, failure = logits.sigmoid(), logits.neg().sigmoid()
    if probs is None:
        return success, failure
    # Logits that were derived from probabilities next to 0 or 1 are clamped, and do not match them.
    return probs, failure.where(success == probs, 1 - probs)


def _operands(
    method: str, distribution: Distribution, law: Law, argument: Tensor | float
) -> tuple[list[Tensor], torch.dtype]:
    """Return the argument and the parameters in at least float32, and the dtype of the result."""
    odds = _given_odds(distribution) if law.has_odds else []
    given = [argument, *(getattr(distribution, name) for name in (*law.parameters, *odds))]
    tensors = [x for x in given if isinstance(x, Tensor)]
    dtype = promoted([x for x in tensors if x.is_floating_point() and x.dim() > 0] or tensors)
    beside = ([x for x in tensors if not x.is_cpu] or tensors)[0]
    for x in tensors:
        if x.device != beside.device and (x.dim() > 0 or not x.is_cpu):
            raise ValueError(f"{method}: one tensor is on {x.device}, and one on {beside.device}")
    one = beside.new_ones((), dtype=torch.promote_types(dtype, torch.float32))
    # A product brings a number or a 0-d tensor from the CPU without waiting for the device.
    operands = [x.to(one.dtype) if isinstance(x, Tensor) else one * x for x in given]
    operands = [x if x.device == one.device else one * x for x in operands]
    if odds:
        by_name = dict(zip(odds, operands[-len(odds) :], strict=True))
        operands[-len(odds) :] = _success_and_failure(**by_name)
    return operands, dtype


def _detached_where(is_outside: Tensor, parameters: Sequence[Tensor]) -> list[Tensor]:
    """With extreme parameters a slope overflows even at a harmless point, and 0 * inf is NaN."""
    return [x.detach().where(is_outside, x) if x.requires_grad else x for x in parameters]


def _without_checks(distribution: Distribution) -> Distribution:
    """Return a copy that does not check its arguments, which would wait for the device."""
    unchecked = copy.copy(distribution)
    unchecked._validate_args = False
    for name, part in distribution.__dict__.items():
        if isinstance(part, Distribution):
            unchecked.__dict__[name] = _without_checks(part)
    return unchecked


def _own_method(distribution: Distribution, method: str, argument: Tensor) -> Tensor:
    try:
        result: Tensor = getattr(_without_checks(distribution), method)(argument)
    except NotImplementedError as error:
        family = type(distribution).__name__
        raise NotImplementedError(f"{method}: {family} has none, here or in torch") from error
    return result


def _as_tensor(distribution: Distribution, argument: Tensor | float) -> Tensor:
    """For a distribution whose parameters we do not know by name."""
    if isinstance(argument, Tensor):
        return argument
    for part in distribution.__dict__.values():
        if isinstance(part, Distribution):
            return _as_tensor(part, argument)
        if isinstance(part, Tensor) and part.is_floating_point():
            return part.new_full((), argument)
    return torch.tensor(float(argument))


def _support_of(distribution: Distribution) -> object:
    try:
        return distribution.support
    except NotImplementedError:  # A subclass need not give one.
        return None


def _cdf_between(
    formula: Formula, x: Tensor, low: Tensor | float, high: Tensor | float, *parameters: Tensor
) -> Tensor:
    is_above = x >= high
    is_outside = (x <= low) | is_above
    start, end = (torch.zeros_like(x) + bound for bound in (low, high))
    start = start.where(start > -math.inf, end.clamp(max=0) - 2)
    harmless = (start + ((end - start) / 2).clamp(max=1)).detach()
    result = formula(harmless.where(is_outside, x), *_detached_where(is_outside, parameters))
    return result.masked_fill(is_outside, 0).masked_fill(is_above, 1)


def cdf(distribution: Distribution, value: Tensor | float) -> Tensor:
    """Compute the mass of a ``torch.distributions`` object at or below ``value``.

    It is 0 below the support and 1 above, keeps its relative accuracy in the lower tail, and has a
    gradient by every parameter. A family that the reference does not list uses its own method.

    Args:
        distribution: On any device.
        value: It broadcasts against the batch shape.

    Example:
        >>> ops.cdf(torch.distributions.Beta(2.0, 3.0), torch.tensor([-1.0, 0.4, 2.0]))
        tensor([0.0000, 0.5248, 1.0000])
    """
    law = _law_of(distribution, "cdf")
    _check("cdf", "value", value, distribution)
    if law is None:
        x, support = _as_tensor(distribution, value), _support_of(distribution)
        if not hasattr(support, "lower_bound") and not hasattr(support, "upper_bound"):
            return _own_method(distribution, "cdf", x)
        low = getattr(support, "lower_bound", -math.inf)
        low = low - 1 if getattr(support, "is_discrete", False) else low
        high = getattr(support, "upper_bound", math.inf)
        return _cdf_between(lambda x: _own_method(distribution, "cdf", x), x, low, high)

    (x, *parameters), dtype = _operands("cdf", distribution, law, value)
    x, low = (x, law.low) if law.icdf else (x.detach().floor(), -1)
    return unless_autocast(_cdf_between(law.cdf, x, low, law.high, *parameters), dtype)


def icdf(distribution: Distribution, p: Tensor | float) -> Tensor:
    """Compute the quantile of a ``torch.distributions`` object: the inverse of ``cdf``.

    It is NaN outside [0, 1], keeps its relative accuracy in the lower tail, and has a gradient by
    every parameter. A family that the reference does not list uses its own method.

    Args:
        distribution: On any device.
        p: Probabilities. They broadcast against the batch shape.

    Example:
        >>> ops.icdf(torch.distributions.Normal(0.0, 1.0), 1e-8)
        tensor(-5.6120)
    """
    law = _law_of(distribution, "icdf")
    _check("icdf", "p", p, distribution)
    if law is None or law.icdf is None:
        p = _as_tensor(distribution, p)
        is_invalid = (p < 0) | (p > 1)
        result = _own_method(distribution, "icdf", p.masked_fill(is_invalid, 0.5))
        return result.masked_fill(is_invalid, math.nan)

    (p, *parameters), dtype = _operands("icdf", distribution, law, p)
    is_outside = (p <= 0) | (p >= 1)
    parameters = _detached_where(is_outside, parameters)
    result = law.icdf(p.masked_fill(is_outside, 0.5), *parameters).masked_fill(is_outside, math.nan)
    result = result.masked_fill(p == 0, law.low).masked_fill(p == 1, law.high)
    return unless_autocast(result, dtype)
