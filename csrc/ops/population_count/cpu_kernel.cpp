#include "ops/population_count/cpu_kernel.h"

#include <ATen/cpu/vec/intrinsics.h>

#include <limits>

#include "common/dtypes.h"

namespace torch_ascend_ops::population_count::CPU_CAPABILITY {
namespace {

// Sums ever wider fields of the word. Unlike std::popcount, compilers vectorise this.
template <typename Word>
uint8_t bits_in(Word word) {
  constexpr Word kAll = std::numeric_limits<Word>::max();
  word -= (word >> 1) & (kAll / 3);
  word = (word & (kAll / 5)) + ((word >> 2) & (kAll / 5));
  word = (word + (word >> 4)) & (kAll / 17);
  word *= kAll / 255;  // Adds all bytes into the top one.
  return word >> (8 * sizeof(Word) - 8);
}

#ifdef __AVX2__
// The counts of the 32 words of Width bytes at `words`, one to a byte. at::vec has no byte shuffle.
template <int Width>
__m256i bits_in_32(const __m256i* words) {
  if constexpr (Width == 1) {
    const __m256i bits_in_nibble =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i nibble = _mm256_set1_epi8(0x0f);
    const __m256i bytes = _mm256_loadu_si256(words);
    const __m256i low = _mm256_and_si256(bytes, nibble);
    const __m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), nibble);
    return _mm256_add_epi8(_mm256_shuffle_epi8(bits_in_nibble, low),
                           _mm256_shuffle_epi8(bits_in_nibble, high));
  } else {
    // Count each half of a word, then add neighbours.
    constexpr int kHalf = Width / 2;
    const __m256i ones = _mm256_set1_epi8(1);
    const __m256i first = _mm256_maddubs_epi16(bits_in_32<kHalf>(words), ones);
    const __m256i second = _mm256_maddubs_epi16(bits_in_32<kHalf>(words + kHalf), ones);
    // Packing interleaves the 128-bit halves of its operands; the permutation undoes that.
    return _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0b11'01'10'00);
  }
}
#endif

template <typename Word>
[[gnu::flatten]] void count_words(int64_t count, uint8_t* out, const void* input) {
  const auto* words = static_cast<const Word*>(input);
  int64_t i = 0;
#ifdef __AVX2__
  for (; i + 32 <= count; i += 32) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i),
                        bits_in_32<sizeof(Word)>(reinterpret_cast<const __m256i*>(words + i)));
  }
#endif
  for (; i < count; ++i) out[i] = bits_in(words[i]);
}

}  // namespace

void count_bits(c10::ScalarType dtype, int64_t count, void* out, const void* input) {
  dispatch_width(
      dtype, [&]<typename Word>() { count_words<Word>(count, static_cast<uint8_t*>(out), input); });
}

}  // namespace torch_ascend_ops::population_count::CPU_CAPABILITY
