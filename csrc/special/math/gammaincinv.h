// gammaincinv(a, p) and gammainccinv(a, q): the x with that mass of Gamma(a) below it, or above it.
// The method is in quantile.h, and the error bounds in docs/operators.md.
#pragma once

#include "special/math/gammainc.h"
#include "special/math/quantile.h"

namespace torch_ascend_ops::special {

template <typename V>
struct GammaStart {
  V x;
  V log_lowest;  // Of the x at which the first term of the power series is the mass below.
  V cube_root;   // Of x / a, by Wilson and Hilferty.
};

// The tails are from DiDonato and Morris, ACM TOMS 12 (1986), and the centre is from Wilson and
// Hilferty, PNAS 17 (1931).
template <typename V>
LANES_SHARED GammaStart<V> gamma_start(const V& a, const Target<V>& target) {
  const V log_a = shared_log(a).sum(), inverse = 1 / max(a, kSmallest<V>);
  const V stirling =
      fma(fma(log_a, 0.5f, stirling_error(max(a, 1)) + kLogRootTwoPi<V>), inverse, log_a - 1);
  // gammaln(1 + a) / a.
  const V growth = select(a < 1, Gammaln::of_one_plus(min(a, 1)) * inverse, stirling);
  const V log_lowest = max(fma(target.log_below, inverse, growth), -kScale);
  const V lowest = times_exp(V(1), min(log_lowest, kLogLimit<V>)), share = lowest / (a + 1);
  const V root = sqrt(min(inverse, kScale)), cube_root = fma(root / 3, target.z - root / 3, 1);
  const auto is_low = share < select(a < 1, V(0.45f), 0.18f);
  const V low = lowest / (1 - share * fma(share * 0.5f, a / (a + 2), 1));
  V x = select(is_low, low, a * (cube_root * cube_root * cube_root));

  const V depth = log_a - target.log_above - a * growth;  // -log(q Gamma(a))
  const auto is_high = !is_low && ((a < 1) || (depth > 3 * a));
  if (!ALL_LANES(!is_high)) {
    const V y = max(depth, 0.6f), v = fma(a - 1, shared_log(y).sum(), y);
    const V high =
        fma(a - 1, shared_log(v).sum(), y) - shared_log1p(max((1 - a) / (1 + v), -0.75f));
    x = select(is_high, max(high, 0.4f), x);
  }
  return {x, log_lowest, cube_root};
}

template <typename V>
struct GammaDistribution {
  LANES V keep_inside(const V& x) const { return clamp(x, kNegligible<V>, kLargest<V>); }

  LANES Probe<V> probe_at(const V& x, const MaskOf<V>& above, const MaskOf<V>& done,
                          int32_t digits) const {
    const GammaPoint<V> at = gamma_point(a, x);
    const auto central = is_central(at, a) && (at.deviance < kCentralDeviance);
    const Tail<V> tail = gamma_tail(at, done || central, digits);
    return probe(at, tail, gamma_mass(at, tail, central, above), central, above, x);
  }

  V a;
};

// The quantile is x exp(beyond). Below kNegligible the mass is a power of x, so that is as low as x
// goes, and derivatives follow from those there even if the quantile underflows.
template <typename V>
struct GammaRoot {
  V x, beyond;
  V log_normal_density;  // The log of the density in u, if `a` is above normal_parameter.
};

template <typename V>
LANES_SHARED GammaRoot<V> gamma_root(const V& a, const V& mass, bool above, int32_t digits) {
  const Target<V> target = target_for(mass, in_every_lane<V>(above));
  const GammaStart<V> start = gamma_start(a, target);
  const GammaDistribution<V> gamma{a};
  const V beyond = min(start.log_lowest + (kIsDouble<V> ? 60 : 30) * kLn2<V>, 0);
  const auto is_normal = a > normal_parameter(digits);
  const V x = refine(gamma, target, gamma.keep_inside(start.x), is_normal || (beyond < 0), digits);
  if (ALL_LANES(!is_normal)) return {x, beyond, 0};
  return {x, beyond, log_normal_density(target.z, 1 / (sqrt(a) * start.cube_root))};
}

template <bool Above>
struct GammaQuantile : Quantile {
  template <typename V>
  static LANES auto is_inside(const V& a, const V& mass) {
    return is_finite_above_zero(a) && (mass > 0) && (mass < 1);
  }

  // Elsewhere the result is 0, infinity or NaN.
  template <typename V>
  static LANES V outside(const V& a, const V& mass) {
    const V end = select(mass == (Above ? 1 : 0), 0,
                         select(mass == (Above ? 0 : 1), V(kInfinity<V>), kNaN<V>));
    return select((a > 0) || (a == 0), end, kNaN<V>);
  }

  template <typename V>
  static LANES V value(int32_t digits, const V& a, const V& mass) {
    const auto inside = is_inside(a, mass);
    const GammaRoot<V> root =
        gamma_root(select(inside, a, 1), select(inside, mass, 0.5f), Above, digits);
    const V x = ALL_LANES(root.beyond == 0) ? root.x : times_exp(root.x, root.beyond);
    return select(inside, x, outside(a, mass));
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& given_a, const V& mass) {
    const auto inside = is_inside(given_a, mass);
    const V a = select(inside, given_a, 1), end = outside(given_a, mass);
    const GammaRoot<V> root = gamma_root(a, select(inside, mass, 0.5f), Above, digits);
    const GammaPoint<V> at = gamma_point(a, root.x);
    const V log_x = at.log_x + root.beyond;
    if constexpr (I == 0) {
      const V scaled = scaled_gamma_cdf_derivative(at, digits) + root.beyond;
      return select(inside, grad * times_exp(-scaled, log_x - at.log_a), min(end, 0));
    } else {
      const V log_density = select(a > normal_parameter(digits), root.log_normal_density,
                                   fma(a, root.beyond, at.log_prefactor));
      const V at_end = select(end == 0, slope_at_end(given_a, V(1)), end);
      return grad * select(inside, times_exp(V(1), log_x - log_density), at_end) * (Above ? -1 : 1);
    }
  }
};

struct Gammaincinv : GammaQuantile<false> {};
struct Gammainccinv : GammaQuantile<true> {};

}  // namespace torch_ascend_ops::special
