// betaln(a, b) = log |Gamma(a) Gamma(b) / Gamma(a + b)|. For a, b > 0 it is within 8 ulp of
// max(|y|, 8), and its gradients within 1e-5 of their size.
//
// The large terms of Stirling's formula are cancelled by hand. Negative arguments are reflected.
#pragma once

#include "special/stirling.h"

namespace torch_ascend_ops::special {

struct Betaln : Function {
  static constexpr bool kLong = true;

  // For 0 < p <= q.
  template <typename V>
  static LANES_SHARED V positive(const V& p, const V& q) {
    const Wide<V> log_p = shared_log(p);
    const V ratio = max(p / q, kNegligible<V>), growth = shared_log1p(ratio);
    const V errors = stirling_error(p) + (stirling_error(q) - stirling_error(p + q));
    const V small = fma(growth - log_p.sum(), 0.5f, errors + kLogRootTwoPi<V>);
    const V y = fma(-p, (shared_log(q) - log_p).sum() + (growth / ratio + growth), small);
    return select(q == kInfinity<V>, select(p < q, -q, kNaN<V>), y);
  }

  template <typename V>
  static LANES V ordered(const V& a, const V& b) {
    return positive(select(b < a, b, a), select(b < a, a, b));
  }

  // log |sin(pi x) / pi|.
  template <typename V>
  static LANES_SHARED V log_sine(const V& x) {
    return logarithm(abs(sine_over_pi(offset_from_whole(abs(x)))));
  }

  // For p <= q and p <= 0. With s = p + q and S(x) = sin(pi x) / pi, |B(p, q)| is
  //   1 / (S(p) q B(s, 1 - p))                          for s > 0
  //   S(s) B(1 - s, q) / S(p)                           for q > 0 >= s
  //   S(s) / (S(p) S(q) (1 - s) B(1 - p, 1 - q))        for q <= 0
  template <typename V>
  static LANES_SHARED V reflected(const V& p, const V& q) {
    const V s = p + q, at_p = log_sine(p);
    // From the two offsets, because s itself is rounded.
    const V offsets = offset_from_whole(-p) - with_sign_of(V(1), q) * offset_from_whole(abs(q));
    const V at_s = log_sine(offsets);
    const auto rises = s > 0, straddles = (q > 0) && !rises;
    const V y =
        ordered(select(rises, s, select(straddles, 1 - s, 1 - q)), select(straddles, q, 1 - p));
    const V inverse = -(y + at_p + shared_log(select(rises, q, 1 - s)).sum());
    // Two poles may cancel, as they do in SciPy.
    const V sines = select(at_s == at_p, 0, at_s - at_p), at_q = log_sine(q);
    const V result = select(straddles, y + sines, select(rises, inverse, inverse + at_s - at_q));
    const auto is_infinite = p == -kInfinity<V> || q == kInfinity<V>;
    const auto pole = is_infinite || ((at_p == -kInfinity<V>) && !straddles) ||
                      ((at_q == -kInfinity<V>) && !(q > 0));
    return select(pole && p == p && q == q, kInfinity<V>, result);
  }

  template <typename V>
  static LANES V value(const V& a, const V& b) {
    const V p = select(b < a, b, a), q = select(b < a, a, b), y = positive(p, q);
    const auto reflects = (p < 0) || (p == 0);
    if (ALL_LANES(!reflects)) return y;
    return select(reflects, reflected(p, q), y);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& a, const V& b) {
    const auto is_positive = (a > 0) && (b > 0);
    const V slope = -digamma_rise(a, b);
    if (ALL_LANES(is_positive)) return grad * slope;
    return grad * select(is_positive, slope, shared_digamma(a) - shared_digamma(a + b));
  }

  template <typename V>
  static LANES V gradient(By<1>, const V& grad, const V& a, const V& b) {
    return gradient(By<0>(), grad, b, a);
  }

  template <int I, int J, typename V>
  static Factors<V> curvature(By<I>, By<J>, const V& u, const V& v, const V& a, const V& b) {
    const V shared = -value_of(Listed<Polygamma>(), 1, a + b);
    if (I != J) return {u, v, shared};
    return {u, v, shared + value_of(Listed<Polygamma>(), 1, I == 0 ? a : b)};
  }
};

}  // namespace torch_ascend_ops::special
