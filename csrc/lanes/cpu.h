// The lane type of the CPU kernels: four vector registers, which gives enough independent work to
// hide the latency of a long dependency chain.
#pragma once

#define LANES inline
#define LANES_SHARED __attribute__((noinline, noclone, flatten))
#define ALL_LANES(mask) (mask).all()

#include <numbers>

#include "lanes/coefficients.h"
#include "lanes/cpu_registers.h"
#include "lanes/lanes.h"

namespace torch_ascend_ops::special::CPU_CAPABILITY {

// A Result made of `expression` for each register i.
#define EACH(Result, expression) \
  [&](auto at) { return Result{at(0), at(1), at(2), at(3)}; }([&](int i) { return expression; })

template <typename T>
using Integer = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

template <typename T>
struct Mask {
  bool all() const { return all_set(Register<int32_t>(r[0] & r[1] & r[2] & r[3])); }
  Mask operator!() const { return EACH(Mask, ~r[i]); }
  Mask operator||(const Mask& other) const { return EACH(Mask, r[i] | other.r[i]); }
  Mask operator&&(const Mask& other) const { return EACH(Mask, r[i] & other.r[i]); }

  Register<Integer<T>> r[4];
};

template <typename T>
class Lanes {
  using V = Lanes;
  using Values = Register<T>;
  using Bits = Register<std::make_unsigned_t<Integer<T>>>;

 public:
  using Scalar = T;
  struct Parts;
  static constexpr bool kFused = kHasFma;
  static constexpr int kCount = 4 * kRegisterBytes / sizeof(T);

  Lanes(Values a, Values b, Values c, Values d) : r{a, b, c, d} {}
  Lanes(T scalar) : Lanes(EACH(V, (static_cast<void>(i), scalar - Values{}))) {}
  // The compiler's own copies would go through memory in pieces, which stalls the next load.
  Lanes(const V& other) : Lanes(other.r[0], other.r[1], other.r[2], other.r[3]) {}
  V& operator=(const V& other) {
    r[0] = other.r[0], r[1] = other.r[1], r[2] = other.r[2], r[3] = other.r[3];
    return *this;
  }

  V filled(T scalar) const { return scalar; }
  static V load(const T* from) { return EACH(V, Unaligned::at(from, i)->values); }
  void store(T* to) const {
    for (int i = 0; i < 4; ++i) Unaligned::at(to, i)->values = r[i];
  }

  friend V operator+(const V& a, const V& b) { return EACH(V, a.r[i] + b.r[i]); }
  friend V operator-(const V& a, const V& b) { return EACH(V, a.r[i] - b.r[i]); }
  friend V operator*(const V& a, const V& b) { return EACH(V, a.r[i] * b.r[i]); }
  friend V operator/(const V& a, const V& b) { return EACH(V, a.r[i] / b.r[i]); }
  friend V operator-(const V& a) { return EACH(V, -a.r[i]); }
  friend V abs(const V& a) { return EACH(V, Values(a.bits(i) & ~V(-0.0f).bits(i))); }
  friend V sqrt(const V& a) { return EACH(V, square_root(a.r[i])); }
  friend V fma(const V& a, const V& b, const V& c) {
    return EACH(V, multiply_add(a.r[i], b.r[i], c.r[i]));
  }
  friend V min(const V& a, const V& b) { return EACH(V, lesser(b.r[i], a.r[i])); }
  friend V max(const V& a, const V& b) { return EACH(V, greater(b.r[i], a.r[i])); }
  friend V with_sign_of(const V& size, const V& sign) {
    return EACH(V, Values(size.bits(i) | (sign.bits(i) & V(-0.0f).bits(i))));
  }

  friend Mask<T> operator<(const V& a, const V& b) { return EACH(Mask<T>, a.r[i] < b.r[i]); }
  friend Mask<T> operator>(const V& a, const V& b) { return b < a; }
  friend Mask<T> operator==(const V& a, const V& b) { return EACH(Mask<T>, a.r[i] == b.r[i]); }
  friend V select(const Mask<T>& mask, const V& if_set, const V& if_clear) {
    return EACH(V, mask.r[i] ? if_set.r[i] : if_clear.r[i]);
  }

  friend V power_of_two(const V& exponent) {
    const V field = exponent + (kRounder<V> + kExponentBias<V>);
    return EACH(V, Values(field.bits(i) << kFractionBits<V>));
  }

  friend V exponent_of(const V& x) {
    const V field = EACH(V, Values(x.bits(i) >> kFractionBits<V> | V(kRounder<V>).bits(i)));
    return field - (kRounder<V> + kExponentBias<V>);
  }

#if defined(__AVX512F__)
  // Fewer instructions than the split of special/math/logarithm.h.
  friend Split<V> split(const V& x) {
    const V exponent = EACH(V, get_exponent(x.r[i])), mantissa = EACH(V, get_mantissa(x.r[i]));
    const Mask<T> high = mantissa > std::numbers::sqrt2_v<T>;
    return {select(high, exponent + 1, exponent), select(high, mantissa * 0.5f, mantissa)};
  }
#endif

  friend V log(const V& x) {
    const auto [whole, fraction] = x.minus_log2_of_positive(0);
    const V rest = fma(fraction, -std::numbers::ln2_v<T>, whole * -(kLn2Middle<V> + kLn2Low<V>));
    return fma(whole, -kLn2High<V>, rest);
  }

  friend Parts minus_log2(const V& x, T start) {
    const Parts result = x.minus_log2_of_positive(start);
    if ((x > 0).all()) return result;
    return {select(x > 0, result.high, select(x == 0, V(kInfinity<V>), kNaN<V>)),
            select(x > 0, result.low, 0)};
  }

  friend Parts parts(const V& high, const V& low) { return {high, low}; }
  friend Parts difference(const V& a, T b) {
    const V high = a - b;
    return {high, a - (high + b)};
  }

  template <typename Fit>
  V horner() const {
    V sum = Fit::kValues[Fit::kTerms - 1];
#pragma GCC unroll 64
    for (int term = Fit::kTerms - 2; term >= 0; --term) sum = fma(sum, *this, Fit::kValues[term]);
    return sum;
  }

 private:
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    static Unaligned* at(const T* data, int i) { return (Unaligned*)data + i; }
    Values values;
  };

  Bits bits(int i) const { return Bits(r[i]); }

  // Clears the low half of the fraction bits.
  V shortened() const {
    constexpr int kCleared = (kFractionBits<V> + 1) / 2;
    return EACH(V, Values(bits(i) >> kCleared << kCleared));
  }

  /* fit
  # log2(m) / z as a function of z^2, for z = (m - 1) / (m + 1) and m within a factor sqrt(2) of 1.
  largest = (sqrt(2) - 1) / (sqrt(2) + 1)
  ratio = lambda square: 2 * atanh(sqrt(square)) / ln2 / sqrt(square)
  fit("Log2", ratio, 0, largest**2, tolerance=0.125, scale=lambda square: 1 / sqrt(square))
  */
  Parts minus_log2_of_positive(T start) const {
    const V rounded_up = *this * std::numbers::sqrt2_v<T>;
    const V power = EACH(V, Values(rounded_up.bits(i) & V(kInfinity<V>).bits(i)));
    const V field = EACH(V, Values(power.bits(i) >> kFractionBits<V> | V(kRounder<V>).bits(i)));
    const V z = (power - *this) / (power + *this);
    return {(kRounder<V> + kExponentBias<V> + start) - field, z * polynomial<Log2>(z * z)};
  }

  Values r[4];
};

#undef EACH

template <typename T>
struct Lanes<T>::Parts {
  friend V rounded(const Parts& a) { return a.high + a.low; }
  friend Parts operator+(const Parts& a, T b) { return {a.high + b, a.low}; }
  friend Parts fma(const Parts& a, T b, const V& c) { return {a.high * b, fma(a.low, b, c)}; }

  V operator*(const Parts& other) const {
    // Without FMA, the main product is exact only if both its factors have few bits.
    const V first = kFused ? high : high.shortened(), rest = kFused ? low : high - first + low;
    return fma(first, other.high, fma(rounded(*this), other.low, rest * other.high));
  }

  V high, low;
};

}  // namespace torch_ascend_ops::special::CPU_CAPABILITY

namespace torch_ascend_ops::special {
template <typename T>
constexpr bool kHasLogInstruction<CPU_CAPABILITY::Lanes<T>> = false;
}  // namespace torch_ascend_ops::special
