// y = ndtri(exp(x)), for x up to 0. Within 4 ulp, and its gradient within 6.
//
// From kFarTail up, p = exp(x) is kept in parts that give p - 1/2 and 1 - p without cancellation,
// and ndtri.h does the rest. Below it, y^2 / 4 and (dx/dy)^2 / 4 each differ from -x / 2 by a
// polynomial in log(-x). Unlike the squares themselves, their quarters cannot overflow.
#pragma once

#include "special/math/erfcx.h"
#include "special/math/ndtri.h"

namespace torch_ascend_ops::special {

// Just above where p kScale would be subnormal.
template <typename V>
constexpr float kFarTail = kIsDouble<V> ? -740 : -100;

template <typename V>
struct Probability {
  Parts<V> distance;  // p - 1/2.
  V complement;       // 1 - p.
  V variance;         // As in ndtri.h, and negative for any x above 0.
};

template <typename V>
LANES Probability<V> probability_of(const V& x) {
  const Exponential<V> e = exponential(clamp(x, kFarTail<V>, 0.25f));
  const V scaled_power = power_of_two(e.k + kScaleBits), expm1 = e.r + e.rest;
  // A smaller power would change nothing below, and subnormals are slow.
  const V power = max(scaled_power, 1) * (1 / kScale);
  const V complement = (1 - power) - power * expm1;
  return {parts(fma(e.r, power, power - 0.5f), power * e.rest), complement,
          fma(expm1, scaled_power, scaled_power) * complement};
}

/* fit
@cache
def solve(c):
    """-y and dx/dy, for x = -exp(c)."""
    hazard = lambda z: npdf(z) / ncdf(-z)
    z = findroot(lambda z: log(ncdf(-z)) / exp(c) + 1, sqrt(2 * exp(c)))
    return z, hazard(z)

for which, name in enumerate(["LogTailQuantile", "LogTailDensity"]):
    correction = lambda c: solve(c)[which] ** 2 / 4 - exp(c) / 2
    fit(name, correction, log(740 if is_double else 100), 60 * ln2, 0.25, origin=8, scale=exp)
*/
template <template <typename> typename Correction, typename V>
LANES V far_root(const V& x) {
  // Past kScale, -x / 2 alone is right to the last bit.
  const V correction = polynomial<Correction>(log(-clamp(x, -kScale, kFarTail<V>)));
  return sqrt(fma(x, -0.5f, correction));
}

struct NdtriExp : Function {
  template <typename V>
  static LANES V near_value(const V& x) {
    const Probability<V> p = probability_of(x);
    return quantile(p.variance, p.distance);
  }

  template <typename V>
  static LANES V value(const V& x) {
    const auto is_far = x < kFarTail<V>;
    const V near = ALL_LANES(is_far) ? x : near_value(x);
    if (ALL_LANES(!is_far)) return near;
    return select(is_far, far_root<LogTailQuantile>(x) * -2, near);
  }

  // dx/dy = (dp/dy) / p, times kScale.
  template <typename V>
  static LANES V near_density(const V& x) {
    const Probability<V> p = probability_of(x);
    return p.complement * kScale * relative_density(p.variance);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const auto is_far = x < kFarTail<V>;
    const V near = ALL_LANES(is_far) ? x : near_density(x);
    if (ALL_LANES(!is_far)) return divide_by_density(grad, near);
    return divide_by_density(grad,
                             select(is_far, far_root<LogTailDensity>(x) * (2 * kScale), near));
  }

  // y'' = y'^2 (y + 1 / y').
  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {gradient_of(Traits<NdtriExp>(), By<0>(), a, x),
            gradient_of(Traits<NdtriExp>(), By<0>(), b, x),
            hazard_excess(-value_of(Traits<NdtriExp>(), x))};
  }
};

}  // namespace torch_ascend_ops::special
