// ndtr(x), the standard normal distribution function, for any x. Within 4 ulp, and its gradient
// within 8.
//
// The mass beyond z = |x| is exp(-z^2 / 2) / divisor(z). The divisor is fitted as in erfcx.h.
#pragma once

#include "special/math/erfcx.h"

namespace torch_ascend_ops::special {

template <typename V>
constexpr Scalar<V> kRootTwoPi = 2.5066282746310005;
template <typename V>
constexpr Scalar<V> kPeakDensity = 0.39894228040143268;
// From this x up, ndtr rounds to 1. Further out the tail mass would be subnormal, which is slow.
constexpr float kRoundsToOne = 9;

/* fit
z_of = lambda u: 3 * u / (1 - u)
divisor = lambda u: exp(-z_of(u) ** 2 / 2) / ncdf(-z_of(u))
bend = lambda u: (divisor(u) - sqrt(2 * pi) * z_of(u) - 2) / u
fit("NdtrBend", bend, 0, 1, tolerance=0.3, origin=0.5, scale=lambda u: divisor(u) / u)
*/
// The divisor less sqrt(2 pi) z, for z from kNegligible to kScale.
template <typename V>
LANES V tail_bend(const V& z) {
  const V u = z / (z + 3);
  return polynomial<NdtrBend>(u) * u + 2;
}

template <typename V>
LANES V tail_divisor(const V& z, const V& bend) {
  return fma(z, kRootTwoPi<V>, bend);
}
template <typename V>
LANES V tail_divisor(const V& z) {
  return tail_divisor(z, tail_bend(z));
}

// From this z up, the mass rounds to 0.
template <typename V>
constexpr float kMassUnderflows = kIsDouble<V> ? 38.7f : 15;

// exp(-z^2 / 2), and its power of two times kScale.
template <typename V>
LANES Exponential<V> bell(const V& z) {
  return exponential_of_square(min(z, kMassUnderflows<V>), -0.5f);
}
template <typename V>
LANES V bell_power(const V& z, const V& k) {
  // Multiplying by 0 is quick, whereas a product that underflows is slow.
  return select(z > kMassUnderflows<V>, 0, power_of_two(k + kScaleBits));
}

// The mass beyond z, given its divisor.
template <typename V>
LANES V tail_mass(const V& z, const V& divisor) {
  const Exponential<V> e = bell(z);
  const V power = bell_power(z, e.k);
  return e.mantissa() / divisor * power * (1 / kScale);
}

// grad times the density at z. It underflows only where the true product does.
template <typename V>
LANES V times_density(const V& grad, const V& z) {
  constexpr float kUnderflowsForAnyGrad = kIsDouble<V> ? 55 : 20;
  const Exponential<V> e = exponential_of_square(min(z, kUnderflowsForAnyGrad), -0.5f);
  return scale(grad * select(z > kUnderflowsForAnyGrad, 0, e.mantissa() * kPeakDensity<V>), e.k);
}

struct Ndtr : Function {
  template <typename V>
  static LANES V value(const V& x) {
    const V z = clamp(abs(min(x, kRoundsToOne)), kNegligible<V>, kScale);
    const V mass = tail_mass(z, tail_divisor(z));
    return select(x > 0, 1 - mass, mass);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    return times_density(grad, max(abs(x), kNegligible<V>));
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {gradient_of(Traits<Ndtr>(), By<0>(), a, x), b, -x};
  }
};

}  // namespace torch_ascend_ops::special
