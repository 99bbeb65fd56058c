"""The self-test's checks of the samplers, against torch's own on the CPU."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from .._accelerate import accelerate_torch
from .checks import FLOATS, LENGTH, Check, gradient

# Each takes a column of parameters, which reach every method that it has.
_SAMPLERS: dict[str, Callable[[Tensor], Tensor]] = {
    "sample_gamma": torch._standard_gamma,
    "sample_dirichlet": lambda a: torch.distributions.Beta(
        a, a.flip(1), validate_args=False
    ).rsample(),
    "sample_poisson": torch.poisson,
    "sample_binomial": lambda a: torch.binomial(4 * a, torch.full_like(a, 0.25)),
    # This makes them uniform, so that they have moments.
    "sample_cauchy": lambda a: torch.empty_like(a).cauchy_().atan() + 2.5,
}


def _moments(sample: Callable[[Tensor], Tensor], parameters: Tensor) -> Tensor:
    on_cpu = parameters.device.type == "cpu"  # torch has no samplers for the half types there.
    samples = sample(parameters.float() if on_cpu else parameters).float()
    return torch.stack([samples.mean(0), samples.std(0)])


def _mean_gradient(sample: Callable[[Tensor], Tensor], parameters: Tensor) -> Tensor:
    upstream = torch.zeros_like(parameters)
    upstream[:, 0] = 1
    return gradient(sample, upstream, parameters).mean(0)


def sampler_checks(name: str) -> Iterator[Check]:
    accelerate_torch()
    sample, parameters = _SAMPLERS[name], torch.tensor([0.75, 3, 24, 4]).repeat(LENGTH // 4, 1)
    ulp = 12 / len(parameters) ** 0.5 / torch.finfo().eps  # At least six standard errors.
    for dtype in FLOATS:
        if (name, dtype) != ("sample_gamma", torch.float16):  # That is refused.
            yield Check(f"{dtype}", partial(_moments, sample), [parameters.to(dtype)], ulp)
    if name in ("sample_gamma", "sample_dirichlet"):
        yield Check("gradient", partial(_mean_gradient, sample), [parameters], ulp)
