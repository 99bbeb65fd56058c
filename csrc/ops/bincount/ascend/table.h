// A table of sums in UB. Only integer atomics change it, so every result is deterministic.
#pragma once

#include "ascend/registers.h"
#include "ops/bincount/ascend/exact.h"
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

// For kSumExact, here and wherever it is passed on, `precision` is the largest weight's exponent.
template <Sum S, Pass P>
SIMT_CALLEE void update(__ubuf__ uint32_t* table, uint32_t pitch, uint32_t slot, Word<S> weight,
                        int32_t precision) {
  if constexpr (P == kFindScales) {
    asc_atomic_max(table + 2 * pitch + slot, scale_of(weight));
  } else if constexpr (S == kSumFloat) {
    add_wide(table + slot, pitch, to_fixed(weight, table[2 * pitch + slot], precision));
  } else if constexpr (S == kSumExact) {
    add_exact(table + slot, pitch, weight, precision);
  } else if constexpr (S == kSum64) {
    add_wide(table + slot, pitch, weight);
  } else {
    asc_atomic_add(table + slot, weight);
  }
}

// Adds id `i` of a tile, unless its slot is in another window. Counts have no `words`.
template <Sum S, Pass P>
SIMT_CALLEE void add_id(__ubuf__ uint32_t* table, uint32_t pitch, uint32_t slot, uint32_t window,
                        int32_t precision, __ubuf__ Word<S>* words, uint32_t i) {
  if (slot < window) update<S, P>(table, pitch, slot, S == kCount ? 1 : words[i], precision);
}

// To count an id, or to skip it, is so little work that it pays to read two slots at a time. For
// counts it also pays to know that the window is the first.
template <Sum S, Pass P, bool IsFirst>
__simt_vf__ __launch_bounds__(kThreads) inline void add_tile(
    __ubuf__ uint32_t* table, uint32_t pitch, uint32_t first_slot, uint32_t window,
    int32_t precision, __ubuf__ uint32_t* slots, __ubuf__ Word<S>* words, uint32_t count) {
  if constexpr (IsFirst) first_slot = 0;
  for (uint32_t i = threadIdx.x; i < count / 2; i += kThreads) {
    const uint64_t pair = ((__ubuf__ uint64_t*)slots)[i];
    const uint32_t first = static_cast<uint32_t>(pair) - first_slot;
    const uint32_t second = static_cast<uint32_t>(pair >> 32) - first_slot;
    add_id<S, P>(table, pitch, first, window, precision, words, 2 * i);
    add_id<S, P>(table, pitch, second, window, precision, words, 2 * i + 1);
  }
  if (threadIdx.x < count % 2) {
    const uint32_t last = slots[count - 1] - first_slot;
    add_id<S, P>(table, pitch, last, window, precision, words, count - 1);
  }
}

}  // namespace torch_ascend_ops::bincount
