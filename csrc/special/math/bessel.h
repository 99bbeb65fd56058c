// The modified Bessel functions i0 and i1, and i0e and i1e, which are those times exp(-|x|). For
// any x, within 4 ulp, and their gradients within 8.
//
// For z = |x|, each scaled function and each derivative is a simple numerator over a denominator
// that is nearly a straight line below 4, and nearly a multiple of sqrt(z) above (DLMF 10.40.1).
// The derivatives have fits of their own, because their usual formulas cancel.
#pragma once

#include "special/math/elementary.h"

namespace torch_ascend_ops::special {

constexpr float kBesselSwitch = 4;

// The zero of the derivative of i1e, in two parts.
template <typename V>
constexpr Scalar<V> kI1ePeak = 1.5451272579925427;
template <typename V>
constexpr Scalar<V> kI1ePeakRest = kIsDouble<V> ? -1.1573704109456457e-16 : -1.46133533e-08;

/* fit
ive = cache(lambda n, z: besseli(n, z) * exp(-z))
def fit_denominator(name, function, near, far, at_zero, tolerance):
    below = lambda z: near(z) / function(z)
    bend = lambda z: (below(z) - at_zero) / z
    fit(f"{name}Near", bend, 0, 4, tolerance, origin=2, scale=lambda z: below(z) / z)
    above = lambda w, z: (far(w) / function(z) / 64) ** 2 / z
    fit(f"{name}Far", lambda w: above(w, 8 / w - 4), 0, 1, 2 * tolerance, origin=0.5)
one, negated = lambda x: 1, lambda w: -w
i1_slope = lambda z: ive(0, z) - ive(1, z) / z
i1e_slope = lambda z: i1_slope(z) - ive(1, z)
peak = findroot(i1e_slope, 1.5)
fit_denominator("I0e", lambda z: ive(0, z), one, one, 1, 0.5)
fit_denominator("I1e", lambda z: ive(1, z), lambda z: z, one, 2, 0.5)
fit_denominator("I0eSlope", lambda z: ive(1, z) - ive(0, z), lambda z: -1, negated, 1, 1)
fit_denominator("I1eSlope", i1e_slope, lambda z: peak - z, negated, 2 * peak, 1)
fit_denominator("I1Slope", i1_slope, one, one, 2, 1)
*/
// Falls from 1 at the switch to 0 at infinity.
template <typename V>
LANES V far_variable(const V& z) {
  return 8 / (max(z, kBesselSwitch) + 4);
}

template <template <typename> typename Near, typename V>
LANES V near_denominator(const V& z, Scalar<V> at_zero) {
  const V near = clamp(z, kNegligible<V>, kBesselSwitch);
  return fma(near, polynomial<Near>(near), z.filled(at_zero));
}

template <template <typename> typename Near, template <typename> typename Far, typename V>
LANES V bessel_denominator(const V& z, Scalar<V> at_zero) {
  if (ALL_LANES(z < kBesselSwitch)) return near_denominator<Near>(z, at_zero);
  // The factor of 64 keeps the product under the root from overflowing.
  const V far = sqrt(max(z, kBesselSwitch) * polynomial<Far>(far_variable(z))) * 64;
  if (ALL_LANES(!(z < kBesselSwitch))) return far;
  return select(z < kBesselSwitch, near_denominator<Near>(z, at_zero), far);
}

// exp(z) / denominator, as two factors. An upstream gradient that is scaled by 2^exponent first
// overflows only where the result does, and a subnormal one loses no digits.
template <typename V>
struct Growth {
  V exponent, factor;
};

template <typename V>
LANES V short_of_overflow(const V& x) {
  return min(abs(x), kExponentLimit<V>);
}

template <typename V>
LANES Growth<V> exp_over(const V& z, const V& denominator) {
  const Exponential<V> e = exponential(max(z, kNegligible<V>));
  const V kept = min(e.k, 8);
  return {e.k - kept, e.mantissa() * power_of_two(kept) / denominator};
}

// The rest serves second derivatives, on whole tensors, for z >= 0.

// I2(z) / (z I1(z)), from the recurrence DLMF 10.29.1. Near 0 that cancels, so there it is
// unrolled into a continued fraction.
template <typename V>
V bessel_ratio(const V& z) {
  const V small = min(z, 0.5), large = clamp(z, 0.5, 1e18), square = small * small;
  V fraction = 12 + square / 14;
  for (int level = 10; level >= 4; level -= 2) fraction = level + square / fraction;
  const V quotient = value_of(Traits<I0e>(), large) / value_of(Traits<I1e>(), large);
  return select(z > 0.5, (quotient - 2 / large) / large, 1 / fraction);
}

// The second derivative of i0e or i1e, which is `value`. The formula `usual` cancels for large z,
// where this differentiates the asymptotic series DLMF 10.40.1 instead.
template <typename V>
V scaled_bessel_curvature(int order, const V& z, const V& value, const V& usual) {
  constexpr int kAsymptotic = 30, kTerms = 14;
  const V inverse = 1 / max(z, kAsymptotic);
  V series = inverse.filled(0), differentiated = series;
  for (int k = kTerms; k >= 0; --k) {
    const V next = inverse * (((2 * k + 1) * (2 * k + 1) - 4 * order * order) / (8.0 * (k + 1)));
    series = 1 + next * series;
    differentiated = (k + 0.5) * (k + 1.5) + next * differentiated;
  }
  return select(z > kAsymptotic, value * inverse * inverse * (differentiated / series), usual);
}

struct I0e : Function {
  template <typename V>
  static LANES V value(const V& x) {
    return 1 / bessel_denominator<I0eNear, I0eFar>(abs(x), 1);
  }

  // At the corner at 0 it is 0, as in torch.
  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const V z = abs(x), size = 1 / bessel_denominator<I0eSlopeNear, I0eSlopeFar>(z, 1);
    return grad * select(z < kBesselSwitch, 1, far_variable(z)) *
           select(x == 0, 0, -with_sign_of(size, x));
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    const V z = abs(x), y = value_of(Traits<I0e>(), z), near = min(z, 30);
    const V usual = gradient_of(Traits<I0e>(), By<0>(), z.filled(-2), z) -
                    y / (2 + near * near * bessel_ratio(near));
    return {a, b, scaled_bessel_curvature(0, z, y, usual)};
  }
};

struct I1e : Function {
  template <typename V>
  static LANES V numerator(const V& x) {
    return select(abs(x) < kBesselSwitch, x, with_sign_of(x.filled(1), x));
  }

  template <typename V>
  static LANES V value(const V& x) {
    return numerator(x) * (1 / bessel_denominator<I1eNear, I1eFar>(abs(x), 2));
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const V z = abs(x), to_peak = (kI1ePeak<V> - z) + kI1ePeakRest<V>;
    const V denominator = bessel_denominator<I1eSlopeNear, I1eSlopeFar>(z, 2 * kI1ePeak<V>);
    const auto is_near = z < kBesselSwitch;
    return grad * select(is_near, 1, far_variable(z)) *
           (select(is_near, to_peak, -1) / denominator);
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    const V z = abs(x), y = value_of(Traits<I1e>(), z);
    const V usual = gradient_of(Traits<I1e>(), By<0>(), z.filled(-2), z) - y * bessel_ratio(z);
    const V second = scaled_bessel_curvature(1, z, y, usual);
    return {a, b, select(x < 0, -second, second)};
  }
};

struct I1 : Function {
  template <typename V>
  static LANES V value(const V& x) {
    // The numerator is scaled up, because the device's division flushes subnormals.
    const V z = short_of_overflow(x), numerator = I1e::numerator(x) * kScale;
    const Exponential<V> e = exponential(max(z, kNegligible<V>));
    const V product = fma(numerator, e.r + e.rest, numerator);
    return scale(product / bessel_denominator<I1eNear, I1eFar>(z, 2), e.k - kScaleBits);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    const V z = short_of_overflow(x);
    const Growth<V> g = exp_over(z, bessel_denominator<I1SlopeNear, I1SlopeFar>(z, 2));
    return scale(grad, g.exponent) * g.factor;
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {gradient_of(Traits<I0>(), By<0>(), a, x), b, 1 - bessel_ratio(abs(x))};
  }
};

struct I0 : Function {
  template <typename V>
  static LANES V value(const V& x) {
    const V z = short_of_overflow(x);
    const Growth<V> g = exp_over(z, bessel_denominator<I0eNear, I0eFar>(z, 1));
    return scale(g.factor, g.exponent);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    // A subnormal x is scaled up, so that it keeps its digits beside a large grad.
    const auto is_tiny = abs(x) < 1 / kScale;
    const V z = short_of_overflow(x);
    const Growth<V> g = exp_over(z, bessel_denominator<I1eNear, I1eFar>(z, 2));
    const V factor = I1e::numerator(select(is_tiny, x * kScale, x)) * g.factor;
    return scale(grad, g.exponent) * factor * select(is_tiny, x.filled(1 / kScale), 1);
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {gradient_of(Traits<I1>(), By<0>(), a, x), b, x.filled(1)};
  }
};

}  // namespace torch_ascend_ops::special
