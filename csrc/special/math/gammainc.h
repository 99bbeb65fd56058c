// gammainc(a, x) and gammaincc(a, x): the mass of Gamma(a) below and above x. The methods are in
// gamma_fraction.h and temme.h, and the error bounds in docs/operators.md.
#pragma once

#include "special/math/gamma_fraction.h"
#include "special/math/temme.h"

namespace torch_ascend_ops::special {

template <typename V>
struct GammaPoint : Point<V> {
  V a, x, log_a, log_x;

  // The arguments of gamma_fraction. A smaller rate would only make subnormal terms.
  LANES V rate() const { return select(this->is_upper, a, max(x, kNegligible<V>)); }
  LANES V start() const { return select(this->is_upper, this->surplus, -this->surplus) + 1; }
  LANES V high() const { return select(this->is_upper, V(1), 0); }
};

// For finite a, x > 0.
template <typename V>
LANES_SHARED GammaPoint<V> gamma_point(const V& a, const V& x) {
  const V surplus = x - a;
  const Wide<V> log_a = shared_log(a), log_x = shared_log(x);
  const V away = deviance(a, surplus, (log_x - log_a).sum());
  const V log_prefactor = fma(log_a.sum(), 0.5f, -stirling_error(a)) - kLogRootTwoPi<V> - away;
  return {{surplus > 1, surplus, a, away, log_prefactor}, a, x, log_a.sum(), log_x.sum()};
}

// Lanes that are `done` cost no iterations, and their result is unspecified.
template <typename V>
LANES_SHARED Tail<V> gamma_tail(const GammaPoint<V>& at, const MaskOf<V>& done, int32_t digits) {
  const V divisor = gamma_fraction(at.rate(), at.start(), at.high(), done || at.underflows(),
                                   tolerance_for(digits));
  return {select(at.is_upper, 1, at.x + divisor) / divisor,
          at.log_prefactor - select(at.is_upper, 0, at.log_a)};
}

template <typename V>
LANES_SHARED V scaled_gamma_cdf_derivative(const GammaPoint<V>& at, int32_t digits) {
  const V high = at.high();
  const Dual<V> divisor =
      gamma_fraction(Dual<V>{at.rate(), high}, Dual<V>{at.start(), 1 - 2 * high}, high,
                     at.is_asymptotic() || at.underflows(), tolerance_for(digits));
  const V rise = at.log_x - shared_digamma(select(at.is_upper, at.a, at.a + 1));
  const V change = (rise - divisor.slope / divisor.value) / divisor.value;
  return scaled_cdf_derivative(at, select(at.is_upper, at.a * change, fma(at.x, change, rise)),
                               at.a, V(1));
}

// gammaincc for a < kSmallParameter and x < a + 1, where 1 - gammainc would cancel. By the power
// series (DLMF 8.7.3), gammainc is exp(t) (1 + a sum), and both t and a sum are O(a).
template <typename V>
LANES_SHARED V small_gammaincc(const V& a, const V& x, const V& log_x) {
  const V t = fma(a, log_x, -Gammaln::of_one_plus(a));
  const V step = -max(x, kNegligible<V>);
  V sum = 0;
  for (int n = kIsDouble<V> ? 20 : 11; n > 0; --n) sum = (sum + 1 / (a + n)) * step / n;
  return complement(t, a * sum);
}

// The mass below x, or above it where `above` is set. `central` lanes need no tail.
template <typename V>
LANES_SHARED V gamma_mass(const GammaPoint<V>& at, const Tail<V>& tail, const MaskOf<V>& central,
                          const MaskOf<V>& above) {
  V y = ALL_LANES(central) ? at.a : mass(at, tail, above);
  if (!ALL_LANES(!central)) y = select(central, central_mass(at, at.a, above), y);
  const auto is_small = above && !at.is_upper && (at.a < kSmallParameter);
  if (!ALL_LANES(!is_small)) y = select(is_small, small_gammaincc(at.a, at.x, at.log_x), y);
  return y;
}

template <typename F, bool Above>
struct IncompleteGamma : Function {
  static constexpr bool kUseSimt = true;
  static constexpr bool kInDouble = true;
  static constexpr bool kConverges = true;
  static constexpr float kSign = Above ? -1 : 1;

  template <typename V>
  static LANES auto is_inside(const V& a, const V& x) {
    return is_finite_above_zero(a) && is_finite_above_zero(x);
  }

  // Elsewhere, the mass below x is 0, 1 or NaN.
  template <typename V>
  static LANES V outside(const V& a, const V& x) {
    const auto is_valid = !(a < 0) && !(x < 0) && ((a < x) || (x < a));
    return select(is_valid, select(a < x, V(1), 0), kNaN<V>);
  }

  template <typename V>
  static LANES V value(int32_t digits, const V& given_a, const V& given_x) {
    const auto inside = is_inside(given_a, given_x);
    const V a = select(inside, given_a, 1), x = select(inside, given_x, 1);
    const GammaPoint<V> at = gamma_point(a, x);
    const auto central = is_central(at, a);
    const V y = gamma_mass(at, gamma_tail(at, central, digits), central, in_every_lane<V>(Above));
    const V below = outside(given_a, given_x);
    return select(inside, y, Above ? 1 - below : below);
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, int32_t digits, const V& given_a,
                          const V& given_x) {
    const auto inside = is_inside(given_a, given_x);
    // The derivative by a has a finite limit at 0, but its factors overflow, so a is clamped.
    const V a = select(inside, I == 0 ? max(given_a, kNegligible<V>) : given_a, 1);
    const V x = select(inside, given_x, 1);
    const GammaPoint<V> at = gamma_point(a, x);
    const V flat = outside(given_a, given_x) * 0, signed_grad = grad * kSign;
    if constexpr (I == 0) {
      const V slope = cdf_derivative(at, scaled_gamma_cdf_derivative(at, digits), at.log_a);
      return select(inside, signed_grad * slope, flat);
    } else {
      const V density = times_exp(V(1), at.log_prefactor - at.log_x);
      const V at_end = flat + select(given_x == 0, density_at_end(given_a, V(1)), 0);
      return signed_grad * select(inside, density, at_end);
    }
  }

  // Torch's igamma has these two second derivatives, so accelerate_torch must provide them.
  template <int I, typename V>
  static Factors<V> curvature(By<I>, By<1>, const V& u, const V& v, const V& a, const V& x) {
    if constexpr (I == 0) {
      const V bend = log(x) - value_of(Traits<Digamma>(), a);
      return {gradient_of(Traits<F>(), By<1>(), u, a, x), v, bend};
    } else {
      const auto lowers = lowers_parameter(a, x);
      const V bend = (a - 1) / select(lowers || (a == 1), 1, x) - 1;
      return {gradient_of(Traits<F>(), By<1>(), u, select(lowers, a - 1, a), x), v,
              select(lowers, 1 - x / select(lowers, a - 1, 1), bend)};
    }
  }
};

struct Gammainc : IncompleteGamma<Gammainc, false> {};
struct Gammaincc : IncompleteGamma<Gammaincc, true> {};

}  // namespace torch_ascend_ops::special
