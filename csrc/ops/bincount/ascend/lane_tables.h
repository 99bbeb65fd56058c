// Sums floats exactly into few bins, with no atomics: each lane of a register has its own table.
//
// A weight, scaled as in exact.h, is cut into three limbs of at most 21 bits and a sign. Each limb
// has a plane of int32 sums, which take kLaneSteps adds without overflow.
#pragma once

#include "ops/bincount/ascend/exact.h"
#include "ops/bincount/ascend/histogram.h"
#include "ops/bincount/ascend/reader.h"

namespace torch_ascend_ops::bincount {

using ascend::Floats;

constexpr uint32_t kLimbs = 3;
constexpr uint32_t kLaneSteps = 1023;
constexpr uint32_t kLaneWordsPerBin = kLimbs * kLanes<uint32_t>;
// The lowest bit of the upper limbs, counted from that of the fraction.
constexpr int32_t kMiddleLimbBit = 20, kHighLimbBit = 41;

// Adding a rounder to a float rounds it to a multiple of the limb's lowest bit, and leaves the limb
// in the low bits of the sum.
SIMD_CALLEE void take_limb(Floats& rounded, Floats& rest, Floats& weights, Floats& rounder,
                           Reg::MaskReg& all) {
  Floats taken;
  Reg::Add(rounded, weights, rounder, all);
  Reg::Sub(taken, rounded, rounder, all);
  Reg::Sub(rest, weights, taken, all);
}

SIMD_CALLEE void add_limb(Words& sums, Floats& rounded, Floats& rounder, Reg::MaskReg& wanted) {
  Words limb;
  Reg::Sub(limb, (Words&)rounded, (Words&)rounder, wanted);
  Reg::Add(sums, sums, limb, wanted);
}

// Adds a register of weights, given as its rounded upper limbs and the rest.
SIMD_CALLEE void add_limbs(__ubuf__ uint32_t* tables, uint32_t plane, Words& places, Floats& high,
                           Floats& middle, Floats& rest, Floats& high_rounder,
                           Floats& middle_rounder, Floats& low_rounder, Reg::MaskReg& wanted) {
  Words low_sums, middle_sums, high_sums;
  Floats low;
  Reg::Gather(high_sums, tables + 2 * plane, places, wanted);
  Reg::Gather(middle_sums, tables + plane, places, wanted);
  Reg::Gather(low_sums, tables, places, wanted);
  Reg::Add(low, rest, low_rounder, wanted);
  add_limb(high_sums, high, high_rounder, wanted);
  add_limb(middle_sums, middle, middle_rounder, wanted);
  add_limb(low_sums, low, low_rounder, wanted);
  Reg::Scatter(tables + 2 * plane, high_sums, places, wanted);
  Reg::Scatter(tables + plane, middle_sums, places, wanted);
  Reg::Scatter(tables, low_sums, places, wanted);
}

// A step must wait for the last one's stores. So it adds the register that the last one prepared,
// and meanwhile prepares its own.
template <typename Id>
__simd_vf__ inline void add_to_lanes(__ubuf__ uint32_t* tables, uint32_t bins, __ubuf__ Id* ids,
                                     __ubuf__ float* weights, uint32_t count, uint16_t steps,
                                     uint32_t low_rounder_bits) {
  const uint32_t plane = bins * kLanes<uint32_t>;
  Reg::MaskReg all = Reg::CreateMask<uint32_t>(), wanted;
  Floats low_rounder, middle_rounder, high_rounder, next_weights, high, middle, rest;
  Words lanes, next_ids, places;
  Reg::Duplicate((Words&)low_rounder, low_rounder_bits);
  Reg::Duplicate((Words&)middle_rounder, low_rounder_bits + (kMiddleLimbBit << kFractionBits));
  Reg::Duplicate((Words&)high_rounder, low_rounder_bits + (kHighLimbBit << kFractionBits));
  Reg::Arange((Reg::RegTensor<int32_t>&)lanes, int32_t{0});
  // The first step has nothing to add.
  Reg::Compares<uint32_t, AscendC::CMPMODE::LT>(wanted, lanes, 0u, all);
  Reg::Duplicate(places, 0u);
  Reg::Duplicate(high, 0.0f);
  Reg::Duplicate(middle, 0.0f);
  Reg::Duplicate(rest, 0.0f);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint32_t>(count);
    Reg::LoadAlign(next_weights, weights + i * kLanes<uint32_t>);
    load_words(next_ids, ids + i * kLanes<uint32_t>, all);
    add_limbs(tables, plane, places, high, middle, rest, high_rounder, middle_rounder, low_rounder,
              wanted);
    take_limb(high, rest, next_weights, high_rounder, all);
    take_limb(middle, rest, rest, middle_rounder, all);
    Reg::Compares<uint32_t, AscendC::CMPMODE::LT>(wanted, next_ids, bins, present);
    Reg::ShiftLefts(places, next_ids, int16_t{6}, wanted);  // Idle lanes must point into UB too.
    Reg::Or(places, places, lanes, all);
    Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
  }
  add_limbs(tables, plane, places, high, middle, rest, high_rounder, middle_rounder, low_rounder,
            wanted);
}

SIMT_CALLEE int64_t sum_of_pair(uint64_t pair) {
  return static_cast<int32_t>(pair) + (static_cast<int64_t>(pair) >> 32);
}

// A thread for each bin. They read two lanes at a time, and start in different banks.
__simt_vf__ __launch_bounds__(kThreads) inline void sum_lanes(__ubuf__ uint32_t* table,
                                                              uint32_t pitch,
                                                              __ubuf__ uint64_t* tables,
                                                              uint32_t bins) {
  constexpr uint32_t kPairs = kLanes<uint64_t>;
  const uint32_t bin = threadIdx.x;
  int64_t low = 0, middle = 0, high = 0;
  for (uint32_t i = bin; i < bin + kPairs; ++i) {
    const uint32_t at = bin * kPairs + i % kPairs;
    low += sum_of_pair(tables[at]);
    middle += sum_of_pair(tables[at + bins * kPairs]);
    high += sum_of_pair(tables[at + 2 * bins * kPairs]);
  }
  ExactSum sum{high * (1 << (kHighLimbBit - kDigitBits)), middle * (1 << kMiddleLimbBit) + low};
  sum.add(table + bin, pitch);
  sum.store(table + bin, pitch);
}

class LaneTables {
 public:
  __aicore__ inline void init(AscendC::TPipe& pipe, __ubuf__ uint32_t* table, uint32_t pitch,
                              uint32_t bins, int32_t largest) {
    tables_ = ascend::allocate<uint32_t>(pipe, kLaneWordsPerBin * bins);
    table_ = table;
    pitch_ = pitch;
    bins_ = bins;
    // 1.5 * 2^23 times the lowest bit of the fraction.
    low_rounder_bits_ = (2 * (largest - (kExactBits - 1) + kFractionBits) + 1)
                        << (kFractionBits - 1);
  }

  __aicore__ inline void add(__ubuf__ uint8_t* ids, Encoding encoding, __ubuf__ float* weights,
                             uint32_t count) {
    const uint16_t steps = (count + kLanes<uint32_t> - 1) / kLanes<uint32_t>;
    if (steps_ + steps > kLaneSteps) flush();
    if (steps_ == 0) ascend::fill_words(tables_, kLaneWordsPerBin * bins_);
    steps_ += steps;
    if ((encoding & kBytesMask) == 4) {
      asc_vf_call<add_to_lanes<uint32_t>>(tables_, bins_, (__ubuf__ uint32_t*)ids, weights, count,
                                          steps, low_rounder_bits_);
    } else {
      asc_vf_call<add_to_lanes<uint64_t>>(tables_, bins_, (__ubuf__ uint64_t*)ids, weights, count,
                                          steps, low_rounder_bits_);
    }
  }

  // Adds what the lanes hold to the core's table.
  __aicore__ inline void flush() {
    if (steps_ == 0) return;
    asc_vf_call<sum_lanes>(dim3(bins_), table_, pitch_, (__ubuf__ uint64_t*)tables_, bins_);
    steps_ = 0;
  }

 private:
  __ubuf__ uint32_t* tables_ = nullptr;
  __ubuf__ uint32_t* table_ = nullptr;
  uint32_t pitch_ = 0, bins_ = 0, low_rounder_bits_ = 0, steps_ = 0;
};

}  // namespace torch_ascend_ops::bincount
