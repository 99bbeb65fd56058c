"""Fit the polynomials of ndtri and print csrc/ops/ndtri/coefficients.h.

    python tools/fit_ndtri.py > csrc/ops/ndtri/coefficients.h

The header's opening comment defines what is fitted. Each fit is a weighted least-squares one on
Chebyshev nodes, of the lowest degree that meets its tolerance with its coefficients rounded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import mpmath as mp
from mpmath import mpf

mp.mp.dps = 80
NODES = 96

# Binary fractions with few bits, so that their products with an exponent are exact.
CENTRE_OFFSET = 2.5
CENTRE_SLOPE = 0.5
TAIL_SLOPE = 1.375
DENSITY_SLOPE = 1.1875

HEADER = f"""\
// Written by tools/fit_ndtri.py. Plain data with no includes, so that device code can share it.
//
// For a probability p, let y = ndtri(p) and t = -log2(4 p (1 - p)). Then
//
//   in the centre, with x = t - origin:     y = (p - 1/2) (kCentreOffset + kCentreSlope t + Q(x))
//                                           dp/dy = p (1 - p) D(x)
//   in a tail, with x = sqrt(t) - origin:   y^2 = kTailSlope t + Q(x)
//                                           dp/dy = p (1 - p) (kDensitySlope sqrt(t) + D(x))
//
// Q is `quantile` and D is `density`, lowest order first. Q is only a small correction, so its
// rounding errors barely reach y. A piece holds from its `start` in t to the next piece's.
// log2(m) = z L(z^2) for z = (m - 1) / (m + 1) and m within a factor sqrt(2) of 1; L is `kLog2`.
#pragma once

// clang-format off
namespace torch_ascend_ops::ndtri {{

constexpr float kCentreOffset = {CENTRE_OFFSET}f;
constexpr float kCentreSlope = {CENTRE_SLOPE}f;
constexpr float kTailSlope = {TAIL_SLOPE}f;
constexpr float kDensitySlope = {DENSITY_SLOPE}f;

template <typename T, int QuantileTerms, int DensityTerms>
struct Piece {{
  T start;
  T origin;
  T quantile[QuantileTerms];
  T density[DensityTerms];
}};

template <typename T>
struct Fit;
"""
FOOTER = "}  // namespace torch_ascend_ops::ndtri"


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    suffix: str
    tail_edges: tuple[int, ...]  # In t. The last lies just past the smallest subnormal.

    def round(self, value: mpf) -> mpf:
        with mp.workprec(self.bits):
            return +value

    def literal(self, value: mpf) -> str:
        digits = int(self.bits * mp.log10(2)) + 2
        return f"{float(value):.{digits - 1}e}{self.suffix}"


FORMATS = [Format("float", 24, "f", (10, 148)), Format("double", 53, "", (10, 81, 1073))]


@dataclass(frozen=True)
class Sample:
    x: mpf
    value: mpf
    scale: mpf  # The error in `value` that would be a relative error of 1 in the final result.


@cache
def solve(t: mpf) -> tuple[mpf, mpf, mpf]:
    """Return y, p - 1/2 and the density over p (1 - p), for the p above 1/2 that has this t."""
    variance = mpf(2) ** -t / 4
    distance = mp.sqrt(1 / mpf(4) - variance)
    tail_mass = variance / (distance + 0.5)
    y = mp.findroot(lambda y: mp.log(mp.ncdf(-y) / tail_mass), mp.sqrt(t))
    return y, distance, mp.npdf(y) / variance


def chebyshev_nodes(low: mpf, high: mpf) -> list[mpf]:
    return [low + (high - low) * (1 + mp.cospi((i + mpf(0.5)) / NODES)) / 2 for i in range(NODES)]


def least_squares(samples: Sequence[Sample], terms: int, number: Format) -> list[mpf]:
    """Round one coefficient at a time, so that the later ones can make up for it."""
    moments = [mp.fsum(s.x**k / s.scale**2 for s in samples) for k in range(2 * terms)]
    targets = [mp.fsum(s.value * s.x**k / s.scale**2 for s in samples) for k in range(terms)]
    fixed: list[mpf] = []
    for first in range(terms):
        free = range(first, terms)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        rest = mp.matrix([targets[i] - mp.fdot(fixed, moments[i : i + first]) for i in free])
        fixed.append(number.round(mp.lu_solve(gram, rest)[0]))
    return fixed


def fit(pieces: Sequence[Sequence[Sample]], number: Format, tolerance: float) -> list[list[mpf]]:
    """Fit every piece with the same number of terms. `tolerance` is in units of roundoff."""
    for terms in count(2):
        fits = [least_squares(samples, terms, number) for samples in pieces]
        error = max(
            abs(mp.polyval(coefficients[::-1], s.x) - s.value) / s.scale
            for coefficients, samples in zip(fits, pieces, strict=True)
            for s in samples
        )
        if error * 2**number.bits <= tolerance:
            return fits
        if terms > NODES // 3:
            break
    raise ArithmeticError(f"no {number.name} polynomial meets a tolerance of {tolerance}")


def log2_sample(z: mpf) -> Sample:
    return Sample(z**2, 2 * mp.atanh(z) / mp.ln2 / z, 1 / z)


def centre_samples(t: mpf, origin: mpf) -> tuple[Sample, Sample]:
    y, distance, density = solve(t)
    ratio = y / distance
    correction = ratio - CENTRE_OFFSET - CENTRE_SLOPE * t
    return Sample(t - origin, correction, ratio), Sample(t - origin, density, density)


def tail_samples(root: mpf, origin: mpf) -> tuple[Sample, Sample]:
    y, _, density = solve(root**2)
    return (
        Sample(root - origin, y**2 - TAIL_SLOPE * root**2, 2 * y**2),
        Sample(root - origin, density - DENSITY_SLOPE * root, density),
    )


def array(values: Sequence[mpf], number: Format) -> str:
    literals = [number.literal(value) for value in values]
    rows = [", ".join(literals[i : i + 3]) for i in range(0, len(literals), 3)]
    return "{" + ",\n       ".join(rows) + "}"


def fit_pieces(
    edges: Sequence[int],
    variable: Callable[[int], mpf],
    sample: Callable[[mpf, mpf], tuple[Sample, Sample]],
    number: Format,
) -> tuple[str, str]:
    """Return the C++ type of the pieces between these edges, and their initialisers."""
    ranges = [(variable(low), variable(high)) for low, high in pairwise(edges)]
    origins = [mp.floor(low + high) / 2 for low, high in ranges]
    samples = [
        [sample(node, origin) for node in chebyshev_nodes(*span)]
        for span, origin in zip(ranges, origins, strict=True)
    ]
    quantiles = fit([[q for q, _ in piece] for piece in samples], number, tolerance=0.35)
    densities = fit([[d for _, d in piece] for piece in samples], number, tolerance=0.75)
    initialisers = [
        f"{{\n      {start}, {float(origin)}{number.suffix},"
        f"\n      {array(quantile, number)},\n      {array(density, number)}}}"
        for start, origin, quantile, density in zip(
            edges[:-1], origins, quantiles, densities, strict=True
        )
    ]
    piece_type = f"Piece<{number.name}, {len(quantiles[0])}, {len(densities[0])}>"
    return piece_type, ", ".join(initialisers)


def specialisation(number: Format) -> str:
    largest_z = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)
    log2_samples = [log2_sample(z) for z in chebyshev_nodes(mpf(0), largest_z)]
    (log2,) = fit([log2_samples], number, tolerance=0.125)
    centre_type, centre = fit_pieces((0, number.tail_edges[0]), mpf, centre_samples, number)
    tail_type, tails = fit_pieces(number.tail_edges, mp.sqrt, tail_samples, number)
    return (
        f"template <>\nstruct Fit<{number.name}> {{\n"
        f"  static constexpr {number.name} kLog2[] =\n      {array(log2, number)};\n"
        f"  static constexpr {centre_type} kCentre = {centre};\n"
        f"  static constexpr {tail_type} kTails[] = {{{tails}}};\n"
        "};\n"
    )


if __name__ == "__main__":
    print(HEADER, *map(specialisation, FORMATS), FOOTER, sep="\n")
