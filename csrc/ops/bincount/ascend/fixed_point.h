// Sums floats in 64-bit fixed point.
//
// A bin's scale is the exponent field of its largest weight. Weights become integers, scaled so
// that the largest has `precision` bits. Integer addition is exact in any order, so the result is
// deterministic, and does not drift as a sum by float32 atomics would.
#pragma once

#include "ascend/callees.h"
#include "kernel_operator.h"
#include "ops/bincount/ascend/tiling.h"

namespace torch_ascend_ops::bincount {

constexpr int32_t kFractionBits = 23;
constexpr int32_t kFloat16FractionBits = 10;
constexpr int32_t kFloat16Rebias = 127 - 15;  // From its exponent field to that of float32.
constexpr uint32_t kNotFinite = 255;
// A bin whose scale is kNotFinite holds no sum. Its low 32 bits count the weights of +inf, and its
// high ones those of -inf. A NaN counts as one of each.
constexpr uint64_t kOneNegativeInfinity = uint64_t{1} << 32;

SIMT_CALLEE uint32_t sign_bit(Encoding encoding) {
  return 1u << (8 * (encoding & kBytesMask) - 1);
}

SIMT_CALLEE uint32_t infinity_bits(Encoding encoding) {
  return sign_bit(encoding) - (1u << (encoding >> kFractionBitsShift));
}

// The exponent field, or 1 for a subnormal, which has the same ulp as exponent 1.
SIMT_CALLEE uint32_t scale_of(uint32_t weight) {
  const uint32_t field = weight << 1 >> (kFractionBits + 1);
  return field == 0 ? 1 : field;
}

// Shifts right, rounding to nearest with ties upwards.
SIMT_CALLEE int64_t scale_down(int64_t value, uint32_t shift) {
  return ((2 * value >> (shift < 63 ? shift : 63)) + 1) >> 1;
}

SIMT_CALLEE uint64_t to_fixed(uint32_t weight, uint32_t scale, int32_t precision) {
  const bool negative = static_cast<int32_t>(weight) < 0;
  const uint32_t magnitude = weight << 1 >> 1;
  if (scale == kNotFinite) {
    constexpr uint32_t kInfinity = kNotFinite << kFractionBits;
    if (magnitude != kInfinity) return magnitude > kInfinity ? kOneNegativeInfinity + 1 : 0;
    return negative ? kOneNegativeInfinity : 1;
  }
  const uint32_t exponent = scale_of(weight);
  int32_t significand = magnitude - ((exponent - 1) << kFractionBits);
  int32_t shift = precision - 1 - kFractionBits - (scale - exponent);
  if (shift < 0) {
    significand = scale_down(significand, -shift);
    shift = 0;
  }
  return static_cast<uint64_t>(negative ? -significand : significand) << shift;
}

// Adds the sum of a part, at the larger of the two scales.
SIMT_CALLEE void add_fixed(uint64_t& sum, uint32_t& scale, uint64_t part, uint32_t part_scale) {
  if (part_scale > scale) {
    sum = part_scale == kNotFinite ? 0 : scale_down(sum, part_scale - scale);
    scale = part_scale;
  } else if (part_scale < scale) {
    part = scale == kNotFinite ? 0 : scale_down(part, scale - part_scale);
  }
  sum = scale == kNotFinite ? sum | part : sum + part;
}

// Rounds to nearest, ties to even.
SIMT_CALLEE uint64_t shift_right_rounding(uint64_t value, int32_t shift) {
  if (shift <= 0) return value << -shift;
  if (shift > 62) return 0;
  return (value + (uint64_t{1} << (shift - 1)) - 1 + ((value >> shift) & 1)) >> shift;
}

// The bits of the float nearest to `sum`.
SIMT_CALLEE uint32_t from_fixed(uint64_t sum, uint32_t scale, Encoding encoding,
                                int32_t precision) {
  if (sum == 0) return 0;
  const int32_t fraction_bits = encoding >> kFractionBitsShift;
  const uint32_t infinity = infinity_bits(encoding);
  if (scale == kNotFinite) {
    const bool any_negative = sum >= kOneNegativeInfinity;
    const bool nan = any_negative && sum % kOneNegativeInfinity != 0;
    return infinity | (nan ? 1u << (fraction_bits - 1) : any_negative ? sign_bit(encoding) : 0);
  }
  const bool negative = static_cast<int64_t>(sum) < 0;
  const uint64_t magnitude = negative ? 0 - sum : sum;
  int32_t top_bit = 0;
  for (int32_t step = 32; step > 0; step /= 2) {
    if (magnitude >> (top_bit + step) != 0) top_bit += step;
  }
  // The biased exponent if `magnitude` were the significand, before normalising.
  const int32_t unit = static_cast<int32_t>(scale) - (precision - 1 - fraction_bits) -
                       (fraction_bits == kFloat16FractionBits ? kFloat16Rebias : 0);
  const int32_t normalised = unit + top_bit - fraction_bits;
  const int32_t exponent = normalised < 1 ? 1 : normalised;
  // A carry out of the significand lands in the exponent, as it should.
  const uint64_t bits = (static_cast<uint64_t>(exponent - 1) << fraction_bits) +
                        shift_right_rounding(magnitude, exponent - unit);
  return (bits < infinity ? static_cast<uint32_t>(bits) : infinity) |
         (negative ? sign_bit(encoding) : 0);
}

}  // namespace torch_ascend_ops::bincount
