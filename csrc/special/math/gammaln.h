// gammaln(x) = log |Gamma(x)|. Within 4 ulp, and its gradient within 8. For x < 0 these are ulp of
// max(|y|, 8).
//
// From 1/2 to kFar it is (x - 1) (x - 2) / H(x), which factors out both zeros, with H nearly
// linear. Smaller x is raised by 1 (DLMF 5.5.1), and larger x uses Stirling's formula (DLMF
// 5.11.1). Negative x is reflected (DLMF 5.5.3): |Gamma(-z)| = pi / (z |sin(pi z)| Gamma(z)).
#pragma once

#include "special/math/digamma.h"

namespace torch_ascend_ops::special {

// The largest x with a finite result. Without FMA, the sum would be finite for the next x too.
template <typename V>
constexpr Scalar<V> kLastFiniteGammaln = kIsDouble<V> ? 0x1.754d9278b51a7p1014 : 0x1.895f1ap121;

/* fit
divisor = lambda z: (z - 1) * (z - 2) / loggamma(z)
z_of = lambda u: 1.5 * u / (1 - u)
bend = lambda u: divisor(z_of(u)) - 0.4375 * z_of(u)
fit("GammalnBend", bend, 0.25, 8 / 11, tolerance=0.3, origin=0.5, scale=lambda u: divisor(z_of(u)))
far = lambda z: loggamma(z) - (z - 0.5) * (log(z) - 1)
fit("GammalnFar", lambda u: far(z_of(u)), 8 / 11, 1, tolerance=1, origin=1, scale=lambda u: 1)
*/
struct Gammaln : Function {
  // The variable of both polynomials, so that they share a division.
  template <typename V>
  static LANES V to_unit_interval(const V& z) {
    return z / (z + 1.5f);
  }

  // gammaln(z), from 1/2 to kFar, given u = to_unit_interval(z) and (z - 1) (z - 2).
  template <typename V>
  static LANES V near(const V& z, const V& u, const V& zeros) {
    return zeros / fma(z, 0.4375f, polynomial<GammalnBend>(u));
  }

  // gammaln(1 + a), accurate for small a.
  template <typename V>
  static LANES V of_one_plus(const V& a) {
    return near(a + 1, to_unit_interval(a + 1), a * (a - 1));
  }

  template <typename V>
  struct Terms {
    LANES V sum() const { return fma(factor, multiple, rest); }

    V factor, multiple, rest;
  };

  // gammaln(z) without its term in log(z).
  template <typename V>
  static LANES V without_log(const V& z) {
    const auto small = z < 0.5f, is_near = z < kFar;
    const V raised = select(small, z + 1, z), u = to_unit_interval(raised);
    if (ALL_LANES(!is_near)) return polynomial<GammalnFar>(u);
    const V y = near(raised, u, (z - 1) * select(small, z, z - 2));
    return ALL_LANES(is_near) ? y : select(is_near, y, polynomial<GammalnFar>(u));
  }

  template <typename V>
  static LANES Terms<V> terms(const V& z, const Wide<V>& log_z) {
    const V rest = without_log(z);
    const V factor = select(z < kFar, select(z < 0.5f, -1, z.filled(0)), z - 0.5f);
    const V high = select(z < kFar, log_z.high, log_z.high - 1), multiple = high + log_z.low;
    return {factor, multiple, fma(factor, log_z.low - (multiple - high), rest)};
  }

  template <typename V>
  static LANES V value(const V& x) {
    if (ALL_LANES((x > 0) && (x < kLastFiniteGammaln<V>))) return terms(x, wide_log(x)).sum();
    const V z = min(abs(x), kLargest<V>);
    const Wide<V> log_z = wide_log(z);
    const Terms<V> y = terms(z, log_z);
    V above = select(x == 0, kInfinity<V>, y.sum());
    if constexpr (!V::kFused) above = select(x > kLastFiniteGammaln<V>, kInfinity<V>, above);
    if (ALL_LANES(!(x < 0))) return above;

    const V r = abs(offset_from_integer(z));
    const Wide<V> log_sine = wide_log(sine_over_pi(r));
    const V large = fma(y.factor, y.multiple, log_z.high + log_sine.high);
    const V below = -(large + (y.rest + (log_z.low + log_sine.low)));
    return select(x < 0, select(r == 0, kInfinity<V>, below), above);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    return Digamma::times(grad, x);
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {a, b, value_of(Traits<Polygamma>(), 1, x)};
  }
};

}  // namespace torch_ascend_ops::special
