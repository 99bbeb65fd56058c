// polygamma(n, x), the nth derivative of digamma. Within 6 + 2n ulp for x > 0.
//
// From n = 2 it is -(-1)^n n! times the sum of (x + j)^-(n + 1) over all j >= 0. The largest term
// is taken out, and formed from logarithms, so that nothing overflows before the result does.
#pragma once

#include "special/gammaln.h"

namespace torch_ascend_ops::special {

// The Bernoulli numbers B_2k over (2k)!, from k = 1.
template <typename T>
struct EulerMaclaurin {
  static constexpr int kTerms = sizeof(T) == 8 ? 8 : 4;
  static constexpr T kValues[8] = {1.0 / 12,          -1.0 / 720,
                                   1.0 / 30240,       -1.0 / 1209600,
                                   1.0 / 47900160,    -691.0 / 1307674368000,
                                   1.0 / 74724249600, -3617.0 / 10670622842880000};
};

struct Polygamma : Function {
  static constexpr bool kLong = true;
  static constexpr bool kInDouble = true;

  template <typename V>
  static LANES V power(V base, uint32_t exponent) {
    V result = exponent & 1 ? base : V(1);
    for (exponent >>= 1; exponent > 0; exponent >>= 1) {
      base = base * base;
      if (exponent & 1) result = result * base;
    }
    return result;
  }

  template <int K, typename V>
  static LANES V corrections(Scalar<V> s, const V& square) {
    using Table = EulerMaclaurin<Scalar<V>>;
    if constexpr (K == Table::kTerms - 1) {
      return kCoefficient<Table, K>;
    } else {
      const V ratio = square * ((s + (2 * K + 1)) * (s + (2 * K + 2)));
      return fma(ratio, corrections<K + 1>(s, square), kCoefficient<Table, K>);
    }
  }

  // The sum of (nearest / (z + j))^(n + 1), for z >= nearest. Where the tail's series would
  // diverge, the first terms have left it no weight.
  template <typename V>
  static LANES_SHARED V relative_sum(uint32_t n, const V& nearest, const V& z) {
    constexpr int kFirstTerms = kIsDouble<V> ? 10 : 5;
    const Scalar<V> order = n, s = order + 1;
    const V end = z + kFirstTerms, v = far_inverse(end), weight = power(nearest / end, n + 1);
    const V tail = fma(v * s, corrections<0>(s, v * v), 0.5f) + end / order;
    V sum = select(weight == 0, 0, weight * tail);
    for (int j = kFirstTerms - 1; j >= 0; --j) sum = sum + power(nearest / (z + j), n + 1);
    return sum;
  }

  // multiple * n! / z^(n + 1).
  template <typename V>
  static LANES V times_largest_term(const V& multiple, uint32_t n, const V& z) {
    const V s = static_cast<Scalar<V>>(n) + 1;
    const Gammaln::Terms<V> factorial = Gammaln::terms(s, shared_log(s));
    const Wide<V> parts = shared_log(z), log_z = exact_sum(parts.high, parts.low);
    const Wide<V> gain = exact_product(factorial.factor, factorial.multiple);
    const Wide<V> loss = exact_product(s, log_z.high), net = exact_sum(gain.high, -loss.high);
    const V rest = (net.low + gain.low - fma(s, log_z.low, loss.low)) + factorial.rest;
    const Wide<V> exponent = exact_sum(net.high, rest);
    return times_exp(multiple, exponent.high, clamp(exponent.low, -0x1p-10f, 0x1p-10f));
  }

  template <typename V>
  static LANES_SHARED V of_order(uint32_t n, const V& x) {
    if (n == 0) return shared_digamma(x);
    if (n == 1) return Digamma::gradient(By<0>(), V(1), x);

    const Scalar<V> sign = n & 1 ? 1 : -1;
    const V z = min(abs(x), kLargest<V> / 2), r = offset_from_whole(z);
    const V nearest = select(x < 0, abs(r), z), fraction = select(r < 0, r + 1, r);
    V sum = relative_sum(n, nearest, select(x < 0, select(r < 0, -r, 1 - r), z));
    if (!ALL_LANES(!(x < 0))) {  // The terms that lie below 0.
      const V below = relative_sum(n, nearest, fraction) - relative_sum(n, nearest, z + 1);
      sum = select(x < 0, fma(below, sign, sum), sum);
    }
    const V y = select(nearest == 0, kInfinity<V>, times_largest_term(sum, n, nearest));
    return select(x == kInfinity<V>, kNaN<V>, y * sign);  // As torch and SciPy have it.
  }

  template <typename V>
  static LANES V value(int32_t n, const V& x) {
    return of_order(n, x);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, int32_t n, const V& x) {
    return grad * of_order(n + 1u, x);
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, int64_t n, const V& x) {
    return {a, b, value_of(Listed<Polygamma>(), n + 2, x)};
  }
};

}  // namespace torch_ascend_ops::special
