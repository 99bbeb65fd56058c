// Sums of floats as 64-bit integers.
//
// A bin's scale is the bit pattern of its largest magnitude. Each weight becomes an integer in
// which that magnitude has `precision` bits. Integers add exactly in any order, so the result is
// the same on every run, and it does not drift as float32 atomics would.
#pragma once

#include "kernel_operator.h"
#include "ops/bincount/tiling.h"

namespace torch_ascend_ops::bincount {

// In a bin whose scale is not finite, the two halves of the sum count the infinities of each sign.
constexpr uint64_t kOneNegativeInfinity = uint64_t{1} << 32;

__simt_callee__ inline uint32_t sign_bit(Encoding encoding) {
  return 1u << (8 * (encoding & kBytesMask) - 1);
}

__simt_callee__ inline uint32_t infinity_bits(Encoding encoding) {
  return sign_bit(encoding) - (1u << (encoding >> kFractionBitsShift));
}

// Subnormals have the spacing of exponent 1.
__simt_callee__ inline int32_t exponent_of(uint32_t magnitude, Encoding encoding) {
  const uint32_t field = magnitude >> (encoding >> kFractionBitsShift);
  return field == 0 ? 1 : field;
}

// To nearest, ties to even.
__simt_callee__ inline uint64_t shift_right_rounding(uint64_t value, int32_t shift) {
  if (shift <= 0) return value << -shift;
  if (shift > 62) return 0;
  return (value + (uint64_t{1} << (shift - 1)) - 1 + ((value >> shift) & 1)) >> shift;
}

__simt_callee__ inline uint64_t to_fixed(uint32_t weight, uint32_t scale, Encoding encoding,
                                         int32_t precision) {
  const int32_t fraction_bits = encoding >> kFractionBitsShift;
  const bool negative = (weight & sign_bit(encoding)) != 0;
  const uint32_t magnitude = weight & ~sign_bit(encoding);
  if (scale >= infinity_bits(encoding)) {
    return magnitude != infinity_bits(encoding) ? 0 : negative ? kOneNegativeInfinity : 1;
  }
  const int32_t exponent = exponent_of(magnitude, encoding);
  const uint64_t significand = magnitude - (static_cast<uint32_t>(exponent - 1) << fraction_bits);
  const uint64_t fixed = shift_right_rounding(
      significand, exponent_of(scale, encoding) - exponent - (precision - 1 - fraction_bits));
  return negative ? 0 - fixed : fixed;
}

// The bits of the float nearest to `sum`.
__simt_callee__ inline uint32_t from_fixed(uint64_t sum, uint32_t scale, Encoding encoding,
                                           int32_t precision) {
  const int32_t fraction_bits = encoding >> kFractionBitsShift;
  const uint32_t infinity = infinity_bits(encoding);
  if (scale >= infinity) {
    const bool any_negative = sum >= kOneNegativeInfinity;
    const bool nan = scale > infinity || (any_negative && sum % kOneNegativeInfinity != 0);
    return infinity | (nan ? 1u << (fraction_bits - 1) : any_negative ? sign_bit(encoding) : 0);
  }
  if (sum == 0) return 0;
  const bool negative = static_cast<int64_t>(sum) < 0;
  const uint64_t magnitude = negative ? 0 - sum : sum;
  int32_t top_bit = 0;
  for (int32_t step = 32; step > 0; step /= 2) {
    if (magnitude >> (top_bit + step) != 0) top_bit += step;
  }
  // The exponent of a float whose significand is `magnitude` as it stands.
  const int32_t unit = exponent_of(scale, encoding) - (precision - 1 - fraction_bits);
  const int32_t normalised = unit + top_bit - fraction_bits;
  const int32_t exponent = normalised < 1 ? 1 : normalised;
  // A carry out of the significand lands in the exponent, as it should.
  const uint64_t bits = (static_cast<uint64_t>(exponent - 1) << fraction_bits) +
                        shift_right_rounding(magnitude, exponent - unit);
  return (bits < infinity ? static_cast<uint32_t>(bits) : infinity) |
         (negative ? sign_bit(encoding) : 0);
}

}  // namespace torch_ascend_ops::bincount
