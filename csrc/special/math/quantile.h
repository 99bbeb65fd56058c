// Shared by the quantiles of the gamma, beta and Student distributions.
//
// They search in u, which is log(x) for gamma and the log of the odds x / (1 - x) for beta. There
// the density is the prefactor of incomplete.h. It is log-concave, so the log of the mass on either
// side is concave, and Newton's method on that converges from anywhere.
#pragma once

#include "special/math/incomplete.h"
#include "special/math/ndtri.h"

namespace torch_ascend_ops::special {

// A little above the smallest normal number, and its logarithm's size, roughly.
template <typename V>
constexpr Scalar<V> kSmallest = kIsDouble<V> ? 0x1p-1020 : 0x1p-124;
template <typename V>
constexpr float kLogLimit = kIsDouble<V> ? 700 : 85;

// The mass to find, on the side where it is at most 1/2.
template <typename V>
struct Target {
  LANES V log_mass() const { return select(above, log_above, log_below); }
  LANES Target mirrored_where(const MaskOf<V>& is_set) const {
    return {differ(above, is_set), select(is_set, log_above, log_below),
            select(is_set, log_below, log_above), select(is_set, -z, z)};
  }

  MaskOf<V> above;
  V log_below, log_above;
  V z;  // The quantile of the standard normal.
};

// For 0 < mass < 1, which lies below the quantile, or above it where `above` is set.
template <typename V>
LANES_SHARED Target<V> target_for(const V& mass, const MaskOf<V>& above) {
  const auto is_large = mass > 0.5f;
  const V less = select(is_large, 1 - mass, mass);  // This is exact.
  const Target<V> below{in_every_lane<V>(false), shared_log(less).sum(), shared_log1p(-less),
                        Ndtri::value(less)};
  return below.mirrored_where(differ(above, is_large));
}

// Above this parameter, the starting values have all the digits.
LANES float normal_parameter(int32_t digits) {
  return digits > 24 ? 0x1p40f : 0x1p20f;
}

// Beyond this deviance the methods for the centre may underflow, and a fraction is short.
constexpr float kCentralDeviance = 64;

// What a step needs to know of a point. The surplus is minus the derivative of the log of the
// prefactor by u, and `variance` is the derivative of the surplus.
template <typename V>
struct Probe {
  V log_mass, log_prefactor, surplus, variance;
};

// `mass` is on the side that `above` names, and is ignored if that is the side of `tail`.
template <typename V>
LANES Probe<V> probe(const Point<V>& at, const Tail<V>& tail, const V& mass,
                     const MaskOf<V>& central, const MaskOf<V>& above, const V& variance) {
  const auto in_tail = !central && !differ(above, at.is_upper);
  const V log_factor = shared_log(max(select(in_tail, tail.factor, mass), kSmallest<V>)).sum();
  return {log_factor + select(in_tail, tail.exponent, 0), at.log_prefactor, at.surplus, variance};
}

// Improves exp(u) in the lanes that are not `done`, by Householder's method of the third order. The
// error after a step is about the fourth power of that step, so the last needs no check.
template <typename Distribution, typename V>
LANES V refine(const Distribution& distribution, const Target<V>& target, V point, MaskOf<V> done,
               int32_t digits) {
  constexpr int kMaxSteps = 16;
  constexpr float kLongestStep = 8;
  const float last_step = digits > 24 ? 0x1p-13f : 0x1p-7f;
  for (int count = 0; count < kMaxSteps && !ALL_LANES(done); ++count) {
    const Probe<V> at = distribution.probe_at(point, target.above, done, digits);
    // The first derivative of the log of the mass. `bend` is the second over the first, and
    // `change` is the derivative of that.
    const V log_rate = clamp(at.log_prefactor - at.log_mass, -kLogLimit<V>, kLogLimit<V>);
    const V rate = times_exp(select(target.above, V(-1), 1), log_rate);
    const V bend = -at.surplus - rate, change = -at.variance - rate * bend;
    const V newton = clamp((target.log_mass() - at.log_mass) / rate, -kLongestStep, kLongestStep);
    const V first = newton * bend, second = newton * (newton * change);
    const V cubic = fma(first, first, second);
    const auto is_near = (abs(first) < 0.6f) && (abs(cubic) < 1.2f);
    const V factor = fma(first, 0.5f, 1) / fma(cubic, 1 / 6.0f, first + 1);
    const V moved = times_exp(point, select(is_near, newton * factor, newton));
    point = select(done, point, distribution.keep_inside(moved));
    done = done || (fma(newton, newton, fma(first, first, abs(second))) < last_step * last_step);
  }
  return point;
}

// The log of the density in u, where u is a function of a standard normal z with this slope.
template <typename V>
LANES V log_normal_density(const V& z, const V& slope) {
  return fma(z * -0.5f, z, -shared_log(slope).sum()) - kLogRootTwoPi<V>;
}

// The reciprocal of density_at_end.
template <typename V>
LANES V slope_at_end(const V& a, const V& at_one) {
  return select(a < 1, 0, select(a > 1, kInfinity<V>, at_one));
}

struct Quantile : Function {
  static constexpr bool kUseSimt = true;
  static constexpr bool kInDouble = true;
  static constexpr bool kConverges = true;
};

}  // namespace torch_ascend_ops::special
