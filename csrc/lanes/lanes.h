// What a formula may do with a lane type V, which holds many numbers that are worked on at once.
// cpu.h and ascend.h define such types. Include one of them, or tensor.h, before any formula.
//
// With lanes x and y, a scalar s and a mask m:
//
//   x + y, x - y, x * y, x / y   either side may be a scalar
//   -x, abs(x), sqrt(x)
//   fma(x, y, z)                 x * y + z, rounded once if V::kFused. y, or y and z, may be
//   scalars min(x, s), max(x, s)         NaN stays NaN with_sign_of(x, y)           for x that has
//   no sign yet x < s, x > s, x == s         a mask, which is clear for NaN select(m, x, y) x where
//   m is set. Either may be a scalar power_of_two(x)              for whole x whose power is a
//   normal number log(x)                       for positive, normal x. Within 2 ulp minus_log2(x,
//   s)             the Parts of s - log2(x), for whole s and x that is not subnormal.
//                                If x is infinite or NaN, it is NaN or at most s - 128
//   polynomial<Fit>(x)           tools/fit.py makes each Fit
//
// ALL_LANES(m) lets a formula skip a region that no lane needs, which must not change any bit. A
// device loop cannot branch, so there it is always false. Only in it may masks be joined by | and
// !.
//
// Parts<V> is a sum that is not rounded yet, of a `high` part that is exact and a small `low` one.
// The device is allowed twice the error, so it rounds at once and spares the work:
//
//   parts(x, y), difference(x, s)   x + y and x - s
//   p + s, fma(p, s, y)             for s of so few bits that the high part stays exact, and small
//   y rounded(p), p * q               lanes again. The high part of q must have at most 12 bits
//
// On the device, division, sqrt and log are good to 1 ulp, and take subnormals for zero. It has no
// lambdas, standard library or double, so write literals as floats and other constants as below.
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
constexpr int kExponentBias = kIsDouble<V> ? 1023 : 127;
template <typename V>
constexpr Scalar<V> kInfinity = __builtin_inff();
template <typename V>
constexpr Scalar<V> kNaN = __builtin_nanf("");
template <typename V>
constexpr Scalar<V> kLog2e = 1.4426950408889634;

// Adding this rounds a small number to a whole one, which is left in the low bits.
template <typename V>
constexpr Scalar<V> kRounder = 3LL << (kFractionBits<V> - 1);

// These sum to log 2. The first two are short enough that their products with an exponent are
// exact.
template <typename V>
constexpr Scalar<V> kLn2High = kIsDouble<V> ? 0x1.62e42feep-1 : 0x1.62ep-1;
template <typename V>
constexpr Scalar<V> kLn2Middle = kIsDouble<V> ? 0x1.a39efp-33 : 0x1.0cp-15;
template <typename V>
constexpr Scalar<V> kLn2Low = kIsDouble<V> ? 0x1.abc9e3b39803fp-56 : -0x1.05c61p-29;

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

// Polynomials whose coefficients the device keeps in registers, where a term takes one cycle in
// place of two. There is room for about 20 terms.
template <template <typename> typename... Fits>
struct InRegisters {};

}  // namespace torch_ascend_ops::special
