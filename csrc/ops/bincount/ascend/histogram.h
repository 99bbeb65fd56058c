// Counts few bins with the histogram instruction. It takes bytes, and skewed ids do not slow it.
#pragma once

#include "ascend/registers.h"
#include "ops/bincount/ascend/tiling.h"

namespace torch_ascend_ops::bincount {

namespace Reg = ascend::Reg;
using ascend::Bytes;
using ascend::kLanes;
using ascend::Words;
using Shorts = Reg::RegTensor<uint16_t>;

// The loaders below narrow ids by halves. An id that is negative or too large saturates.

template <typename Id>
SIMD_CALLEE void load_words(Words& to, __ubuf__ Id* ids, Reg::MaskReg& all) {
  if constexpr (sizeof(Id) == 4) {
    Reg::LoadAlign(to, ids);
  } else {
    Words first, second, low, high;
    Reg::MaskReg fits;
    Reg::LoadAlign(first, (__ubuf__ uint32_t*)ids);
    Reg::LoadAlign(second, (__ubuf__ uint32_t*)ids + kLanes<uint32_t>);
    Reg::DeInterleave(low, high, first, second);
    Reg::Compares<uint32_t, AscendC::CMPMODE::EQ>(fits, high, 0u, all);
    Reg::Duplicate(first, UINT32_MAX);
    Reg::Select(to, low, first, fits);
  }
  Reg::Mins(to, to, uint32_t{UINT16_MAX}, all);
}

template <typename Id>
SIMD_CALLEE void load_shorts(Shorts& to, __ubuf__ Id* ids, Reg::MaskReg& all) {
  if constexpr (sizeof(Id) == 2) {
    Reg::LoadAlign(to, ids);
  } else {
    Words first, second;
    Shorts zeros;
    load_words(first, ids, all);
    load_words(second, ids + kLanes<uint32_t>, all);
    Reg::DeInterleave(to, zeros, (Shorts&)first, (Shorts&)second);
  }
}

template <typename Id>
SIMD_CALLEE void load_bytes(Bytes& low, Bytes& high, __ubuf__ Id* ids, uint8_t sign,
                            uint8_t largest, Reg::MaskReg& all) {
  if constexpr (sizeof(Id) == 1) {
    Reg::LoadAlign(low, ids);
    Reg::Duplicate(high, sign);
    Reg::And(high, high, low, all);
    Reg::Mins(low, low, largest, all);
  } else {
    Shorts first, second;
    load_shorts(first, ids, all);
    load_shorts(second, ids + kLanes<uint16_t>, all);
    Reg::DeInterleave(low, high, (Bytes&)first, (Bytes&)second);
  }
}

template <Reg::HighLowPart Part>
SIMD_CALLEE void add_counts(__ubuf__ uint32_t* table, Shorts& counts, Reg::MaskReg& all) {
  Words sums, wide;
  Reg::UnPack<uint32_t, uint16_t, Part>(wide, counts);
  Reg::LoadAlign(sums, table);
  Reg::Add(sums, sums, wide, all);
  Reg::StoreAlign(table, sums, all);
}

// Adds the ids whose second byte is `pass` to 256 counts. A tile is too short to overflow 16 bits.
template <typename Id>
__simd_vf__ inline void count_bytes(__ubuf__ uint32_t* table, __ubuf__ Id* ids, uint32_t count,
                                    uint16_t steps, uint8_t pass, uint8_t sign, uint8_t largest) {
  using Reg::HighLowPart;
  using Reg::HistogramsBinType;
  constexpr auto kFrequency = Reg::HistogramsType::FREQUENCY;
  Reg::MaskReg all = Reg::CreateMask<uint8_t>();
  Shorts lower, upper;
  Reg::Duplicate(lower, uint16_t{0});
  Reg::Duplicate(upper, uint16_t{0});
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint8_t>(count), wanted;
    Bytes low, high;
    load_bytes(low, high, ids + i * kLanes<uint8_t>, sign, largest, all);
    Reg::Compares<uint8_t, AscendC::CMPMODE::EQ>(wanted, high, pass, present);
    Reg::Histograms<uint8_t, uint16_t, HistogramsBinType::BIN0, kFrequency>(lower, low, wanted);
    Reg::Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, kFrequency>(upper, low, wanted);
  }
  add_counts<HighLowPart::LOWEST>(table, lower, all);
  add_counts<HighLowPart::HIGHEST>(table + kLanes<uint32_t>, lower, all);
  add_counts<HighLowPart::LOWEST>(table + 2 * kLanes<uint32_t>, upper, all);
  add_counts<HighLowPart::HIGHEST>(table + 3 * kLanes<uint32_t>, upper, all);
}

template <typename Id>
__aicore__ inline void count_tile(__ubuf__ uint32_t* table, uint32_t bins, __ubuf__ uint8_t* ids,
                                  Encoding encoding, uint32_t count) {
  const uint16_t steps = (count + kLanes<uint8_t> - 1) / kLanes<uint8_t>;
  const uint8_t sign = (encoding & kSigned) != 0 ? 0x80 : 0;
  const uint8_t largest = (encoding & kBool) != 0 ? 1 : UINT8_MAX;
  for (uint8_t pass = 0; pass * kRegisterBins < bins; ++pass) {
    asc_vf_call<count_bytes<Id>>(table + pass * kRegisterBins, (__ubuf__ Id*)ids, count, steps,
                                 pass, sign, largest);
  }
}

__aicore__ inline void count_in_registers(__ubuf__ uint32_t* table, uint32_t bins,
                                          __ubuf__ uint8_t* ids, Encoding encoding,
                                          uint32_t count) {
  const uint32_t bytes = encoding & kBytesMask;
  if (bytes == 1) count_tile<uint8_t>(table, bins, ids, encoding, count);
  if (bytes == 2) count_tile<uint16_t>(table, bins, ids, encoding, count);
  if (bytes == 4) count_tile<uint32_t>(table, bins, ids, encoding, count);
  if (bytes == 8) count_tile<uint64_t>(table, bins, ids, encoding, count);
}

}  // namespace torch_ascend_ops::bincount
