#pragma once

#include "ascend/bit_counts.h"

namespace torch_ascend_ops::population_count {

namespace Reg = AscendC::Reg;
using ascend::Bytes;
using ascend::kRegisterBytes;

// The popcounts of 256 words of Width bytes, one byte each.
template <int Width>
SIMD_CALLEE void count_words(Bytes& counts, __ubuf__ uint8_t* words, Bytes& table,
                             Reg::MaskReg& all) {
  Bytes first, second;
  if constexpr (Width == 1) {
    Reg::LoadAlign(first, words);
    Reg::Gather(counts, table, first);
  } else {
    // Count each half of a word, then add neighbours.
    count_words<Width / 2>(first, words, table, all);
    count_words<Width / 2>(second, words + Width / 2 * kRegisterBytes, table, all);
    Reg::DeInterleave(first, second, first, second);
    Reg::Add(counts, first, second, all);
  }
}

template <typename Word>
struct CountBits {
  __simd_vf__ static inline void compute(__ubuf__ uint8_t* out, __ubuf__ Word* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Bytes table, counts;
    ascend::make_bit_counts(table, all);
    for (uint16_t i = 0; i < steps; ++i) {
      count_words<sizeof(Word)>(counts, (__ubuf__ uint8_t*)(input + i * kRegisterBytes), table,
                                all);
      Reg::StoreAlign(out + i * kRegisterBytes, counts, all);
    }
  }
};

// A bool is true when its byte is not 0.
struct CountBools {
  __simd_vf__ static inline void compute(__ubuf__ uint8_t* out, __ubuf__ uint8_t* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Bytes bytes;
    for (uint16_t i = 0; i < steps; ++i) {
      Reg::LoadAlign(bytes, input + i * kRegisterBytes);
      Reg::Mins(bytes, bytes, static_cast<uint8_t>(1), all);
      Reg::StoreAlign(out + i * kRegisterBytes, bytes, all);
    }
  }
};

}  // namespace torch_ascend_ops::population_count
