// at::vec lacks unsigned comparisons, so most of these are plain loops that the compiler
// vectorises.
#include "ops/bincount/cpu/kernel.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "cpu/scalars.h"
#include "cpu/simd/vectors.h"
#include "ops/bincount/sum_types.h"

namespace torch_ascend_ops::bincount::CPU_CAPABILITY {
namespace {

using namespace torch_ascend_ops::CPU_CAPABILITY;

constexpr auto kNarrowIntegers = kBool + Dtypes<int8_t, int16_t, uint8_t, uint16_t>();
constexpr int kWideStep = Vectors<int64_t>::size();

// The largest id, if all are in [0, 2^31). `count` is a multiple of kWideStep. AVX2 has no 64-bit
// max, so this takes the max of the 32-bit halves.
std::optional<uint64_t> largest_if_small(int64_t count, const int64_t* ids) {
  Vectors<int32_t> largest_half(0);
  at::vec::Vectorized<int32_t> set_bits(0);
  for (int64_t i = 0; i < count; i += kWideStep) {
    const auto halves = Vectors<int32_t>::loadu(ids + i);
    largest_half = maximum(largest_half, halves);
    for (int k = 0; k < kRegisters; ++k) set_bits = set_bits | halves[k];
  }
  uint64_t words[kWideStep / kRegisters];
  set_bits.store(words);
  if (std::ranges::max(words) > INT32_MAX) return std::nullopt;
  int32_t halves[2 * kWideStep];
  largest_half.store(halves);
  return std::ranges::max(halves);
}

}  // namespace

uint64_t max_as_unsigned(c10::ScalarType dtype, int64_t count, const void* ids) {
  uint64_t result = 0;
  dispatch_width(dtype, [&]<typename Word>() {
    Word largest = 0;
    int64_t i = 0;
    if constexpr (sizeof(Word) == 8) {
      const int64_t whole = count - count % kWideStep;
      if (const auto found = largest_if_small(whole, static_cast<const int64_t*>(ids))) {
        largest = *found;
        i = whole;
      }
    }
    for (; i < count; ++i) largest = std::max(largest, stored<Word>(ids, i));
    result = largest;
  });
  return dtype == c10::kBool ? result != 0 : result;
}

void to_slots(c10::ScalarType dtype, int64_t count, uint32_t* slots, const void* ids,
              uint32_t bins) {
  kNarrowIntegers.dispatch(dtype, [=]<typename Id>() {
    // A negative id wraps to at least 2^31, which is past every bin.
    for (int64_t i = 0; i < count; ++i) slots[i] = std::min<uint32_t>(stored<Id>(ids, i), bins);
  });
}

bool to_offsets(c10::ScalarType dtype, int64_t count, uint32_t* offsets, const void* ids,
                const OffsetMap& mapping) {
  uint32_t set_bits = 0;
  kIdDtypes.dispatch(dtype, [&]<typename Id>() {
    const auto [origins, first_bin, bins, pitch] = mapping;
    uint32_t* __restrict const to = offsets;
    uint32_t all = 0;
    for (int64_t i = 0; i < count; ++i) {
      const Id id = stored<Id>(ids, i);
      const uint32_t bin = static_cast<uint32_t>(id) - first_bin;
      const uint32_t high = sizeof(Id) == 8 ? static_cast<uint64_t>(id) >> 32 : 0;
      all |= to[i] = (origins[i] + bin * pitch) | -uint32_t{(bin >= bins) || (high != 0)};
    }
    set_bits = all;
  });
  return set_bits != kOutside;  // Valid offsets have at most 31 bits.
}

template <typename Addend>
void add_doubles(int64_t count, double* __restrict sums, const Addend* addends) {
  for (int64_t i = 0; i < count; ++i) sums[i] += addends[i];
}
template void add_doubles(int64_t, double*, const float*);
template void add_doubles(int64_t, double*, const double*);

int64_t drop_outside(int64_t count, uint32_t* offsets, void* kept, const void* addends) {
  auto* const to = static_cast<std::byte*>(kept);
  const auto* const from = static_cast<const std::byte*>(addends);
  int64_t size = 0, i = 0;
#ifdef __AVX512F__
  for (; i + 8 <= count; i += 8) {
    const __m256i eight = _mm256_loadu_epi32(offsets + i);
    const __mmask8 inside = _mm256_cmpneq_epi32_mask(eight, _mm256_set1_epi32(kOutside));
    _mm256_storeu_epi32(offsets + size, _mm256_maskz_compress_epi32(inside, eight));
    // Merge masking, not zeroing: unweighted counts reuse one array of ones, which must stay
    // intact.
    const __m512i words = _mm512_loadu_si512(from + 8 * i);
    _mm512_storeu_si512(to + 8 * size, _mm512_mask_compress_epi64(words, inside, words));
    size += __builtin_popcount(inside);
  }
#endif
  for (; i < count; ++i) {
    const uint32_t offset = offsets[size] = offsets[i];
    std::memmove(to + 8 * size, from + 8 * i, 8);
    size += offset != kOutside;
  }
  return size;
}

}  // namespace torch_ascend_ops::bincount::CPU_CAPABILITY
