// The ids are [slabs, length, inner] and the result is [slabs, bins, inner]. A slot is an element
// of the result, and a window is a range of slots. A core accumulates one window in a table in UB,
// from one part of the ids. If a window has several parts, a later launch merges their tables.
#pragma once

#include "ascend/tiling.h"

namespace torch_ascend_ops::bincount {

// A dtype packed into one scalar, since SIMT functions take no structs. Branches on it are uniform
// across threads, so one kernel serves every dtype.
using Encoding = uint32_t;
constexpr Encoding kBytesMask = 0xf;
constexpr Encoding kSigned = 0x10;
constexpr Encoding kBool = 0x20;
constexpr int kFractionBitsShift = 8;  // A float's number of fraction bits is stored here.

// The accumulator type. Not an enum: CANN's own kernels never take one as a template parameter.
using Sum = uint32_t;
constexpr Sum kCount = 0;
constexpr Sum kSum32 = 1;
constexpr Sum kSum64 = 2;
constexpr Sum kSumFloat = 3;  // See fixed_point.h.
constexpr Sum kSumExact = 4;  // See exact.h. A kernel for kSumFloat uses it if the weights allow.

// UB has only 32-bit atomics, so a table has up to three planes of words.
template <Sum S>
constexpr uint32_t kPlanes = S >= kSumFloat ? 3
                             : S == kSum64  ? 2
                                            : 1;

// The histogram instruction counts this many bins at a time.
constexpr uint32_t kRegisterBins = 256;
// The merge of 16-bit counts takes this many at a time.
constexpr uint32_t kNarrowStep = 128;
constexpr uint64_t kLargestTile = 4096;

struct Problem {
  uint64_t ids;
  uint64_t slab_ids;
  uint32_t slots;
  uint32_t slab_slots;
  uint32_t bins;
  uint32_t inner;
  Encoding id_encoding;
  Encoding weight_encoding;  // 0 without weights.
  Encoding out_encoding;
  int32_t precision;       // See fixed_point.h.
  bool ids_are_slots;      // One histogram of 32-bit ids.
  bool weights_are_words;  // The weights need no widening.
};

struct Tiling {
  uint32_t window;  // Slots.
  uint32_t windows;
  uint32_t pitch;  // Words between the planes of a table.
  uint32_t parts;
  uint32_t partials;     // Tables in the workspace, at most.
  uint32_t slice;        // Slots that are merged at a time.
  uint32_t slice_words;  // Their words in all parts, at most.
  uint32_t tile;         // Ids in UB at a time.
  uint32_t cores, merging_cores;
  uint32_t range_cores;   // Those that look for the weights' range, or 0: see range.h.
  uint32_t lane_tile;     // The tile if each lane has a table, or 0: see lane_tables.h.
  bool has_narrow_parts;  // The partial tables hold 16-bit counts.
  bool bypasses_l2;
  bool in_registers;  // See histogram.h.
  bool scales_rise;   // See rising.h.
  // These are 0 unless the ids are grouped first: see groups.h.
  uint32_t groups;
  uint32_t quota;  // Ids per part.
};

// Byte offsets in the workspace, which starts with the partial tables.
struct Offsets {
  uint64_t ranges, weights, slots, directory, totals, window_parts, jobs;
};

}  // namespace torch_ascend_ops::bincount
