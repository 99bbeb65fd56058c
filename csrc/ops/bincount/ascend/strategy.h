// Chooses the tiling, on the host.
#pragma once

#include "ops/bincount/ascend/tiling.h"

namespace torch_ascend_ops::bincount {

using ascend::ceil_div;
using ascend::round_up;

constexpr uint64_t kRegisterWords = ascend::kRegisterBytes / sizeof(uint32_t);
constexpr uint64_t kSmallestTile = 1024;
// A part reads at most twice this many ids, so its counts fit 32 bits.
constexpr uint64_t kLargestPart = INT32_MAX;
// One core processes this many ids in the time of a launch. With fewer, splitting them into parts
// does not pay for the launch that merges them.
constexpr uint64_t kAtomicsPerLaunch = 8192;
constexpr uint64_t kRegisterIdsPerLaunch = 100'000;

// The UB budget: bytes for each id of a tile, and for each slot of a table.
struct Footprint {
  uint64_t id_bytes;
  uint64_t grouping_id_bytes;
  uint64_t grouping_bytes;  // Independent of the tile size.
  uint64_t slot_bytes;
  uint64_t lane_id_bytes, lane_slot_bytes;  // If each lane has a table.
  uint64_t range_bytes;                     // Set aside in every launch.
};

inline uint32_t tile_in(uint64_t ub_bytes, uint64_t id_bytes) {
  // A table for the histogram instruction is so small that its tiles are the largest.
  return std::min(kLargestTile, ub_bytes / id_bytes / kRegisterWords * kRegisterWords);
}

// The histogram instruction needs one pass over the ids per 256 bins, and takes one slab at a time.
inline bool split_for_registers(Tiling& tiling, const Problem& problem, uint64_t cores) {
  constexpr uint64_t kMaxPasses = 8;
  const uint64_t passes = ceil_div(problem.bins, kRegisterBins);
  const uint64_t slabs = problem.slots / problem.slab_slots;
  if (problem.weight_encoding != 0 || problem.inner > 1 || passes > kMaxPasses) return false;
  if (slabs > cores && problem.slab_ids < passes * kRegisterBins) return false;

  tiling.in_registers = true;
  tiling.window = problem.bins;
  const bool is_long = problem.slab_ids * passes > kRegisterIdsPerLaunch;
  tiling.parts = std::max({uint64_t{1}, ceil_div(problem.slab_ids, kLargestPart),
                           is_long ? std::min(cores / slabs, problem.slab_ids / kLargestTile) : 0});
  return true;
}

// Without grouping, each window reads all the ids of its slab.
inline bool split_for_groups(Tiling& tiling, const Problem& problem, uint64_t cores,
                             uint64_t capacity) {
  constexpr uint64_t kMaxRereads = 4;
  if (problem.slab_slots <= kMaxRereads * capacity || problem.slab_ids <= capacity ||
      problem.ids > kLargestPart) {
    return false;
  }
  tiling.window = std::min(capacity, ceil_div(problem.slots, cores));
  tiling.parts = 1;
  const uint64_t windows = ceil_div(problem.slots, tiling.window);
  tiling.groups = 1;
  while (tiling.groups <= windows && tiling.groups < ascend::kThreads) tiling.groups *= 2;
  if (windows < tiling.groups)
    tiling.quota = std::max<uint64_t>(ceil_div(problem.ids, cores), tiling.window / 2);
  return true;
}

inline void split_for_atomics(Tiling& tiling, const Problem& problem, uint64_t cores,
                              uint64_t capacity, uint64_t planes) {
  const uint64_t slabs = problem.slots / problem.slab_slots;
  const uint64_t together =
      std::clamp<uint64_t>(capacity / problem.slab_slots, 1, ceil_div(slabs, cores));
  const uint64_t window =
      together * ceil_div(problem.slab_slots, ceil_div(problem.slab_slots, capacity));
  const uint64_t windows = ceil_div(problem.slots, window);
  const uint64_t ids = together * problem.slab_ids;

  // The partial tables have at most two slots for each id.
  const uint64_t useful =
      std::min({cores / windows, 2 * problem.slab_ids / problem.slab_slots, ids / kSmallestTile});
  tiling.parts =
      std::max({uint64_t{1}, ceil_div(ids, kLargestPart), ids > kAtomicsPerLaunch ? useful : 0});
  // If cores are left over, shrink the windows to use them. They all read the same ids, but
  // skipping an id is much faster than adding it.
  constexpr uint64_t kSmallestShare = 512;
  const uint64_t work = ids * planes / tiling.parts + window / 4;
  const uint64_t sharing = std::min(cores / windows / tiling.parts, work / kSmallestShare);
  tiling.window = ceil_div(window, std::max<uint64_t>(sharing, 1));
  // A window that starts inside a slab may end in the next.
  const uint64_t most_ids = ceil_div(slabs > 1 ? 2 * ids : ids, tiling.parts);
  tiling.has_narrow_parts =
      problem.weight_encoding == 0 && tiling.parts > 1 && most_ids <= UINT16_MAX;
}

// Exact sums are faster, which pays for the launch that finds the range if a core has enough ids.
inline bool tries_exact_sums(const Problem& problem, const Tiling& tiling) {
  return problem.weight_encoding >> kFractionBitsShift != 0 && problem.slab_ids <= kLargestPart &&
         problem.ids / tiling.cores > kAtomicsPerLaunch;
}

// The lanes' tables take one slab of 32-bit or 64-bit ids, and must be worth clearing and summing.
inline uint32_t lane_tile(const Problem& problem, const Tiling& tiling, const Footprint& needs,
                          uint64_t ub_bytes) {
  constexpr uint64_t kSmallestLaneTile = 512, kIdsPerBin = 32;
  const uint64_t tables = tiling.pitch * needs.slot_bytes + problem.bins * needs.lane_slot_bytes;
  const bool suits = problem.inner == 1 && tiling.window == problem.bins && tiling.groups == 0 &&
                     (problem.id_encoding & kBytesMask) >= 4 &&
                     problem.slab_ids / tiling.parts >= kIdsPerBin * problem.bins &&
                     tables + kSmallestLaneTile * needs.lane_id_bytes <= ub_bytes;
  return suits ? tile_in(ub_bytes - tables, needs.lane_id_bytes) : 0;
}

inline void choose_slice(Tiling& tiling, const Problem& problem, const Footprint& needs,
                         const ascend::Chip& chip) {
  constexpr uint64_t kLineWords = 32, kWord = sizeof(uint32_t);
  const uint64_t most_parts = tiling.quota > 0 ? tiling.partials : tiling.parts;
  const uint64_t shared = ceil_div(tiling.quota > 0 ? tiling.window : problem.slots, chip.cores);
  if (tiling.has_narrow_parts) {
    // Slices this small are summed while the next is copied.
    constexpr uint64_t kCounts = 8192;
    tiling.slice = round_up(std::min(shared, ceil_div(kCounts, most_parts)), kNarrowStep);
    tiling.slice_words = tiling.slice * most_parts / 2;
    return;
  }
  const uint64_t fitting = chip.ub_bytes / ascend::kBuffers / needs.slot_bytes / most_parts;
  tiling.slice = std::min(round_up(shared, kLineWords), fitting / kLineWords * kLineWords);
  tiling.slice_words = tiling.slice * most_parts * needs.slot_bytes / kWord;
}

inline Tiling make_tiling(const ascend::Chip& chip, const Problem& problem,
                          const Footprint& needs) {
  const uint64_t ub_bytes = chip.simt_ub_bytes() - needs.range_bytes;
  const auto slots_beside = [&](uint64_t tile) {
    return (ub_bytes - tile * needs.id_bytes) / needs.slot_bytes / kNarrowStep * kNarrowStep;
  };
  const uint64_t capacity = slots_beside(kSmallestTile);

  Tiling tiling{};
  if (!split_for_registers(tiling, problem, chip.cores) &&
      !split_for_groups(tiling, problem, chip.cores, capacity)) {
    // Windows that share a slab skip most ids, so a small tile does not repay starting the threads.
    // Larger tiles may cost a window, which pays only in a long slab.
    const bool skips =
        problem.slab_slots > capacity && problem.slab_ids > chip.cores * kAtomicsPerLaunch;
    split_for_atomics(tiling, problem, chip.cores,
                      skips ? slots_beside(2 * kSmallestTile) : capacity,
                      needs.slot_bytes / sizeof(uint32_t));
  }
  tiling.windows = ceil_div(problem.slots, tiling.window);
  tiling.pitch = round_up(tiling.window, tiling.in_registers       ? kRegisterBins
                                         : tiling.has_narrow_parts ? kNarrowStep
                                                                   : kRegisterWords);
  tiling.tile = tiling.groups > 0
                    ? tile_in(ub_bytes - needs.grouping_bytes, needs.grouping_id_bytes)
                    : tile_in(ub_bytes - tiling.pitch * needs.slot_bytes, needs.id_bytes);
  // Floats take a single pass (see rising.h) if the table is small enough to rescale after each
  // tile.
  tiling.scales_rise = problem.weight_encoding >> kFractionBitsShift != 0 && tiling.groups == 0 &&
                       tiling.pitch <= kLargestTile;
  const uint64_t tasks = uint64_t{tiling.windows} * tiling.parts;
  tiling.cores = tiling.groups > 0 ? chip.cores : ascend::balanced_cores(chip, tasks);
  tiling.partials = tiling.quota > 0 ? problem.ids / tiling.quota : tiling.parts > 1 ? tasks : 0;

  if (tries_exact_sums(problem, tiling))
    tiling.lane_tile = lane_tile(problem, tiling, needs, ub_bytes);
  // Otherwise several windows read the same ids at about the same time.
  const bool reads_once = tiling.groups > 0 || tiling.window >= problem.slab_slots;
  const uint64_t bytes =
      (problem.id_encoding & kBytesMask) + (problem.weight_encoding & kBytesMask);
  tiling.bypasses_l2 = reads_once && chip.overflows_l2(problem.ids * bytes);
  if (tiling.partials > 0) {
    choose_slice(tiling, problem, needs, chip.with_ub(ub_bytes));
    const uint64_t slices = ceil_div(tiling.window, tiling.slice) * tiling.windows;
    // With groups, only the crowded windows are merged.
    tiling.merging_cores =
        tiling.quota > 0 ? std::min(chip.cores, slices) : ascend::balanced_cores(chip, slices);
  }
  return tiling;
}

}  // namespace torch_ascend_ops::bincount
