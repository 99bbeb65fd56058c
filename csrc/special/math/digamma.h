// digamma(x), the derivative of gammaln. Within 4 ulp, and its gradient within 8. For x < 0 these
// are ulp of max(|y|, 8).
//
// Below kFar it is (x - root) G(x) / x, which factors out the pole and the zero, with G a
// polynomial in x / (x + 3). From kFar up it is log(x) plus a polynomial in 1 / x, in the form of
// DLMF 5.11.2. Negative x is reflected (DLMF 5.5.4): digamma(x) = digamma(1 - x) - pi cot(pi x).
#pragma once

#include "special/math/reflection.h"

namespace torch_ascend_ops::special {

// From this argument up, the asymptotic expansions need few terms.
constexpr float kFar = 4;

// These sum to digamma's positive zero.
template <typename V>
constexpr Scalar<V> kDigammaRoot = 1.4616321449683623;
template <typename V>
constexpr Scalar<V> kDigammaRootRest = kIsDouble<V> ? 9.549995429965698e-17 : 1.2438150e-8;

// An argument this near a pole is scaled up before it is inverted.
template <typename V>
constexpr Scalar<V> kTinyForDigamma = kIsDouble<V> ? 0x1p-1000 : 0x1p-100;
template <typename V>
constexpr Scalar<V> kTinyForTrigamma = kIsDouble<V> ? 0x1p-500 : 0x1p-60;
template <typename V>
constexpr Scalar<V> kTrigammaLift = kIsDouble<V> ? 0x1p570 : 0x1p90;

// 1 / z for the asymptotic expansions, clamped because their terms would only underflow for larger
// z.
template <typename V>
LANES V far_inverse(const V& z) {
  return 1 / clamp(z, kFar, 1 / kNegligible<V>);
}

/* fit
root = findroot(digamma, 1.46)
z_of = lambda u: 3 * u / (1 - u)
near = lambda z: z * digamma(z) / (z - root)
fit("DigammaNear", lambda u: near(z_of(u)), 0, 4 / 7, tolerance=0.3, origin=0.25)
far = lambda z: (log(z) - 0.5 / z - digamma(z)) * z**2
fit("DigammaFar", lambda w: far(1 / sqrt(w)), 0, 1 / 16, tolerance=0.1, scale=lambda w: 1 / w)
shifted = lambda z: (z + 1) * psi(1, z + 1)
fit("Trigamma", lambda u: shifted(z_of(u)), 0, 1, tolerance=0.5, origin=0.46875)
*/
struct Digamma : Function {
  template <typename V>
  static LANES V near(const V& z) {
    const V safe = max(z, kNegligible<V>), g = polynomial<DigammaNear>(safe / (safe + 3));
    return fma(z - kDigammaRoot<V>, g, g * -kDigammaRootRest<V>) / z;
  }

  template <typename V>
  static LANES Wide<V> above_zero(const V& z) {
    if (ALL_LANES(z < kFar)) return {z.filled(0), near(z)};
    const Wide<V> log_z = wide_log(z);
    const V v = far_inverse(z), square = v * v;
    const V low = log_z.low - fma(v, 0.5f, square * polynomial<DigammaFar>(square));
    if (ALL_LANES(!(z < kFar))) return {log_z.high, low};
    return {select(z < kFar, 0, log_z.high), select(z < kFar, near(min(z, kFar)), low)};
  }

  // For x that is not subnormal.
  template <typename V>
  static LANES V of_normal(const V& x) {
    const Wide<V> y = above_zero(select(x < 0, 1 - x, x));
    const V above = select(x == kInfinity<V>, x, y.sum());
    if (ALL_LANES(!(x < 0))) return above;
    const V r = offset_from_integer(abs(x)), pole = 1 / r;
    V rest = y.low - cotangent_without_pole(r);
    // Refine 1 / r: near a zero it cancels, and float16 would show the device's division error.
    if constexpr (V::kFused) rest = fma(pole, fma(-pole, r, x.filled(1)), rest);
    const V below = (y.high + pole) + rest;
    return select(x < 0, select(r == 0, kNaN<V>, below), above);
  }

  // factor * digamma(x). Near 0, digamma is -1 / x, so a tiny x and the factor are both scaled up.
  template <typename V>
  static LANES V times(const V& factor, const V& x) {
    const V k = select(abs(x) < kTinyForDigamma<V>, kScale, x.filled(1));
    return factor * k * of_normal(x * k);
  }

  template <typename V>
  static LANES V value(const V& x) {
    return times(x.filled(1), x);
  }

  // With z = |x|, trigamma(x) is 1 / z^2 + trigamma(z + 1) for x > 0 (DLMF 5.15.5), and (pi /
  // sin(pi z))^2 - trigamma(z + 1) for x < 0 (DLMF 5.15.6).
  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    constexpr Scalar<V> kTiny = kTinyForTrigamma<V>, kLift = kTrigammaLift<V>;
    const V z = abs(x), moderate = clamp(z, kNegligible<V>, kScale);
    // Scaled by 16, because the device's division flushes a subnormal quotient to zero.
    V rest = 16 * polynomial<Trigamma>(moderate / (moderate + 3)) / (z + 1) * 0.0625f, r = z;
    if (!ALL_LANES(!(x < 0))) {
      const V offset = select(z == kInfinity<V>, kNaN<V>, offset_from_integer(z));
      rest = select(x < 0, cosecant_without_pole(offset) - rest, rest);
      r = select(x < 0, offset, z);
    }
    // Scaling by k keeps 1 / z^2 from overflowing before a small grad multiplies it.
    const V k = select(z < kTiny, kLift, z.filled(1));
    const V inverse = 1 / select(r > 1 / kNegligible<V>, kInfinity<V>, r * k);
    return grad * k * fma(inverse, inverse, select(z < kTiny, 0, rest)) * k;
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {a, b, value_of(Traits<Polygamma>(), 2, x)};
  }
};

// digamma(a + b) - digamma(a), for a, b > 0. It does not cancel where b is small.
template <typename V>
LANES_SHARED V digamma_difference(const V& a, const V& b) {
  V sum = 0, z = a;
  for (int step = 0; step < kFar; ++step, z = z + 1) sum = sum + b / (z + b) / z;
  const V ratio = b / z, v = far_inverse(z), w = far_inverse(z + b);
  const Chord<V> series = chord<DigammaFar>(v * v, w * w);
  const V slope = fma(w * w, series.slope, series.start);
  return sum + fma(ratio / (z + b), fma(v + w, slope, 0.5f), shared_log1p(ratio));
}

template <typename V>
LANES_SHARED V shared_digamma(const V& x) {
  return Digamma::value(x);
}

}  // namespace torch_ascend_ops::special
