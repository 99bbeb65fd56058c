// stdtr(df, t) and stdtrit(df, p): the distribution function and the quantile of Student's t. The
// error bounds are in docs/operators.md.
//
// The mass of both tails beyond |t| is that of Beta(df / 2, 1 / 2) below the odds df / t^2 (DLMF
// 8.17.1, by substitution).
#pragma once

#include "special/math/betaincinv.h"

namespace torch_ascend_ops::special {

template <typename V>
struct Student {
  // More degrees of freedom change no digit, so an infinite number needs no case of its own.
  static LANES V limited(const V& df) { return min(df, kIsDouble<V> ? 0x1p90f : 0x1p50f); }

  LANES BetaDistribution<V> beta() const { return {max(limited(df) * 0.5f, kSmallest<V>), 0.5f}; }

  // The slope of log |t| by log(df), at a fixed mass. For a large df the slopes of the odds and of
  // df nearly cancel. It then comes from the first two terms of the normal quantile of that mass:
  // Hill, Algorithm 395, CACM 13 (1970).
  LANES V slope_by_log_df(const NearerEnd<V>& end, int32_t digits) const {
    const auto is_large = end.is_mirrored && (df > (kIsDouble<V> ? 256 : 20));
    const V direct = ALL_LANES(is_large) ? df : 0.5f - 0.5f * end.slope_by_log(true, digits);
    if (ALL_LANES(!is_large)) return direct;
    // y is t^2 / (df + t^2), and `growth` is log(1 + t^2 / df).
    const V y = times_exp(end.x, end.beyond) * (limited(df) / df), large = max(y, kNegligible<V>);
    const V excess = x_minus_log1p<AtanhWide>(-large), growth = y + excess * (y / large);
    const V shortfall = excess / (large + excess) * (y / large), v = 1 / (df - 0.5f);
    const V second = v * fma(fma(v, 0.5f, 1), fma(v, 6, growth), y) / 24;
    const V series = (second - fma(v, 0.5f, shortfall)) / fma(y * v, 1 / 24.0f, 1 - shortfall);
    return select(is_large, 0.5f * series, direct);
  }

  V df;
};

struct Stdtr : Function {
  static constexpr bool kUseSimt = true;
  static constexpr bool kInDouble = true;
  static constexpr bool kConverges = true;

  template <typename V>
  static LANES auto is_inside(const V& df, const V& t) {
    return (df > 0) && (abs(t) < kInfinity<V>);
  }

  template <typename V>
  static LANES V outside(const V& df, const V& t) {
    return select((df > 0) && (t == t), select(t > 0, V(1), 0), kNaN<V>);
  }

  // For a finite size = |t| above 0.
  template <typename V>
  static LANES_SHARED NearerEnd<V> point(const Student<V>& student, const V& size,
                                         const V& log_size) {
    const BetaDistribution<V> beta = student.beta();
    const V df = 2 * beta.a, log_odds = fma(log_size, -2, shared_log(df).sum());
    return nearer_end(beta, beta.clamped(df / size / size, log_odds));
  }

  template <typename V>
  static LANES V value(int32_t digits, const V& df, const V& t) {
    const auto inside = is_inside(df, t);
    const V size = select(inside, max(abs(t), kSmallest<V>), 1);
    const NearerEnd<V> end = point(Student<V>{select(inside, df, 1)}, size, shared_log(size).sum());
    const V tail = 0.5f * beta_mass(end.at, end.is_mirrored, digits);
    return select(inside, select(t > 0, 1 - tail, tail), outside(df, t));
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& df, const V& t) {
    const auto inside = is_inside(df, t);
    const Student<V> student{select(inside, df, 1)};
    const V size = select(inside, max(abs(t), kSmallest<V>), 1), log_size = shared_log(size).sum();
    const NearerEnd<V> end = point(student, size, log_size);
    // The prefactor is the density times |t|.
    V slope = 0;
    if constexpr (I == 0) {
      const V sign = select(t > 0, -1, select(t < 0, V(1), 0));
      const V log_df = shared_log(min(student.df, kLargest<V>)).sum();
      slope = times_exp(sign * student.slope_by_log_df(end, digits), end.at.log_prefactor - log_df);
    } else {
      slope = times_exp(V(1), end.at.log_prefactor - log_size);
    }
    return select(inside, grad * slope, outside(df, t) * 0);
  }

  template <typename V>
  static Factors<V> curvature(By<1>, By<1>, const V& u, const V& v, const V& df, const V& t) {
    // The derivative of the log of the density is -t (df + 1) / (df + t^2). Where t^2 may overflow,
    // both are divided by it.
    const auto is_far = abs(t) > 0x1p30f;
    const V near = select(is_far, 0, t), far = select(is_far, t, 1), inverse = 1 / df;
    const V bend =
        select(is_far, 1 / (1 / far + far * inverse), near / (1 + near * near * inverse));
    return {gradient_of(Traits<Stdtr>(), By<1>(), u, df, t), v, -bend * (1 + inverse)};
  }
};

struct Stdtrit : Quantile {
  template <typename V>
  static LANES auto is_inside(const V& df, const V& p) {
    return (df > 0) && (p > 0) && (p < 1);
  }

  template <typename V>
  static LANES V outside(const V& df, const V& p) {
    const V end = select(p == 0, -kInfinity<V>, select(p == 1, V(kInfinity<V>), kNaN<V>));
    return select(df > 0, end, kNaN<V>);
  }

  // At p = 1/2, the odds of a t that is negligible.
  template <typename V>
  static LANES_SHARED Odds<V> root(const Student<V>& student, const V& p, int32_t digits) {
    // The masses of both tails and of the centre. Each is exact where it is the smaller.
    const V tails = 2 * select(p > 0.5f, 1 - p, p), centre = max(1 - tails, kNegligible<V>);
    const auto is_central = tails > 0.5f;
    const Target<V> target = target_for(select(is_central, centre, tails), is_central);
    return beta_root(student.beta(), target, digits).point;
  }

  // |t| is factor exp(exponent).
  template <typename V>
  static LANES Tail<V> size_of(const Student<V>& student, const Odds<V>& point) {
    return {sqrt(2 * student.beta().a) / sqrt(point.odds),
            point.beyond * select(point.odds > 1, V(0.5f), -0.5f)};
  }

  template <typename V>
  static LANES V sign_of(const V& p) {
    return select(p < 0.5f, -1, select(p > 0.5f, V(1), 0));
  }

  template <typename V>
  static LANES V value(int32_t digits, const V& df, const V& p) {
    const auto inside = is_inside(df, p);
    const Student<V> student{select(inside, df, 1)};
    const Tail<V> size = size_of(student, root(student, select(inside, p, 0.25f), digits));
    return select(inside, times_exp(sign_of(p) * size.factor, size.exponent), outside(df, p));
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& df, const V& p) {
    const auto inside = is_inside(df, p);
    const Student<V> student{select(inside, df, 1)};
    const Odds<V> point = root(student, select(inside, p, 0.25f), digits);
    const NearerEnd<V> end = nearer_end(student.beta(), point);
    const Tail<V> size = size_of(student, point);
    const V log_size = shared_log(size.factor).sum() + size.exponent, at_end = abs(outside(df, p));
    if constexpr (I == 0) {
      const V log_df = shared_log(min(student.df, kLargest<V>)).sum();
      const V slope =
          times_exp(sign_of(p) * student.slope_by_log_df(end, digits), log_size - log_df);
      return select(inside, grad * slope, min(at_end, 0));
    } else {
      return grad * select(inside, times_exp(V(1), log_size - end.at.log_prefactor), at_end);
    }
  }
};

}  // namespace torch_ascend_ops::special
