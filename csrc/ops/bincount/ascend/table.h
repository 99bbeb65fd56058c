// A table of sums in UB. Only integer atomics change it, so every result is deterministic.
#pragma once

#include "ascend/registers.h"
#include "ops/bincount/ascend/reader.h"
#include "simt_api/device_atomic_functions.h"

namespace torch_ascend_ops::bincount {

// Float weights may take two passes over the ids. The first finds the scale of each bin, as
// fixed_point.h defines it.
using Pass = uint32_t;
constexpr Pass kFindScales = 0;
constexpr Pass kAdd = 1;

// Adds 64 bits with two 32-bit atomics. The thread whose add overflows the low word carries the 1.
SIMT_CALLEE void add_wide(__ubuf__ uint32_t* low, uint32_t pitch, uint64_t value) {
  const uint32_t before = asc_atomic_add(low, static_cast<uint32_t>(value));
  const uint32_t high = static_cast<uint32_t>((value + before) >> 32);
  if (high != 0) asc_atomic_add(low + pitch, high);
}

template <Sum S, Pass P>
SIMT_CALLEE void update(__ubuf__ uint32_t* table, uint32_t pitch, uint32_t slot, Word<S> weight,
                        int32_t precision) {
  if constexpr (P == kFindScales) {
    asc_atomic_max(table + 2 * pitch + slot, scale_of(weight));
  } else if constexpr (S == kSumFloat) {
    add_wide(table + slot, pitch, to_fixed(weight, table[2 * pitch + slot], precision));
  } else if constexpr (S == kSum64) {
    add_wide(table + slot, pitch, weight);
  } else {
    asc_atomic_add(table + slot, weight);
  }
}

template <Sum S, Pass P>
__simt_vf__ __launch_bounds__(kThreads) inline void add_tile(
    __ubuf__ uint32_t* table, uint32_t pitch, uint32_t first_slot, uint32_t window,
    int32_t precision, __ubuf__ uint32_t* slots, __ubuf__ Word<S>* words, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint32_t slot = slots[i] - first_slot;
    if (slot < window) update<S, P>(table, pitch, slot, S == kCount ? 1 : words[i], precision);
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void write_partial(__gm__ uint32_t* partial,
                                                                  __ubuf__ uint32_t* table,
                                                                  uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) partial[i] = table[i];
}

// Sums `parts` consecutive tables into the result.
template <Sum S>
__simt_vf__ __launch_bounds__(kThreads) inline void write_result(
    __gm__ uint8_t* out, uint32_t first_slot, uint32_t slots, __ubuf__ uint32_t* tables,
    uint32_t pitch, uint32_t parts, Encoding encoding, int32_t precision) {
  const uint32_t step = kPlanes<S> * pitch, end = parts * step;
  for (uint32_t i = threadIdx.x; i < slots; i += kThreads) {
    uint32_t scale = 0;
    uint64_t sum = 0;
    for (uint32_t at = i; at < end; at += step) {
      uint64_t part = tables[at];
      if constexpr (kPlanes<S> > 1) part |= static_cast<uint64_t>(tables[at + pitch]) << 32;
      if constexpr (S == kSumFloat) {
        add_fixed(sum, scale, part, tables[at + 2 * pitch]);
      } else {
        sum += part;
      }
    }
    if constexpr (S == kSumFloat) sum = from_fixed(sum, scale, encoding, precision);

    if (S == kCount || S == kSum64) {
      ((__gm__ uint64_t*)out)[first_slot + i] = sum;
    } else if ((encoding & kBytesMask) == 4) {
      ((__gm__ uint32_t*)out)[first_slot + i] = static_cast<uint32_t>(sum);
    } else {
      ((__gm__ uint16_t*)out)[first_slot + i] = static_cast<uint16_t>(sum);
    }
  }
}

}  // namespace torch_ascend_ops::bincount
