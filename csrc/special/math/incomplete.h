// Shared by gammainc, gammaincc and betainc: the probability mass on either side of x.
//
// The tail that contains x is a prefactor, such as x^a (1 - x)^b / B(a, b), over a continued
// fraction, whose length grows as the cube root of the smaller parameter. Above kLargeParameter,
// derivatives use the approximation that the signed root of 2 deviance is normally distributed.
#pragma once

#include "special/math/dual.h"
#include "special/math/ndtr.h"
#include "special/math/stirling.h"

namespace torch_ascend_ops::special {

template <typename V>
constexpr float kLargeParameter = kIsDouble<V> ? 0x1p18f : 0x1p14f;
// Enough for full precision at kLargeParameter.
constexpr int kMaxTerms = 1000;
// Below this the tail may be nearly 1, so a power series gives its complement.
constexpr float kSmallParameter = 0.0625f;

// The relative size of the term at which a continued fraction or series stops.
LANES float tolerance_for(int32_t digits) {
  return digits > 24 ? 0x1p-55f : 0x1p-26f;
}

template <typename V>
LANES auto is_negligible(const V& term, const V& total, const V& tolerance) {
  return !(abs(term) > abs(total) * tolerance);
}
template <typename V>
LANES auto is_negligible(const Dual<V>& term, const Dual<V>& total, const V& tolerance) {
  return is_negligible(term.value, total.value, tolerance) &&
         is_negligible(term.slope, total.slope, tolerance);
}

template <typename Mask, typename V>
LANES V zero_where(const Mask& mask, const V& x) {
  return select(mask, 0, x);
}
template <typename Mask, typename V>
LANES Dual<V> zero_where(const Mask& mask, const Dual<V>& x) {
  return {select(mask, 0, x.value), select(mask, 0, x.slope)};
}

template <typename V>
using MaskOf = decltype(V(0) < 0);

template <typename V>
LANES MaskOf<V> in_every_lane(bool is_set) {
  return V(is_set ? 1 : 0) > 0;
}

template <typename Mask>
LANES Mask differ(const Mask& a, const Mask& b) {
  return (a || b) && !(a && b);
}

// A point x of a distribution, whose parameters are finite and above 0.
template <typename V>
struct Point {
  using Mask = MaskOf<V>;

  Mask is_upper;  // Whether the fraction is that of the upper tail.
  V surplus;      // The distance above the mean: x - a for gamma, and (a + b) x - a for beta.
  V smaller;      // The smaller parameter.
  V deviance;
  V log_prefactor;

  LANES Mask is_asymptotic() const { return smaller > kLargeParameter<V>; }
  LANES Mask underflows() const { return log_prefactor < -kExponentLimit<V>; }
  LANES V root() const { return with_sign_of(sqrt(2 * deviance), surplus); }
};

// The mass of the tail that contains x is factor exp(exponent), which may underflow.
template <typename V>
struct Tail {
  V factor, exponent;
};

// The mass below x, or above it where `above` is set.
template <typename V>
LANES V mass(const Point<V>& at, const Tail<V>& tail, const MaskOf<V>& above) {
  const V own = min(times_exp(tail.factor, tail.exponent), 1);
  return select(differ(above, at.is_upper), 1 - own, own);
}

// 1 - exp(t) (1 + rest), which does not cancel where t and rest are both small.
template <typename V>
LANES V complement(const V& t, const V& rest) {
  const Exponential<V> e = exponential(max(t, -50));
  const V power = power_of_two(e.k), less_one = fma(e.r + e.rest, power, power - 1);
  return -fma(less_one + 1, rest, less_one);
}

// The scaled CDF derivative is d CDF / d log(parameter), divided by the prefactor. The derivative
// by the parameter itself would overflow for tiny parameters, and underflow for huge ones.
//
// `of_tail` is the same quantity for the tail. `size` is the parameter, and `sign` is 1 for the
// first parameter and -1 for the second.
template <typename V>
LANES_SHARED V scaled_cdf_derivative(const Point<V>& at, const V& of_tail, const V& size,
                                     const V& sign) {
  const V result = select(at.is_upper, -of_tail, of_tail);
  if (ALL_LANES(!at.is_asymptotic())) return result;
  const V t = max(at.surplus * sign / size, 0x1p-20f - 1);
  return select(at.is_asymptotic(), select(t == 0, 1, shared_log1p(t) / t) * -sign, result);
}

// d CDF / d parameter, from the scaled derivative and the logarithm of the parameter.
template <typename V>
LANES V cdf_derivative(const Point<V>& at, const V& scaled, const V& log_size) {
  return select(at.underflows(), 0, times_exp(scaled, at.log_prefactor - log_size));
}

// The density at an end of the support, where it goes as x^(a - 1) and is `at_one` if a is 1.
template <typename V>
LANES V density_at_end(const V& a, const V& at_one) {
  return select(a < 1, kInfinity<V>, select(a > 1, 0, at_one));
}

// The derivative of such a density is about density (a - 1) / x, which is 0 times infinity near the
// end. Where this is true, it is computed from the density for a - 1 instead, which is exact there.
template <typename V>
auto lowers_parameter(const V& a, const V& x) {
  return (a > 1) && (a < 0x1p20f) && (x < 0x1p-20f);
}

}  // namespace torch_ascend_ops::special
