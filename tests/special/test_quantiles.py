"""The quantiles of the gamma, beta and Student distributions."""

import itertools
import math

import pytest
import torch
from support import single_and_double, values_and_gradients
from support.accuracy import check_accuracy, limit
from support.oracles import ORACLES

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SPECIAL

pytestmark = pytest.mark.operator
inf = math.inf

INVERSES = {
    "betainccinv": ops.betaincc,
    "betaincinv": ops.betainc,
    "gammainccinv": ops.gammaincc,
    "gammaincinv": ops.gammainc,
    "stdtrit": ops.stdtr,
}
every_quantile = pytest.mark.parametrize("name", INVERSES)


def grid(name, parameters, last, dtype):
    """A tensor for each argument, with a row for each choice of parameters."""
    rows = list(itertools.product(parameters, repeat=len(SPECIAL[name].typical) - 1))
    columns = torch.tensor(rows, dtype=dtype).t()[..., None]
    return torch.broadcast_tensors(*columns, torch.as_tensor(last, dtype=dtype))


def test_known_values(device):
    def at(x):
        return torch.tensor(x, device=device)

    found = [
        ops.betaincc(3, 1e8, at(1e-7)),
        2 * ops.stdtr(1e8, at(-1.96)),
        ops.stdtr(1e4, at(0.01)),
        ops.gammaincinv(0.5, at(0.95)),
        ops.betaincinv(2, 3, at(0.5248)),
        ops.stdtrit(10, at(0.975)),
        ops.stdtr(inf, at(-11.0)),
        ops.stdtrit(inf, at(1e-8)),
        ops.betaincinv(1e-20, 1e-20, at(0.5)),
    ]
    wanted = [
        0.002769394,
        0.04999579,
        0.5039893,
        1.920729,
        0.4,
        2.228139,
        1.910660e-28,
        -5.612001,
        0.5,
    ]
    tolerance = 1e-6 if device.type == "cpu" else 2e-5
    assert [x.item() for x in found] == pytest.approx(wanted, rel=tolerance, abs=0)


@every_quantile
@single_and_double
def test_accuracy_with_tiny_and_huge_parameters(device, name, dtype):
    masses = [1e-29, 1e-7, 0.02, 0.6, 0.97, 1 - 2.0**-24]
    inputs = [x.flatten().to(device) for x in grid(name, [1e-3, 2.3, 1e7], masses, dtype)]
    check_accuracy(ORACLES[name], *inputs)


@pytest.mark.parametrize("name", [*INVERSES, "stdtr"])
@single_and_double
def test_any_size_gives_a_result_in_range(device, name, dtype):
    info = torch.finfo(dtype)
    sizes = [info.tiny / 8, info.tiny, 1e-20, 1e-3, 0.5, 7, 2e4, 2e6, 1e20, info.max]
    last = [info.tiny * info.eps, info.tiny, 1e-20, 0.3, 0.5, 1 - info.eps / 2]
    x = grid(
        name, sizes, [0, *sizes, *(-size for size in sizes)] if name == "stdtr" else last, dtype
    )
    y, *gradients = values_and_gradients(SPECIAL[name].op, *(each.to(device) for each in x))
    low, high = {"stdtrit": (-inf, inf)}.get(name, (0, inf if "gamma" in name else 1))
    is_wrong = ~((y >= low) & (y <= high)) | torch.stack(gradients).isnan().any(0)
    assert torch.stack(x, -1)[is_wrong.cpu()].tolist() == []


# On both sides of each parameter at which a method or a starting value changes.
PARAMETERS = [1e-3, 0.06, 0.07, 0.99, 1.01, 2.9, 3.5, 30, 101, 2e4, 1e7]


def masses(count):
    """From 1e-30 to next to 1, through every switch. Neighbours are a few percent apart."""
    return torch.linspace(-69, 16, count, dtype=torch.float64).sigmoid()


@every_quantile
@single_and_double
def test_a_quantile_never_turns_back(device, name, dtype):
    # The simulator is slow, and the grid of a beta function has a row for each pair.
    count = 2000 if device.type == "cpu" or "beta" not in name else 200
    x = [each.to(device) for each in grid(name, PARAMETERS, masses(count), dtype)]
    y = SPECIAL[name].op(*x).cpu().double() * (-1 if "cc" in name else 1)
    y = y.clamp(-1e30, 1e30).where(y.abs() > 1e-30, 0)
    slack = 4 * torch.finfo(dtype).eps * y[:, 1:].abs()
    assert (y.diff() >= -slack).all()
    assert (y.diff() > 0).any()


@every_quantile
@single_and_double
def test_the_mass_at_a_quantile_is_the_one_asked_for(device, name, dtype):
    """It lies between the masses of the points that the error bound allows."""
    *parameters, p = grid(name, PARAMETERS, masses(60), dtype)
    y = SPECIAL[name].op(*(each.to(device) for each in (*parameters, p)))
    bound, y = limit(SPECIAL[name].value, y), y.cpu().double()
    ends = [
        (y * (1 + error)).clamp(max=1 if "beta" in name else None, min=-inf)
        for error in (-bound, bound)
    ]
    found = torch.stack([INVERSES[name](*(x.double() for x in parameters), end) for end in ends])
    is_wrong = (found.amin(0) > p.double() * (1 + 1e-11)) | (
        found.amax(0) < p.double() * (1 - 1e-11)
    )
    is_wrong &= (y.abs() > 1e-30) & (y.abs() < 1e30)
    assert torch.stack([*parameters, p], -1)[is_wrong].tolist() == []


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("gammaincinv", (0.5, 1e-25)),  # The quantile underflows, but not its slope by p.
        ("betaincinv", (0.5, 3, 1e-25)),
        ("betainccinv", (3, 0.5, 1e-25)),  # It rounds to 1.
        ("gammainccinv", (3, 1e-37)),
        ("stdtrit", (0.5, 1e-9)),
        ("gammaincinv", (1e20, 1e-9)),  # Floats are further apart than the distribution is wide.
    ],
    ids=str,
)
def test_slopes_where_the_result_has_lost_its_digits(device, name, point):
    check_accuracy(
        ORACLES[name], *(torch.tensor([x, 0.3], device=device, dtype=torch.float32) for x in point)
    )
