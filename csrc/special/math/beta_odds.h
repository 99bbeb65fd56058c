// A point of a beta distribution, given by its odds x / (1 - x), which keep their digits at both
// ends.
#pragma once

#include "special/math/betainc.h"
#include "special/math/quantile.h"

namespace torch_ascend_ops::special {

// The true odds are `odds` times exp(beyond) near 0, and over it near 1. Next to an end the mass is
// a power of the odds, so they go no further than that, and cannot overflow.
template <typename V>
struct Odds {
  V odds, beyond;
};

template <typename V>
struct BetaDistribution {
  // The log2 of the least distance from an end, given the parameter of the other end.
  static LANES V nearest(const V& other) {
    return max((kIsDouble<V> ? -60 : -30) - exponent_of(max(other, 1)), 4 - kExponentBias<V>);
  }

  LANES V keep_inside(const V& odds) const {
    return min(max(odds, power_of_two(nearest(b))), power_of_two(-nearest(a)));
  }

  // `odds` may have overflowed or underflowed.
  LANES Odds<V> clamped(const V& odds, const V& log_odds) const {
    const V beyond = min(fma(nearest(b), -kLn2<V>, log_odds), fma(nearest(a), -kLn2<V>, -log_odds));
    return {keep_inside(odds), min(beyond, 0)};
  }

  LANES Probe<V> probe_at(const V& odds, const MaskOf<V>& above, const MaskOf<V>& done,
                          int32_t digits) const;

  V a, b;
};

// The point as seen from its nearer end. If that is 1, x stands for 1 - x, and a and b are swapped.
template <typename V>
struct NearerEnd {
  // The slope of the true u by the log of a parameter, at a fixed mass.
  LANES V slope_by_log(bool by_a, int32_t digits) const {
    const auto is_near = differ(in_every_lane<V>(by_a), is_mirrored);
    const V scaled =
        scaled_beta_cdf_derivative(at, is_near, x, digits) + select(is_near, beyond, 0);
    return select(is_mirrored, scaled, -scaled);
  }

  MaskOf<V> is_mirrored;
  V x, beyond;
  BetaPoint<V> at;  // Its prefactor is that of the true odds.
};

template <typename V>
LANES_SHARED NearerEnd<V> nearer_end(const BetaDistribution<V>& beta, const Odds<V>& point) {
  const auto is_mirrored = point.odds > 1;
  const V x = min(point.odds, 1) / (1 + point.odds), a = select(is_mirrored, beta.b, beta.a);
  BetaPoint<V> at = beta_point(a, select(is_mirrored, beta.a, beta.b), x);
  at.log_prefactor = fma(a, point.beyond, at.log_prefactor);
  return {is_mirrored, x, point.beyond, at};
}

template <typename V>
LANES Probe<V> BetaDistribution<V>::probe_at(const V& odds, const MaskOf<V>& above,
                                             const MaskOf<V>& done, int32_t digits) const {
  const NearerEnd<V> end = nearer_end(*this, Odds<V>{odds, 0});
  const BetaPoint<V>& at = end.at;
  const auto side = differ(above, end.is_mirrored);
  const auto central = at.is_asymptotic() && (at.deviance < kCentralDeviance);
  const Tail<V> tail = beta_tail(at, done || central || needs_series(at, side), digits);
  Probe<V> result = probe(at, tail, beta_mass(at, tail, central, side, digits), central, side,
                          fma(a, end.x, b * end.x) * (1 - end.x));
  result.surplus = select(end.is_mirrored, -at.surplus, at.surplus);
  return result;
}

}  // namespace torch_ascend_ops::special
