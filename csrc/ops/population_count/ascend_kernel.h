// One register holds the counts of all 256 byte values, so a single Gather counts 256 bytes.
#pragma once

#include "ascend/registers.h"

namespace torch_ascend_ops::population_count {

namespace Reg = AscendC::Reg;
using ascend::Bytes;
using ascend::kRegisterBytes;

// Adds each field of `bits` bits in `bytes` to its neighbour.
__simd_callee__ inline void add_fields(Bytes& bytes, int16_t bits, uint8_t low_fields,
                                       Reg::MaskReg& all) {
  Bytes mask, high;
  Reg::Duplicate(mask, low_fields);
  Reg::ShiftRights(high, bytes, bits, all);
  Reg::And(high, high, mask, all);
  Reg::And(bytes, bytes, mask, all);
  Reg::Add(bytes, bytes, high, all);
}

__simd_callee__ inline void make_table(Bytes& table, Reg::MaskReg& all) {
  // Arange takes only signed types, and wraps from 127 to -128.
  Reg::Arange((Reg::RegTensor<int8_t>&)table, static_cast<int8_t>(0));
  add_fields(table, 1, 0x55, all);
  add_fields(table, 2, 0x33, all);
  add_fields(table, 4, 0x0f, all);
}

// The counts of the 256 words of Width bytes at `words`.
template <int Width>
__simd_callee__ inline void count_words(Bytes& counts, __ubuf__ uint8_t* words, Bytes& table,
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
struct CountBits : ascend::ToBytes<Word> {
  __simd_vf__ static inline void compute(__ubuf__ uint8_t* out, __ubuf__ Word* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Bytes table, counts;
    make_table(table, all);
    for (uint16_t i = 0; i < steps; ++i) {
      count_words<sizeof(Word)>(counts, (__ubuf__ uint8_t*)(input + i * kRegisterBytes), table,
                                all);
      Reg::StoreAlign(out + i * kRegisterBytes, counts, all);
    }
  }
};

}  // namespace torch_ascend_ops::population_count
