// The operations that a formula may use on a lane type V, a vector of numbers. cpu.h, recorded.h
// and thread.h define such types. Include one of them, or tensor.h, before any formula.
//
// With lanes x and y, a scalar s and a mask m:
//
// - x + y, x - y, x * y and x / y. Either side may be a scalar.
// - -x, abs(x) and sqrt(x). x.filled(s) is s in every lane.
// - fma(x, y, z) is x * y + z, rounded once if V::kFused. y, or y and z, may be scalars.
// - min(x, s) and max(x, s), which propagate NaN.
// - with_sign_of(x, y), which is copysign for x whose sign bit is clear.
// - x < s, x > s and x == s give a mask, which is clear for NaN.
// - select(m, x, y) is x where m is set. Either may be a scalar.
// - power_of_two(x), for integer x whose power is a normal number.
// - exponent_of(x) is floor(log2(x)), and log(x) is within 2 ulp, for positive, normal x.
// - minus_log2(x, s) is the Parts of s - log2(x), for integer s and x that is not subnormal. If x
//   is infinite or NaN, it is NaN or at most s - 128.
// - polynomial<Fit>(x). tools/fit.py makes each Fit.
//
// ALL_LANES(m) lets a formula skip a region that no lane needs. Skipping must not change any bit of
// the result. Register code cannot branch, so there it is always false. Masks may be combined with
// ||, && and ! only inside it.
//
// A kUseSimt formula (see special/math/function.h) runs on the device's threads instead. It may
// also loop, combine masks anywhere, compare two vectors and pass a scalar for any vector, but its
// minus_log2 is only good to a few ulp of log2(x). Its large helpers are LANES_SHARED, not LANES,
// so that the CPU does not inline them.
//
// Parts<V> is an unevaluated sum of an exact `high` part and a small `low` one. The device is
// allowed twice the error, so there the sum is rounded at once, which saves work:
//
// - parts(x, y) and difference(x, s) are x + y and x - s.
// - p + s and fma(p, s, y), for s of so few bits that the high part stays exact, and small y.
// - rounded(p) and p * q are lanes again. The high part of q must have at most 12 bits.
//
// On the device, division, sqrt and log are within 1 ulp, and flush subnormals to zero. Device code
// has no lambdas, standard library or double, so write literals as floats and constants as below.
#pragma once

namespace torch_ascend_ops::special {

template <typename V>
using Scalar = typename V::Scalar;
template <typename V>
using Parts = typename V::Parts;

template <typename V>
constexpr bool kIsDouble = sizeof(Scalar<V>) == 8;
template <typename V>
constexpr int kFractionBits = kIsDouble<V> ? 52 : 23;
template <typename V>
constexpr int kDigits = kFractionBits<V> + 1;
template <typename V>
constexpr int kExponentBias = kIsDouble<V> ? 1023 : 127;
template <typename V>
constexpr Scalar<V> kInfinity = __builtin_inff();
template <typename V>
constexpr Scalar<V> kLargest = kIsDouble<V> ? __DBL_MAX__ : __FLT_MAX__;
template <typename V>
constexpr Scalar<V> kNaN = __builtin_nanf("");
template <typename V>
constexpr Scalar<V> kLog2e = 1.4426950408889634;
template <typename V>
constexpr Scalar<V> kLn2 = 0.69314718055994531;

// Adding this rounds a small number to an integer, which is left in the low bits.
template <typename V>
constexpr Scalar<V> kRounder = 3LL << (kFractionBits<V> - 1);

// These sum to log 2. The first two have few enough bits for exact products with an exponent.
template <typename V>
constexpr Scalar<V> kLn2High = kIsDouble<V> ? 0x1.62e42feep-1 : 0x1.62ep-1;
template <typename V>
constexpr Scalar<V> kLn2Middle = kIsDouble<V> ? 0x1.a39efp-33 : 0x1.0cp-15;
template <typename V>
constexpr Scalar<V> kLn2Low = kIsDouble<V> ? 0x1.abc9e3b39803fp-56 : -0x1.05c61p-29;

// Where log(x) is a polynomial instead, a formula may do better to share one of its own.
template <typename V>
constexpr bool kHasLogInstruction = true;

// The number mantissa * 2^exponent, with the mantissa within a factor sqrt(2) of 1.
template <typename V>
struct Split {
  V exponent, mantissa;
};

// Device code cannot read host arrays, so each coefficient becomes a constant of its own.
template <typename Fit, int Term>
constexpr auto kCoefficient = Fit::kValues[Term];

template <template <typename> typename Fit, typename V>
LANES V polynomial(const V& x) {
  using Coefficients = Fit<Scalar<V>>;
  constexpr Scalar<V> kOrigin = Coefficients::kOrigin;
  if constexpr (kOrigin == 0) {
    return x.template horner<Coefficients>();
  } else {
    return (x - kOrigin).template horner<Coefficients>();
  }
}

}  // namespace torch_ascend_ops::special
