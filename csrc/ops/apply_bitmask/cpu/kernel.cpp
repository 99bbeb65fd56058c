#include "ops/apply_bitmask/cpu/kernel.h"

#include <algorithm>
#include <cstring>

#include "cpu/simd/caches.h"
#include "cpu/simd/select_bits.h"
#include "cpu/simd/true_bits.h"

namespace torch_ascend_ops::apply_bitmask::CPU_CAPABILITY {
namespace {

using namespace torch_ascend_ops::CPU_CAPABILITY;

constexpr int kStep = kSelectStep, kBlock = 512;

// Masks kBlock elements in place if few of them change, or else returns false. A grammar often
// allows nearly every token, and then most cache lines need not be touched.
template <typename Word>
[[gnu::always_inline]] inline bool mask_sparse(Word* out, const uint8_t* mask, Word value) {
  constexpr int kMaxBytes = 3 * sizeof(Word) + 4;  // With more, a plain pass is quicker.
  uint8_t cleared[kBlock / 8];
  for (int i = 0; i < kBlock / 8; ++i) cleared[i] = ~mask[i];
  uint64_t bytes = true_bits_of_64(cleared);
  if (bytes != 0 && __builtin_popcountll(bytes) > kMaxBytes) return false;
  for (; bytes != 0; bytes &= bytes - 1) {
    const int byte = __builtin_ctzll(bytes);
    for (unsigned bits = cleared[byte]; bits != 0; bits &= bits - 1)
      out[8 * byte + __builtin_ctz(bits)] = value;
  }
  return true;
}

// Masks whole steps only, and returns the number of elements done.
template <typename Word>
int64_t mask_contiguous(Word* out, const Word* input, const uint8_t* mask, int64_t count,
                        Word value) {
  int64_t i = 0;
  while (i + kStep <= count) {
    if (out == input && i + kBlock <= count && mask_sparse(out + i, mask + (i >> 3), value)) {
      i += kBlock;
      continue;
    }
    for (const int64_t end = std::min(i + kBlock, count); i + kStep <= end; i += kStep) {
      uint64_t bits;
      std::memcpy(&bits, mask + (i >> 3), 8);
      prefetch_ahead(input + i, kStep * sizeof(Word));
      if (out != input) prefetch_ahead(out + i, kStep * sizeof(Word));
      select_step(out + i, input + i, bits, value);
    }
  }
  return i;
}

template <typename Word>
void mask_words(const Masking masking, const Run run) {
  auto* const out = static_cast<Word*>(run.out);
  const auto* const input = static_cast<const Word*>(run.input);
  const Word value = masking.value;
  const int64_t to = masking.out_step, from = masking.input_step;
  int64_t i = 0;
  if (run.bits == nullptr) {
    for (; i < run.covered; ++i) out[i * to] = input[i * from];
  } else if (to == 1 && from == 1) {
    i = mask_contiguous(out, input, run.bits, run.covered, value);
  }
  const auto select = [&](int64_t j, unsigned bit) {
    out[j * to] = choose(bit, input[j * from], value);
  };
  for (; i + 8 <= run.covered; i += 8) {
    const unsigned byte = run.bits[i >> 3];
    for (int j = 0; j < 8; ++j) select(i + j, byte >> j & 1);
  }
  for (; i < run.covered; ++i) select(i, run.bits[i >> 3] >> (i & 7) & 1);
  for (; i < run.count; ++i) out[i * to] = value;
}

template <typename Word>
void mask_words_by_column(const Masking masking, const Run run, const RowBatch batch) {
  const Word value = masking.value;
  const int64_t to = batch.out_pitch / sizeof(Word), from = batch.input_pitch / sizeof(Word);
  for (int64_t j = 0; j < run.count; ++j) {
    Word* const out = static_cast<Word*>(run.out) + j * masking.out_step;
    const Word* const input = static_cast<const Word*>(run.input) + j * masking.input_step;
    if (j >= run.covered) {
      for (int64_t i = 0; i < batch.count; ++i) out[i * to] = value;
      continue;
    }
    const uint8_t* const bytes = run.bits + j / 8;
#pragma GCC unroll 4
    for (int64_t i = 0; i < batch.count; ++i)
      out[i * to] = choose(bytes[i * batch.bits_pitch] >> (j & 7) & 1, input[i * from], value);
  }
}

}  // namespace

void mask_columns(const Masking& masking, const Run& run, const RowBatch& batch) {
  if (masking.element_size == 2) return mask_words_by_column<uint16_t>(masking, run, batch);
  if (masking.element_size == 4) return mask_words_by_column<uint32_t>(masking, run, batch);
  mask_words_by_column<uint64_t>(masking, run, batch);
}

void mask_run(const Masking& masking, const Run& run) {
  if (masking.element_size == 2) return mask_words<uint16_t>(masking, run);
  if (masking.element_size == 4) return mask_words<uint32_t>(masking, run);
  mask_words<uint64_t>(masking, run);
}

}  // namespace torch_ascend_ops::apply_bitmask::CPU_CAPABILITY
