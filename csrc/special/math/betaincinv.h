// betaincinv(a, b, p) and betainccinv(a, b, q): the x with that mass of Beta(a, b) below it, or
// above it. The method is in quantile.h, and the error bounds in docs/operators.md.
#pragma once

#include "special/math/beta_odds.h"
#include "special/math/betaln.h"
#include "special/math/gammaincinv.h"

namespace torch_ascend_ops::special {

// The u at which the first term of the power series, exp(a u) / (a B(a, b)), is the mass below. The
// quantile is never lower, and equals it next to 0.
template <typename V>
LANES_SHARED V lowest_log_odds(const V& a, const V& b, const V& log_beta, const V& log_below) {
  V log_scale = shared_log(a).sum() + log_beta;
  const auto is_small = a < kSmallParameter;  // That sum would cancel.
  if (!ALL_LANES(!is_small))
    log_scale = select(is_small, -log_small_beta_term(min(a, 1), b, Wide<V>{0, 0}), log_scale);
  return clamp((log_below + log_scale) / a, -kScale, kScale);
}

// u as a function of z, and its slope, for two large parameters. This is the expansion of Cornish
// and Fisher (Abramowitz and Stegun 26.2.49), with the cumulants of u.
template <typename V>
LANES Dual<V> normal_log_odds(const V& a, const V& b, const V& z) {
  const V first = max(a, 1) - 0.5f, second = max(b, 1) - 0.5f;
  const V of_a = 1 / first, of_b = 1 / second, variance = max(of_a + of_b, kSmallest<V>);
  const V deviation = sqrt(variance), skew = of_a - of_b, square = z * z,
          tilt = skew * skew / variance;
  const V fourth = (square - 3) * fma(3, tilt, variance) / 48 - fma(2, square, -5) * tilt / 36;
  const V centre = (shared_log(first) - shared_log(second)).sum();
  return {centre + fma(z * deviation, 1 + fourth, skew * (1 - square) / 6),
          fma(skew, z / -3, deviation)};
}

// u if one parameter is small: -(b + (a - 1) / 2) log(1 - x) is then nearly Gamma(a). That is the
// first term of the expansion BGRAT of DiDonato and Morris, ACM TOMS 18 (1992).
template <typename V>
LANES V skewed_log_odds(const V& a, const V& b, const Target<V>& target) {
  const auto is_mirrored = b < a;
  const V smaller = min(a, b), rate = fma(smaller - 1, 0.5f, max(max(a, b), 1));
  const V x = gamma_start(smaller, target.mirrored_where(is_mirrored)).x;
  const V v = max(x / rate, kSmallest<V>), near = min(v, 30);
  const V growth = near * fma(near, fma(near, 1 / 6.0f, 0.5f), 1);  // Nearly exp(v) - 1.
  const V u = v + shared_log(growth / (1 + growth)).sum();
  return select(is_mirrored, -u, u);
}

template <typename V>
struct BetaRoot {
  Odds<V> point;
  V log_normal_density;  // The log of the density in u, if both are above normal_parameter.
};

template <typename V>
LANES_SHARED BetaRoot<V> beta_root(const BetaDistribution<V>& beta, const Target<V>& target,
                                   int32_t digits) {
  const V a = beta.a, b = beta.b, smaller = min(a, b);
  const auto is_normal = smaller > normal_parameter(digits);
  const auto is_central = smaller > fma(target.z * 0.25f, target.z, 3);
  Dual<V> normal{0, 1};
  if (!ALL_LANES(!is_central)) normal = normal_log_odds(a, b, target.z);
  V u = normal.value;
  if (!ALL_LANES(is_central)) {
    const V log_beta = Betaln::ordered(a, b);
    const V lowest = lowest_log_odds(a, b, log_beta, target.log_below);
    const V highest = -lowest_log_odds(b, a, log_beta, target.log_above);
    // Two small parameters put the mass at the ends, where one of those two is close.
    const auto at_ends = max(a, b) < 1;
    V start = select(lowest < -highest, lowest, highest);
    if (!ALL_LANES(at_ends || is_central))
      start = select(at_ends, start, skewed_log_odds(a, b, target));
    start = select(beta.clamped(1, lowest).beyond < 0 && lowest < 0, lowest, start);
    start = select(beta.clamped(1, highest).beyond < 0 && highest > 0, highest, start);
    u = select(is_central, u, min(max(start, lowest), highest));
  }
  // Between two tiny parameters the mass is so flat that no search could find this median.
  const auto is_middle = (a == b) && (target.z == 0);
  u = select(is_middle, 0, u);
  Odds<V> point = beta.clamped(times_exp(V(1), u), u);
  point.odds =
      refine(beta, target, point.odds, is_normal || is_middle || (point.beyond < 0), digits);
  return {point, ALL_LANES(!is_normal) ? u : log_normal_density(target.z, normal.slope)};
}

template <bool Above>
struct BetaQuantile : Quantile {
  static constexpr float kAtZero = Above ? 1 : 0;  // The mass whose quantile is 0.

  // Elsewhere the result is 0, 1 or NaN. An infinite parameter puts all mass at one end.
  template <typename V>
  static LANES V outside(const V& a, const V& b, const V& p) {
    const auto is_end = (p == 0) || (p == 1);
    const auto is_valid = (a > 0) && (b > 0) && (is_end || ((p > 0) && (p < 1) && !(a == b)));
    return select(is_valid, select(is_end, abs(p - kAtZero), select(b < a, V(1), 0)), kNaN<V>);
  }

  template <typename V>
  static LANES V value(int32_t digits, const V& a, const V& b, const V& p) {
    const auto inside = Betainc::is_inside(a, b, p);
    const BetaDistribution<V> beta{select(inside, a, 1), select(inside, b, 1)};
    const Target<V> target = target_for(select(inside, p, 0.5f), in_every_lane<V>(Above));
    const Odds<V> point = beta_root(beta, target, digits).point;
    V x = point.odds / (1 + point.odds);
    if (!ALL_LANES(point.beyond == 0)) x = times_exp(x, select(point.odds > 1, 0, point.beyond));
    return select(inside, min(x, 1), outside(a, b, p));
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& a, const V& b,
                          const V& p) {
    const auto inside = Betainc::is_inside(a, b, p);
    const BetaDistribution<V> beta{select(inside, a, 1), select(inside, b, 1)};
    const Target<V> target = target_for(select(inside, p, 0.5f), in_every_lane<V>(Above));
    const BetaRoot<V> root = beta_root(beta, target, digits);
    const NearerEnd<V> end = nearer_end(beta, root.point);
    // The slope of x by u is x (1 - x).
    const V log_slope = shared_log(end.x * (1 - end.x)).sum() + end.beyond;
    const V flat = outside(a, b, p) * 0;
    if constexpr (I < 2) {
      const V log_size = shared_log(I == 0 ? beta.a : beta.b).sum();
      return select(inside,
                    grad * times_exp(end.slope_by_log(I == 0, digits), log_slope - log_size), flat);
    } else {
      const V log_density = select(end.at.smaller > normal_parameter(digits),
                                   root.log_normal_density, end.at.log_prefactor);
      const V at_end = select(p == kAtZero, slope_at_end(a, 1 / b),
                              select(p == 1 - kAtZero, slope_at_end(b, 1 / a), 0));
      return grad * select(inside, times_exp(V(1), log_slope - log_density), flat + at_end) *
             (Above ? -1 : 1);
    }
  }
};

struct Betaincinv : BetaQuantile<false> {};
struct Betainccinv : BetaQuantile<true> {};

}  // namespace torch_ascend_ops::special
