// The CDF of Beta(p, q) at x, for p < kSmallParameter and x < (p + 1) / (p + q + 2).
//
// The CDF may be nearly 1, and then its complement and its derivative by q are O(p), which the
// continued fraction would lose to cancellation. The power series (DLMF 8.17.7) is exp(t) (1 + p
// sum), with t = log(x^p / (p B(p, q))), and both t and p sum are O(p).
#pragma once

#include "special/math/incomplete.h"

namespace torch_ascend_ops::special {

// The sum of (1 - q) (2 - q) ... (n - q) x^n / (n! (p + n)) from n = 1, given rate = q x. N is V or
// Dual<V>. Lanes that are `done` stop accumulating.
template <typename N, typename V, typename Mask>
LANES_SHARED N beta_series(const V& p, const N& rate, const V& x, Mask done, float tolerance) {
  N total = zero_where(done, rate * 0), power = total + 1;
  for (int count = 1; count < kMaxTerms && !ALL_LANES(done); ++count) {
    const Scalar<V> n = count;
    power = zero_where(done, power * fma(rate, -1 / n, x));
    const N term = power * (1 / (p + n));
    total = total + term;
    done = done || is_negligible(term, total, V(tolerance));
  }
  return total;
}

// t, given log(x).
template <typename V>
LANES_SHARED V log_small_beta_term(const V& p, const V& q, const Wide<V>& log_x) {
  // (gammaln(z + p) - gammaln(z)) / p by Stirling's formula, without its term log(z + p).
  const V z = q + 1, v = 1 / z, w = 1 / (z + p), ratio = max(p * v, kNegligible<V>);
  const Chord<V> error = chord<Stirling>(v, w);
  const V rest = fma(fma(v, -0.5f, 1), shared_log1p(ratio) / ratio, -1) -
                 v * w * fma(w, error.slope, error.start);
  return fma(p, (log_x + shared_log(z + p)).sum() + rest,
             -Gammaln::of_one_plus(p) - shared_log1p(p / q));
}

// 1 - CDF. The result is unspecified in lanes that are `done`.
template <typename V, typename Mask>
LANES_SHARED V small_beta_complement(const V& p, const V& q, const V& x, const Mask& done,
                                     int32_t digits) {
  return complement(log_small_beta_term(p, q, shared_log(x)),
                    p * beta_series(p, q * x, x, done, tolerance_for(digits)));
}

// The scaled_cdf_derivative with respect to q. The result is unspecified in lanes that are `done`.
template <typename V, typename Mask>
LANES_SHARED V scaled_small_beta_derivative(const V& p, const V& q, const V& x, const Mask& done,
                                            int32_t digits) {
  const Dual<V> sum = beta_series(p, Dual<V>{q * x, q * x}, x, done, tolerance_for(digits));
  // q (digamma(p + q) - digamma(q)) / p. Its last term has a limit as p -> 0 and as q -> infinity,
  // so both can be clamped.
  const V step = max(p, kNegligible<V>), size = min(q, kScale);
  const V rise = 1 / (p + q) + size * digamma_difference(size + 1, step) / step;
  return times_exp(fma(fma(p, sum.value, 1), rise, sum.slope), -q * shared_log1p(-x));
}

}  // namespace torch_ascend_ops::special
