// betainc(a, b, x): the mass of Beta(a, b) below x. beta_fraction.h has the method, and
// docs/operators.md the errors.
#pragma once

#include "special/beta_fraction.h"

namespace torch_ascend_ops::special {

// (a + b) x - a, which decides all digits of the result near the mean.
template <typename V>
LANES V beta_surplus(const V& a, const V& b, const V& x) {
  const Wide<V> of_a = exact_product(a, x), of_b = exact_product(b, x);
  const Wide<V> rest = exact_sum(of_a.high, -a);
  const V low = rest.low + of_a.low + of_b.low;  // Unfused, it is NaN for the largest numbers.
  return (rest.high + of_b.high) + select(low == low, low, 0);
}

template <typename V>
struct BetaPoint : Point<V> {
  V own;  // The fraction's p.
  BetaFraction<V, V> fraction;

  // With a small p the tail is nearly 1, so its complement needs more digits.
  LANES V tolerance(int32_t digits) const {
    return max(min(own * 8, 1) * tolerance_for(digits), tolerance_for(kDigits<V>));
  }
};

// For finite a, b > 0 and 0 < x < 1.
template <typename V>
LANES_SHARED BetaPoint<V> beta_point(const V& a, const V& b, const V& x) {
  const V surplus = beta_surplus(a, b, x), y = 1 - x;
  const auto is_high = surplus > y - x;
  const V own = select(is_high, b, a), end = select(is_high, y, x);
  const V smaller = select(b < a, b, a), ratio = smaller / select(b < a, a, b);

  // The logarithms of (a + b) / a and (a + b) / b, without the sum, which may overflow.
  const Wide<V> log_a = shared_log(a), log_b = shared_log(b);
  const V growth = shared_log1p(ratio);
  const Wide<V> log_total = select(b < a, log_a, log_b) + Wide<V>{0, growth};
  const V away = deviance(a, surplus, (log_total - log_a + shared_log(x)).sum()) +
                 deviance(b, -surplus, (log_total - log_b).sum() + shared_log1p(-x));
  const V log_variance = select(b < a, log_b, log_a).sum() - growth;
  const V errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b);
  const V log_weight = fma(log_variance, 0.5f, -errors) - kLogRootTwoPi<V> - away;
  return {{is_high, surplus, smaller, away, log_weight},
          own,
          {1 / (own + 1), select(is_high, a, b) * end, select(is_high, surplus, -surplus), end}};
}

// The mass below x. Lanes that are normal get no answer, and cost no terms.
template <typename V>
LANES_SHARED V beta_mass(const BetaPoint<V>& at, int32_t digits) {
  const V divisor =
      beta_fraction(at.fraction, at.is_normal() || at.is_out_of_reach(), at.tolerance(digits));
  const V log_share = select(at.own > kScale, 0, shared_log(at.own * at.fraction.step).sum());
  return mass(at, times_exp(1 / divisor, at.log_weight - log_share), false);
}

// For large parameters, Barndorff-Nielsen's corrected root of the deviance is as good as normal:
// Biometrika 73 (1986).
template <typename V>
LANES_SHARED V normal_mass(const Point<V>& at, const V& a, const V& b) {
  const V ratio = at.smaller / select(b < a, a, b);
  const V half_skew = select(b < a, ratio - 1, 1 - ratio) / sqrt(at.smaller * (1 + ratio));
  const V narrowing = fma(half_skew * half_skew, 1.0f / 36, 0.25f / (a + b));
  return Ndtr::value(fma(at.root(), 1 - narrowing, half_skew / 3));
}

template <typename V>
LANES_SHARED V beta_drift(const BetaPoint<V>& at, bool by_a, const V& a, const V& b, const V& x,
                          int32_t digits) {
  const auto is_own = by_a ? !at.is_high : at.is_high;
  const V size = by_a ? a : b, other = by_a ? b : a;
  const V rise = (by_a ? shared_log(x).sum() : shared_log1p(-x)) +
                 digamma_rise(select(is_own, size + 1, size), other);
  const BetaFraction<V, V>& f = at.fraction;
  const BetaFraction<Dual<V>, V> moving{{f.step, select(is_own, -f.step * f.step, 0)},
                                        {f.rate, select(is_own, 0, f.x)},
                                        {f.gap, select(is_own, select(at.is_high, x, 1 - x), -f.x)},
                                        f.x};
  const Dual<V> divisor =
      beta_fraction(moving, at.is_normal() || at.is_out_of_reach(), at.tolerance(digits));
  // The slope of the log of weight (p + 1) / p.
  const V of_weight = rise + select(is_own, f.step - 1 / (a + b), 0);
  const V change = (of_weight - divisor.slope / divisor.value) / divisor.value;
  return drift(at, change + change / at.own, size, by_a ? 1 : -1);
}

struct Betainc : Function {
  static constexpr bool kLong = true;
  static constexpr bool kInDouble = true;
  static constexpr bool kConverges = true;

  template <typename V>
  static LANES auto is_inside(const V& a, const V& b, const V& x) {
    return is_finite_above_zero(a) && is_finite_above_zero(b) && (x > 0) && (x < 1);
  }

  // Elsewhere the result is 0, 1 or NaN: a parameter of 0 or infinity puts all mass at one end.
  template <typename V>
  static LANES V outside(const V& a, const V& b, const V& x) {
    const auto is_usual = is_finite_above_zero(a) && is_finite_above_zero(b);
    const auto is_valid =
        !((a < 0) || (b < 0) || (x < 0) || (x > 1)) && (x == x) && (is_usual || (a < b) || (b < a));
    return select(is_valid, select((x == 1) || ((x > 0) && (a < b)), V(1), 0), kNaN<V>);
  }

  template <typename V>
  static LANES V value(int32_t digits, const V& a, const V& b, const V& x) {
    const auto inside = is_inside(a, b, x);
    const BetaPoint<V> at =
        beta_point(select(inside, a, 1), select(inside, b, 1), select(inside, x, 0.5f));
    const auto is_normal = at.is_normal();
    V y = ALL_LANES(is_normal) ? a : beta_mass(at, digits);
    if (!ALL_LANES(!is_normal)) y = select(is_normal, normal_mass(at, a, b), y);
    return select(inside, y, outside(a, b, x));
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& given_a, const V& given_b,
                          const V& given_x) {
    const auto inside = is_inside(given_a, given_b, given_x);
    const V a = select(inside, given_a, 1), b = select(inside, given_b, 1);
    const V x = select(inside, given_x, 0.5f), flat = outside(given_a, given_b, given_x) * 0;
    const BetaPoint<V> at = beta_point(a, b, x);
    if constexpr (I < 2) {
      return select(inside, times_weight(grad, at, beta_drift(at, I == 0, a, b, x, digits)), flat);
    } else {
      const V density = times_exp(V(1), at.log_weight - shared_log(x).sum() - shared_log1p(-x));
      const V at_end = select(given_x == 0, density_at_end(given_a, given_b),
                              select(given_x == 1, density_at_end(given_b, given_a), 0));
      return grad * select(inside, density, flat + at_end);
    }
  }

  template <typename V>
  static Factors<V> curvature(By<2>, By<2>, const V& u, const V& v, const V& a, const V& b,
                              const V& x) {
    const V bend = (a - 1) / select(a == 1, 1, x) - (b - 1) / select(b == 1, 1, 1 - x);
    return {gradient_of(Listed<Betainc>(), By<2>(), u, a, b, x), v, bend};
  }
};

}  // namespace torch_ascend_ops::special
