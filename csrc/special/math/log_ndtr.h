// log_ndtr(x) = log(ndtr(x)), for any x. Within 4 ulp, and its gradient within 8.
//
// With ndtr.h's mass and divisor, it is -x^2 / 2 - log(divisor) below 0, and log(1 - mass) above.
#pragma once

#include "special/math/ndtr.h"

namespace torch_ascend_ops::special {

/* fit
rest = lambda mass: (-log1p(-mass) - mass) / mass**2
fit("Log1p", rest, 0, 0.5, tolerance=0.2, origin=0.25, scale=lambda mass: 1 / mass)
*/
struct LogNdtr : Function {
  template <typename V>
  static LANES V below_zero(const V& x, const V& divisor) {
    const V low = min(x, -kNegligible<V>);
    return fma(low * -0.5f, low, -log(divisor));
  }

  template <typename V>
  static LANES V value(const V& x) {
    const V z = clamp(abs(x), kNegligible<V>, kScale), divisor = tail_divisor(z);
    if (ALL_LANES(x < 0)) return below_zero(x, divisor);

    const V mass = tail_mass(z, divisor);
    const V above = -fma(max(mass, kNegligible<V>) * polynomial<Log1p>(mass), mass, mass);
    if (ALL_LANES(!(x < 0))) return above;
    return select(x < 0, below_zero(x, divisor), above);
  }

  // The density over ndtr(x).
  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const V z = clamp(abs(x), kNegligible<V>, kScale), divisor = tail_divisor(z);
    const V below = grad * select(x < -kScale, -x, divisor * kPeakDensity<V>);
    if (ALL_LANES(x < 0)) return below;
    const V inverse = 1 / (1 - tail_mass(min(z, kRoundsToOne), divisor));
    return select(x < 0, below, times_density(grad, z) * inverse);
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    const V finite = clamp(x, -kScale, kScale);
    return {a, b, -gradient_of(Traits<LogNdtr>(), By<0>(), hazard_excess(-finite), finite)};
  }
};

}  // namespace torch_ascend_ops::special
