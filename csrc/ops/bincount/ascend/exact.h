// Sums floats exactly, if all are finite and their bits lie within kExactBits of each other.
//
// One scale then serves every bin, so no pass has to find a bin's own. It makes the largest weight
// just fit an int32. A sum is three signed words: a fraction, a whole part, and that one's carries.
// Most weights have no fraction and cause no carry, so they take one atomic.
#pragma once

#include "ops/bincount/ascend/fixed_point.h"
#include "simt_api/device_atomic_functions.h"
#include "simt_api/device_functions.h"
#include "simt_api/math_functions.h"

namespace torch_ascend_ops::bincount {

// The bits on each side of the point.
constexpr int32_t kDigitBits = 31;
constexpr int32_t kExactBits = 2 * kDigitBits;
// The exponent field of the largest weight, after scaling.
constexpr int32_t kScaledExponent = 127 + kDigitBits - 1;

// Returns the carry, which is -1, 0 or 1.
SIMT_CALLEE int32_t add_digit(__ubuf__ uint32_t* word, int32_t digit) {
  const uint32_t before = asc_atomic_add(word, static_cast<uint32_t>(digit));
  const uint32_t after = before + digit;
  if (static_cast<int32_t>((before ^ after) & (digit ^ after)) >= 0) return 0;
  return digit < 0 ? -1 : 1;
}

SIMT_CALLEE void add_whole(__ubuf__ uint32_t* sum, uint32_t pitch, int32_t whole) {
  const int32_t carry = add_digit(sum + pitch, whole);
  if (carry != 0) asc_atomic_add(sum + 2 * pitch, static_cast<uint32_t>(carry));
}

// `largest` is the exponent field of the largest weight.
SIMT_CALLEE void add_exact(__ubuf__ uint32_t* sum, uint32_t pitch, uint32_t weight,
                           int32_t largest) {
  const float factor = __uint_as_float((127 + kScaledExponent - largest) << kFractionBits);
  const float scaled = __uint_as_float(weight) * factor;
  int32_t whole = static_cast<int32_t>(scaled);
  if (fabsf(scaled) < 0x1p23f) {  // A larger float has no fraction.
    const int32_t fraction = static_cast<int32_t>((scaled - static_cast<float>(whole)) * 0x1p31f);
    if (fraction != 0) whole += 2 * add_digit(sum, fraction);
  }
  add_whole(sum, pitch, whole);
}

// A sum in a thread's registers: whole + fraction / 2^31.
struct ExactSum {
  SIMT_CALLEE void add(__ubuf__ uint32_t* sum, uint32_t pitch) {
    fraction += static_cast<int32_t>(sum[0]);
    whole += static_cast<int32_t>(sum[pitch]);
    whole += static_cast<int64_t>(static_cast<uint64_t>(sum[2 * pitch]) << 32);
  }

  SIMT_CALLEE void carry() {
    whole += fraction >> kDigitBits;
    fraction &= INT32_MAX;
  }

  SIMT_CALLEE void store(__ubuf__ uint32_t* sum, uint32_t pitch) {
    carry();
    sum[0] = static_cast<uint32_t>(fraction);
    sum[pitch] = static_cast<uint32_t>(whole);
    sum[2 * pitch] = static_cast<uint32_t>((whole - static_cast<int32_t>(whole)) >> 32);
  }

  // The bits of the nearest float. Beside a long whole part, a fraction only breaks ties.
  SIMT_CALLEE uint64_t result(Encoding encoding, int32_t largest) {
    carry();
    const bool is_short = whole < (1 << 30) && whole >= -(1 << 30);
    const uint64_t digits = is_short ? static_cast<uint64_t>(whole) << kDigitBits | fraction
                                     : whole | (fraction != 0 ? 1 : 0);
    return from_fixed(digits, largest, encoding, is_short ? kExactBits : kDigitBits);
  }

  int64_t whole = 0, fraction = 0;
};

}  // namespace torch_ascend_ops::bincount
