// betainc(a, b, x) and betaincc(a, b, x): the mass of Beta(a, b) below and above x. The methods are
// in beta_fraction.h and beta_series.h, and the error bounds in docs/operators.md.
#pragma once

#include "special/math/beta_fraction.h"
#include "special/math/beta_series.h"

namespace torch_ascend_ops::special {

// (a + b) x - a, in extra precision: near the mean it cancels, and the result depends on it.
template <typename V>
LANES V beta_surplus(const V& a, const V& b, const V& x) {
  const Wide<V> of_a = exact_product(a, x), of_b = exact_product(b, x);
  const Wide<V> rest = exact_sum(of_a.high, -a);
  const V low = rest.low + of_a.low + of_b.low;  // Without FMA, NaN for the largest inputs.
  return (rest.high + of_b.high) + select(low == low, low, 0);
}

template <typename V>
struct BetaPoint : Point<V> {
  V own, other;  // The fraction's p and q.
  BetaFraction<V, V> fraction;
};

// For finite a, b > 0 and 0 < x < 1.
template <typename V>
LANES_SHARED BetaPoint<V> beta_point(const V& a, const V& b, const V& x) {
  const V surplus = beta_surplus(a, b, x), y = 1 - x;
  const auto is_upper = surplus > y - x;
  const V own = select(is_upper, b, a), other = select(is_upper, a, b),
          end = select(is_upper, y, x);
  const V smaller = select(b < a, b, a), ratio = smaller / select(b < a, a, b);

  // The logarithms of (a + b) / a and (a + b) / b, without the sum, which may overflow.
  const Wide<V> log_a = shared_log(a), log_b = shared_log(b);
  const V growth = shared_log1p(ratio);
  const Wide<V> log_total = select(b < a, log_a, log_b) + Wide<V>{0, growth};
  const V away = deviance(a, surplus, (log_total - log_a + shared_log(x)).sum()) +
                 deviance(b, -surplus, (log_total - log_b).sum() + shared_log1p(-x));
  const V log_variance = select(b < a, log_b, log_a).sum() - growth;
  const V errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b);
  const V log_prefactor = fma(log_variance, 0.5f, -errors) - kLogRootTwoPi<V> - away;
  return {{is_upper, surplus, smaller, away, log_prefactor},
          own,
          other,
          {1 / (own + 1), other * end, select(is_upper, surplus, -surplus), end}};
}

// Lanes that are `done` cost no iterations, and their result is unspecified.
template <typename V>
LANES_SHARED Tail<V> beta_tail(const BetaPoint<V>& at, const MaskOf<V>& done, int32_t digits) {
  const V divisor = beta_fraction(at.fraction, done || at.underflows(), tolerance_for(digits));
  const V log_share = select(at.own > kScale, 0, shared_log(at.own * at.fraction.step).sum());
  return {1 / divisor, at.log_prefactor - log_share};
}

// The mass on one side for large parameters, by Temme's uniform expansion (DLMF 8.18.9).
//
// The signed root r of 2 deviance has a normal density times 1 + c(1) r + c(2) r^2 + ..., where
// c(n) is of order min(a, b)^(-n / 2). As in temme.h, integrating by parts gives a series whose
// coefficients are b(n) = c(n + 1) + (n + 2) b(n + 2).
template <typename V>
LANES_SHARED V normal_mass(const Point<V>& at, const V& a, const V& b, const MaskOf<V>& above) {
  const V ratio = at.smaller / select(b < a, a, b), spread = sqrt(at.smaller / (1 + ratio));
  // Each c(n) is a polynomial in g = (b - a) / sqrt(a b (a + b)) and h = 1 / (a + b).
  const V g = select(b < a, ratio - 1, 1 - ratio) / (spread * (1 + ratio)), h = 1 / (a + b);
  const V u = fma(g, g, 3 * h), v = g * fma(2 * g, g, 9 * h);
  const V b6 = u * u * v / 51030, b5 = fma(75 * u * u, u, 16 * v * v) / -777600;
  const V b4 = fma(b6, 6, u * v / 5670), b3 = fma(b5, 5, u * u / 864);
  const V b2 = fma(b4, 4, v / -135), b1 = fma(b3, 3, u / 12), b0 = fma(b2, 2, g / -3);
  const V r = at.root();
  const V series = fma(fma(fma(fma(fma(fma(b6, r, b5), r, b4), r, b3), r, b2), r, b1), r, b0);
  const V excess = times_exp(series / spread, at.log_prefactor);
  return Ndtr::value(select(above, -r, r)) + select(above, excess, -excess);
}

// Whether the mass that is wanted is the complement of a tail that may be nearly 1.
template <typename V>
LANES MaskOf<V> needs_series(const BetaPoint<V>& at, const MaskOf<V>& above) {
  return differ(above, at.is_upper) && (at.own < kSmallParameter);
}

// The mass below x, or above it where `above` is set. Lanes that are `central` or need the series
// need no tail.
template <typename V>
LANES_SHARED V beta_mass(const BetaPoint<V>& at, const Tail<V>& tail, const MaskOf<V>& central,
                         const MaskOf<V>& above, int32_t digits) {
  const auto is_small = needs_series(at, above);
  V y = ALL_LANES(central || is_small) ? at.own : mass(at, tail, above);
  if (!ALL_LANES(!central)) {
    const V a = select(at.is_upper, at.other, at.own), b = select(at.is_upper, at.own, at.other);
    y = select(central, normal_mass(at, a, b, above), y);
  }
  if (ALL_LANES(!is_small)) return y;
  return select(is_small, small_beta_complement(at.own, at.other, at.fraction.x, !is_small, digits),
                y);
}

template <typename V>
LANES V beta_mass(const BetaPoint<V>& at, const MaskOf<V>& above, int32_t digits) {
  const Tail<V> tail = beta_tail(at, at.is_asymptotic() || needs_series(at, above), digits);
  return beta_mass(at, tail, at.is_asymptotic(), above, digits);
}

template <typename V>
LANES_SHARED V scaled_beta_cdf_derivative(const BetaPoint<V>& at, const MaskOf<V>& by_a, const V& x,
                                          int32_t digits) {
  const auto is_own = differ(by_a, at.is_upper);
  const auto is_small = !is_own && (at.own < kSmallParameter);
  const V size = select(is_own, at.own, at.other), total = at.own + at.other;
  // size = unit * lesser. Differentiate by size / unit, with unit fixed, to avoid underflow.
  const V unit = max(size, 1), lesser = min(size, 1);
  const BetaFraction<V, V>& f = at.fraction;
  const BetaFraction<Dual<V>, V> moving{
      {f.step, select(is_own, -f.step * (f.step * unit), 0)},
      {f.rate, select(is_own, 0, f.x * unit)},
      {f.gap, select(is_own, select(at.is_upper, x, 1 - x), -f.x) * unit},
      f.x};
  const Dual<V> divisor = beta_fraction(moving, is_small || at.is_asymptotic() || at.underflows(),
                                        tolerance_for(digits));
  // The derivative of the log of the tail, prefactor (p + 1) / (p divisor), without its poles at 0.
  const V rise = select(by_a, ALL_LANES(!by_a) ? x : shared_log(x).sum(),
                        ALL_LANES(by_a) ? x : shared_log1p(-x)) +
                 digamma_difference(size + 1, select(is_own, at.other, at.own));
  const V smooth = fma(unit, rise + select(is_own, f.step, 0), -divisor.slope / divisor.value);
  const V by_own = (smooth - unit / total) * (lesser + 1 / unit);
  const V by_other = fma(smooth, lesser, at.own / total) * (1 + 1 / at.own);
  V of_tail = select(is_own, by_own, by_other) / divisor.value;
  if (!ALL_LANES(!is_small)) {
    of_tail = select(
        is_small, scaled_small_beta_derivative(at.own, at.other, f.x, !is_small, digits), of_tail);
  }
  return scaled_cdf_derivative(at, of_tail, size, select(by_a, V(1), -1));
}

template <typename F, bool Above>
struct IncompleteBeta : Function {
  static constexpr bool kUseSimt = true;
  static constexpr bool kInDouble = true;
  static constexpr bool kConverges = true;
  static constexpr float kSign = Above ? -1 : 1;

  template <typename V>
  static LANES auto is_inside(const V& a, const V& b, const V& x) {
    return is_finite_above_zero(a) && is_finite_above_zero(b) && (x > 0) && (x < 1);
  }

  // Elsewhere the mass below x is 0, 1 or NaN: a parameter of 0 or infinity puts all mass at one
  // end.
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
    const V below = outside(a, b, x);
    return select(inside, beta_mass(at, in_every_lane<V>(Above), digits),
                  Above ? 1 - below : below);
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& given_a, const V& given_b,
                          const V& given_x) {
    const auto inside = is_inside(given_a, given_b, given_x);
    const V a = select(inside, given_a, 1), b = select(inside, given_b, 1);
    const V x = select(inside, given_x, 0.5f), flat = outside(given_a, given_b, given_x) * 0;
    const BetaPoint<V> at = beta_point(a, b, x);
    if constexpr (I < 2) {
      const V scaled = scaled_beta_cdf_derivative(at, in_every_lane<V>(I == 0), x, digits),
              log_size = shared_log(I == 0 ? a : b).sum();
      return select(inside, grad * kSign * cdf_derivative(at, scaled, log_size), flat);
    } else {
      const V density = times_exp(V(1), at.log_prefactor - shared_log(x).sum() - shared_log1p(-x));
      const V at_end = select(given_x == 0, density_at_end(given_a, given_b),
                              select(given_x == 1, density_at_end(given_b, given_a), 0));
      return grad * kSign * select(inside, density, flat + at_end);
    }
  }

  template <typename V>
  static Factors<V> curvature(By<2>, By<2>, const V& u, const V& v, const V& a, const V& b,
                              const V& x) {
    const V y = 1 - x;
    const auto lowers_a = lowers_parameter(a, x), lowers_b = lowers_parameter(b, y);
    // The derivative of the log of the density is of_a - of_b.
    const V of_a = (a - 1) / select(lowers_a || (a == 1), 1, x);
    const V of_b = (b - 1) / select(lowers_b || (b == 1), 1, y);
    // The density is (a + b - 1) x / (a - 1) times that for a - 1, and likewise for b.
    const V near_0 = 1 - select(lowers_a, of_b, 0) * x / select(lowers_a, a - 1, 1);
    const V near_1 = select(lowers_b, of_a, 0) * y / select(lowers_b, b - 1, 1) - 1;
    const V bend =
        select(lowers_a || lowers_b, (a + b - 1) * select(lowers_a, near_0, near_1), of_a - of_b);
    return {gradient_of(Traits<F>(), By<2>(), u, select(lowers_a, a - 1, a),
                        select(lowers_b, b - 1, b), x),
            v, bend};
  }
};

struct Betainc : IncompleteBeta<Betainc, false> {};
struct Betaincc : IncompleteBeta<Betaincc, true> {};

}  // namespace torch_ascend_ops::special
