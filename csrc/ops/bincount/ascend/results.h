// Takes tables out of UB: as partial tables in the workspace, or summed into the result.
#pragma once

#include "ops/bincount/ascend/histogram.h"
#include "ops/bincount/ascend/table.h"

namespace torch_ascend_ops::bincount {

// Halves a table of counts in place, by keeping 16 bits of each.
__simd_vf__ inline void narrow_counts(__ubuf__ uint32_t* table, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words counts;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::LoadAlign(counts, table + i * kLanes<uint32_t>);
    Reg::StoreAlign<uint16_t, Reg::StoreDist::DIST_PACK_B32>(
        (__ubuf__ uint16_t*)table + i * kLanes<uint32_t>, (Shorts&)counts, all);
  }
}

// Sums `parts` consecutive tables of 16-bit counts.
__simd_vf__ inline void add_narrow_counts(__ubuf__ uint32_t* sums, __ubuf__ uint16_t* tables,
                                          uint32_t pitch, uint16_t steps, uint16_t parts) {
  constexpr auto kUnpack = Reg::LoadDist::DIST_UNPACK_B16;
  static_assert(kNarrowStep == 2 * kLanes<uint32_t>);
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words first, second, counts;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::Duplicate(first, 0u);
    Reg::Duplicate(second, 0u);
    for (uint16_t part = 0; part < parts; ++part) {
      __ubuf__ uint16_t* const from = tables + part * pitch + i * kNarrowStep;
      Reg::LoadAlign<uint16_t, kUnpack>((Shorts&)counts, from);
      Reg::Add(first, first, counts, all);
      Reg::LoadAlign<uint16_t, kUnpack>((Shorts&)counts, from + kLanes<uint32_t>);
      Reg::Add(second, second, counts, all);
    }
    Reg::StoreAlign(sums + i * kNarrowStep, first, all);
    Reg::StoreAlign(sums + i * kNarrowStep + kLanes<uint32_t>, second, all);
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void write_partial(__gm__ uint64_t* partial,
                                                                  __ubuf__ uint64_t* table,
                                                                  uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) partial[i] = table[i];
}

// A slot's sum in a thread's registers.
template <Sum S>
struct SlotSum {
  SIMT_CALLEE void add(__ubuf__ uint32_t* slot, uint32_t pitch) {
    uint64_t part = slot[0];
    if constexpr (kPlanes<S> > 1) part |= static_cast<uint64_t>(slot[pitch]) << 32;
    if constexpr (S == kSumFloat) {
      add_fixed(sum, scale, part, slot[2 * pitch]);
    } else {
      sum += part;
    }
  }

  SIMT_CALLEE void store(__ubuf__ uint32_t* slot, uint32_t pitch) {
    slot[0] = static_cast<uint32_t>(sum);
    if constexpr (kPlanes<S> > 1) slot[pitch] = static_cast<uint32_t>(sum >> 32);
    if constexpr (S == kSumFloat) slot[2 * pitch] = scale;
  }

  SIMT_CALLEE uint64_t result(Encoding encoding, int32_t precision) {
    return S == kSumFloat ? from_fixed(sum, scale, encoding, precision) : sum;
  }

  uint64_t sum = 0;
  uint32_t scale = 0;
};

template <Sum S>
using SumOf = typename AscendC::Std::conditional<S == kSumExact, ExactSum, SlotSum<S>>::type;

// Adds every kept-th of `parts` consecutive tables to one of the first `kept`. There is a thread
// for each slot of those.
template <Sum S>
__simt_vf__ __launch_bounds__(kThreads) inline void fold_tables(__ubuf__ uint32_t* tables,
                                                                uint32_t pitch, uint32_t parts,
                                                                uint32_t kept) {
  const uint32_t words = kPlanes<S> * pitch;
  const uint32_t first = threadIdx.x / pitch * words + threadIdx.x % pitch;
  SumOf<S> sum;
  for (uint32_t at = first; at < parts * words; at += kept * words) sum.add(tables + at, pitch);
  sum.store(tables + first, pitch);
}

// Sums `parts` consecutive tables into the result.
template <Sum S>
__simt_vf__ __launch_bounds__(kThreads) inline void write_result(
    __gm__ uint8_t* out, uint32_t first_slot, uint32_t slots, __ubuf__ uint32_t* tables,
    uint32_t pitch, uint32_t parts, Encoding encoding, int32_t precision) {
  const uint32_t words = kPlanes<S> * pitch;
  for (uint32_t i = threadIdx.x; i < slots; i += kThreads) {
    SumOf<S> sum;
    for (uint32_t at = i; at < parts * words; at += words) sum.add(tables + at, pitch);
    const uint64_t bits = sum.result(encoding, precision);
    if (S == kCount || S == kSum64) {
      ((__gm__ uint64_t*)out)[first_slot + i] = bits;
    } else if ((encoding & kBytesMask) == 4) {
      ((__gm__ uint32_t*)out)[first_slot + i] = static_cast<uint32_t>(bits);
    } else {
      ((__gm__ uint16_t*)out)[first_slot + i] = static_cast<uint16_t>(bits);
    }
  }
}

}  // namespace torch_ascend_ops::bincount
