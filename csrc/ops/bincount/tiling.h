#pragma once

#include "ascend/tiling.h"

namespace torch_ascend_ops::bincount {

// How elements are stored, as one scalar, since SIMT functions take no structs. All threads branch
// the same way on it, so one kernel serves every dtype.
using Encoding = uint32_t;
constexpr Encoding kBytesMask = 0xf;
constexpr Encoding kSigned = 0x10;
constexpr int kFractionBitsShift = 8;  // Above it: the fraction bits of a float type.

// The ids are [slabs, length, inner] and the result is [slabs, bins, inner]. A task is one part of
// the ids of `group` consecutive slabs.
struct Tiling {
  uint64_t slabs;
  uint64_t slab_ids;
  uint64_t inner;
  uint64_t bins;
  uint64_t group;
  uint64_t parts;
  uint64_t tasks;
  uint32_t table_slots;  // The size of a task's table in UB, or 0 if it adds straight into GM.
  uint32_t cores;
};

constexpr uint32_t kSlotBytes = 8;

inline Tiling make_tiling(const ascend::Chip& chip, uint64_t slabs, uint64_t length, uint64_t inner,
                          uint64_t bins) {
  // SIMT code needs this much of UB for its data cache.
  constexpr uint64_t kSmallestCacheBytes = 32 << 10;
  // The runtime adds what the compiler takes for itself, and refuses a launch that does not fit.
  constexpr uint64_t kHeadroomBytes = 8 << 10;
  const uint64_t capacity = (chip.ub_bytes - kSmallestCacheBytes - kHeadroomBytes) / kSlotBytes;
  const uint64_t cores = cores_for(chip, slabs * length * inner);

  Tiling tiling{
      slabs, length * inner, inner, bins, slabs, cores, cores, 0, static_cast<uint32_t>(cores)};
  // A table pays only if it gets at least as many ids as it has slots to clear and flush.
  if (bins * inner <= capacity && length >= bins) {
    tiling.group = std::min(capacity / (bins * inner), ascend::ceil_div(slabs, cores));
    const uint64_t groups = ascend::ceil_div(slabs, tiling.group);
    tiling.parts = std::clamp<uint64_t>(cores / groups, 1, length / bins);
    tiling.tasks = groups * tiling.parts;
    tiling.table_slots = ascend::round_up(tiling.group * bins * inner, 32 / kSlotBytes);
    tiling.cores = std::min(cores, tiling.tasks);
  }
  return tiling;
}

}  // namespace torch_ascend_ops::bincount
