// erfcx(x) = exp(x^2) erfc(x), for any x. Within 4 ulp, and its gradient within 8.
//
// For z = |x|, 1 / erfcx(z) is nearly linear. The remainder is a polynomial in z / (z + 3), which
// runs from 0 to 1. Negative x is reflected (DLMF 7.4.2): erfcx(-z) = 2 exp(z^2) - erfcx(z).
#pragma once

#include "special/math/elementary.h"

namespace torch_ascend_ops::special {

template <typename V>
constexpr Scalar<V> kHalfRootPi = 0.88622692545275801;

// z / (z + 3), which is 1 for infinity.
template <typename V>
LANES V to_unit_interval(const V& z) {
  const V finite = min(z, kScale);
  return finite / (finite + 3);
}

// The tails of Laplace's continued fraction, 1 / (sqrt(pi) erfcx(x)) = x + first, where
// first = (1/2) / (x + second). The derivatives are products of these, and so do not cancel:
// erfcx' = -2 first erfcx, and erfcx'' = -2 second erfcx'.
template <typename V>
struct Tails {
  V first, second;
};

/* fit
erfcx = lambda z: exp(z**2) * erfc(z)
z_of = lambda u: 3 * u / (1 - u)
bend = lambda u: (0.5 / erfcx(z_of(u)) - sqrt(pi) / 2 * z_of(u) - 0.5) / u
fit("ErfcxBend", bend, 0, 1, tolerance=0.3, origin=0.5, scale=lambda u: 0.5 / erfcx(z_of(u)) / u)
slope = lambda z: (2 * z * erfcx(z) - 2 / sqrt(pi)) * (z + 0.75) ** 2 / 4
fit("ErfcxSlope", lambda u: slope(z_of(u)), 0, 1, tolerance=1, origin=0.5)
*/
struct Erfcx : Function {
  template <typename V>
  static LANES V value(const V& x) {
    const V z = max(abs(x), kNegligible<V>), u = to_unit_interval(z);
    const V falling = 0.5f / fma(z, kHalfRootPi<V>, polynomial<ErfcxBend>(u) * u + 0.5f);
    if (ALL_LANES(!(x < 0))) return falling;

    constexpr float kOverflows = kIsDouble<V> ? 27 : 10;
    const Exponential<V> e = exponential_of_square(min(z, kOverflows), 1);
    const V rising = e.mantissa() * power_of_two(e.k - kScaleBits) * (2 * kScale);
    return select(x < 0, rising - falling, falling);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const V z = max(abs(x), kNegligible<V>), inverse = 2 / (z + 0.75f);
    const V falling = grad * (inverse * polynomial<ErfcxSlope>(to_unit_interval(z))) * inverse;
    if (ALL_LANES(!(x < 0))) return falling;

    constexpr float kOverflowsForAnyGrad = kIsDouble<V> ? 38.5f : 14.5f;
    const V near = min(z, kOverflowsForAnyGrad);
    const Exponential<V> e = exponential_of_square(near, 1);
    return select(x < 0, fma(scale(grad, e.k), e.mantissa() * near * -4, falling), falling);
  }

  template <typename V>
  static Tails<V> tails(const V& x) {
    // The fraction converges quickly only from kQuick up. Below -kQuick, `first` is -x to the last
    // bit.
    constexpr int kQuick = 6, kDepth = 13;
    const V near = clamp(x, -kQuick, kQuick), high = max(x, kQuick);
    const V first =
        gradient_of(Traits<Erfcx>(), By<0>(), -0.5 / value_of(Traits<Erfcx>(), near), near) +
        (near - min(x, kQuick));
    V second = 1 / high;
    for (int level = kDepth; level > 1; --level) second = 0.5 * level / (high + second);
    return {select(x > kQuick, 0.5 / (high + second), first),
            select(x > kQuick, second, 0.5 / first - x)};
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    // A small b is folded into grad, where it can keep the gradient from overflowing. Where a is 0,
    // that would only make the derivative by b NaN.
    const auto small = select(a == 0, 1, abs(b)) < 1;
    return {gradient_of(Traits<Erfcx>(), By<0>(), a * select(small, b, 1), x), select(small, 1, b),
            -2 * tails(x).second};
  }
};

// The normal hazard function (the density over the upper tail) at z, minus z.
template <typename V>
V hazard_excess(const V& z) {
  return kRootTwo<V> * Erfcx::tails(z / kRootTwo<V>).first;
}

}  // namespace torch_ascend_ops::special
