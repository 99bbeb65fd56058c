#include "ops/pack_bits/cpu_kernel.h"

#include <ATen/cpu/vec/intrinsics.h>

#include <cstring>

namespace torch_ascend_ops::pack_bits::CPU_CAPABILITY {
namespace {

uint8_t pack_eight(const uint8_t* bools) {
  constexpr uint64_t kLowSeven = 0x7f7f7f7f7f7f7f7f;
  uint64_t word;
  std::memcpy(&word, bools, 8);
  const uint64_t ones = ((((word & kLowSeven) + kLowSeven) | word) & ~kLowSeven) >> 7;
  return ones * 0x8040201008040201 >> 56;  // Moves byte i's bit to bit 63 - i.
}

#ifdef __AVX2__
constexpr int kStep = 32;

void pack_step(uint8_t* out, const uint8_t* bools) {
  const __m256i reverse = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bools));
  const uint32_t bits = ~_mm256_movemask_epi8(
      _mm256_cmpeq_epi8(_mm256_shuffle_epi8(bytes, reverse), _mm256_setzero_si256()));
  std::memcpy(out, &bits, sizeof(bits));
}
#elif defined(__aarch64__)
constexpr int kStep = 64;

void pack_step(uint8_t* out, const uint8_t* bools) {
  const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x0102040810204080));
  const auto bits = [&](int i) {
    const uint8x16_t bytes = vld1q_u8(bools + 16 * i);
    return vandq_u8(vtstq_u8(bytes, bytes), places);
  };
  const uint8x16_t nibbles = vpaddq_u8(vpaddq_u8(bits(0), bits(1)), vpaddq_u8(bits(2), bits(3)));
  vst1_u8(out, vget_low_u8(vpaddq_u8(nibbles, nibbles)));
}
#else
constexpr int kStep = 8;

void pack_step(uint8_t* out, const uint8_t* bools) {
  *out = pack_eight(bools);
}
#endif

}  // namespace

void pack_rows(int64_t rows, int64_t length, uint8_t* out, const void* input) {
  const auto* bools = static_cast<const uint8_t*>(input);
  const uint8_t* const end = bools + rows * length;
  for (; bools < end; bools += length) {
    int64_t i = 0;
    for (; i + kStep <= length; i += kStep, out += kStep / 8) pack_step(out, bools + i);
    for (; i + 8 <= length; i += 8) *out++ = pack_eight(bools + i);
    if (i == length) continue;
    // Read on into the next row, where there is one, and mask that off.
    uint8_t last[8] = {};
    const bool fits = end - (bools + i) >= 8;
    if (!fits) std::memcpy(last, bools + i, length - i);
    *out++ = pack_eight(fits ? bools + i : last) & 0xff00 >> (length - i);
  }
}

}  // namespace torch_ascend_ops::pack_bits::CPU_CAPABILITY
