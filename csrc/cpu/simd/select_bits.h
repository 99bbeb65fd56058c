// Keeps each element whose bit is set, and replaces the others by a value.
#pragma once

#include <ATen/cpu/vec/intrinsics.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace torch_ascend_ops::CPU_CAPABILITY {

constexpr int kSelectStep = 64;

// A branchless select, because a branch would be mispredicted.
template <typename Word>
Word choose(unsigned bit, Word kept, Word value) {
  return value ^ ((kept ^ value) & (Word{0} - bit));
}

// Masks kSelectStep elements.
template <typename Word>
[[gnu::always_inline]] inline void select_step(Word* out, const Word* input, uint64_t bits,
                                               Word value) {
#ifdef __AVX512F__
  constexpr int kLanes = 64 / sizeof(Word);
  for (int i = 0; i < kSelectStep; i += kLanes) {
    const __m512i kept = _mm512_loadu_si512(input + i);
    _mm512_storeu_si512(
        out + i,
        sizeof(Word) == 2   ? _mm512_mask_blend_epi16(bits >> i, _mm512_set1_epi16(value), kept)
        : sizeof(Word) == 4 ? _mm512_mask_blend_epi32(bits >> i, _mm512_set1_epi32(value), kept)
                            : _mm512_mask_blend_epi64(bits >> i, _mm512_set1_epi64(value), kept));
  }
#else
#ifdef __AVX2__
  constexpr int kBytes = 32;
#else
  constexpr int kBytes = 16;
#endif
  // Broadcast 16 bits, and let each lane test its own. Lanes are at most 32 bits wide, because not
  // every processor compares 64-bit lanes.
  using Lane = std::conditional_t<sizeof(Word) == 2, uint16_t, uint32_t>;
  using Tests [[gnu::vector_size(kBytes)]] = Lane;
  using Words [[gnu::vector_size(kBytes)]] = Word;
  constexpr int kLanes = kBytes / sizeof(Word);
  Tests places{};
  for (size_t lane = 0; lane < kBytes / sizeof(Lane); ++lane)
    places[lane] = 1 << lane * sizeof(Lane) / sizeof(Word);
  const auto values = Tests(Words{} + value);
#pragma GCC unroll 4
  for (int first = 0; first < kSelectStep; first += 16) {
    const Lane sixteen = bits >> first;
    const Tests copies = Tests{} + sixteen;
#pragma GCC unroll 8
    for (int i = 0; i < 16; i += kLanes) {
      Tests kept;
      std::memcpy(&kept, input + first + i, kBytes);
      kept = (copies & places << i) == 0 ? values : kept;
      std::memcpy(out + first + i, &kept, kBytes);
    }
  }
#endif
}

}  // namespace torch_ascend_ops::CPU_CAPABILITY
