// log_ndtr(x) = log(ndtr(x)), for any x. Within 4 ulp, and its gradient within 8.
//
// With ndtr.h's mass and divisor, it is -x^2 / 2 - log(divisor) below 0, and log(1 - mass) above.
#pragma once

#include "special/math/ndtr.h"

namespace torch_ascend_ops::special {

template <typename V>
constexpr Scalar<V> kRootTwoPiLessTwo = 0.50662827463100050;

/* fit
rest = lambda square: (2 * atanh(sqrt(square) / 2) / sqrt(square) - 1) / square
fit("TwiceAtanh", rest, 0, 4 / 9, tolerance=0.2, scale=lambda square: 1 / square)
*/
struct LogNdtr : Function {
  // The divisor plus part * factor. Adding the small terms first saves the largest rounding error.
  template <typename V>
  static LANES V divisor_plus(const V& part, float factor, const V& z, const V& bend) {
    if constexpr (V::kFused || !kIsDouble<V>) {
      return tail_divisor(z, fma(part, factor, bend));
    } else {  // Rounding sqrt(2 pi) z as well would take a double past its bound.
      return (z + z) + (bend + fma(part, factor, z * kRootTwoPiLessTwo<V>));
    }
  }

  // log(1 - part unit / divisor), for an argument from 1/2 to 2. As 2 atanh(t / 2), it needs half
  // the terms of a polynomial in the quotient.
  template <typename V>
  static LANES V log_one_minus(const V& part, float unit, const V& z, const V& bend) {
    const V t = part / divisor_plus(part, -0.5f * unit, z, bend) * -unit;
    // A product that underflows is slow, unless it is fused. Only a scaled part can be so small.
    const V factor = V::kFused || unit == 1 ? t : max(abs(t), kNegligible<V>);
    const V square = fma(factor, factor, t.filled(kNegligible<V>));
    return fma(square * polynomial<TwiceAtanh>(square), t, t);
  }

  // exp(-z^2 / 2) times kScale.
  template <typename V>
  static LANES V scaled_bell(const V& z) {
    const Exponential<V> e = bell(z);
    const V power = bell_power(z, e.k);
    return fma(e.r + e.rest, power, power);
  }

  // 2^k is within a factor 2 of the divisor, so that their difference is exact. It is found from z,
  // which is known sooner.
  template <typename V>
  static LANES V divisor_exponent(const V& z) {
    return exponent_of(fma(z, 4, 2));
  }

  // Given rest = log(2^k / divisor).
  template <typename V>
  static LANES V below_zero(const V& size, const V& k, const V& rest) {
    return fma(size * -0.5f, size, fma(k, -kLn2<V>, rest));
  }

  template <typename V>
  static LANES V value(const V& x) {
    const V size = max(abs(x), kNegligible<V>), z = min(size, kScale), bend = tail_bend(z);
    if constexpr (kHasLogInstruction<V>) {
      return select(x < 0, fma(size * -0.5f, size, -log(tail_divisor(z, bend))),
                    log_one_minus(scaled_bell(z), 1 / kScale, z, bend));
    } else {
      if (ALL_LANES(x < 0)) {
        const V k = divisor_exponent(z), excess = tail_divisor(z, bend) - power_of_two(k);
        return below_zero(size, k, log_one_minus(excess, 1, z, bend));
      }
      const V above = scaled_bell(z);
      if (ALL_LANES(!(x < 0))) return log_one_minus(above, 1 / kScale, z, bend);

      // Both signs share one logarithm.
      const V k = divisor_exponent(z), excess = tail_divisor(z, bend) - power_of_two(k);
      const V rest = log_one_minus(select(x < 0, excess * kScale, above), 1 / kScale, z, bend);
      return below_zero(select(x < 0, size, 0), select(x < 0, k, 0), rest);
    }
  }

  // The density over ndtr(x).
  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const V z = clamp(abs(x), kNegligible<V>, kScale), divisor = tail_divisor(z);
    const V below = grad * select(x < -kScale, -x, divisor * kPeakDensity<V>);
    if (ALL_LANES(x < 0)) return below;
    const V inverse = 1 / (1 - tail_mass(min(z, kRoundsToOne), divisor));
    return select(x < 0, below, times_density(grad, z) * inverse);
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    const V finite = clamp(x, -kScale, kScale);
    return {a, b, -gradient_of(Traits<LogNdtr>(), By<0>(), hazard_excess(-finite), finite)};
  }
};

}  // namespace torch_ascend_ops::special
