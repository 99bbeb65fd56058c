// How work is divided among the cores. The host computes it; kernels read the structs.
#pragma once

#include <algorithm>
#include <cstdint>

namespace torch_ascend_ops::ascend {

constexpr uint32_t kRegisterBytes = 256;
// Each queue has two buffers, so that one is copied while the other is worked on.
constexpr uint8_t kBuffers = 2;
// The fewest SIMT threads that keep a core busy. Each has 64 registers, and more would have 32.
constexpr uint32_t kThreads = 512;
// With this many, each has 127. Long formulas would spill with 64, and the vendor warns that a
// spill can give wrong results. That outweighs a busy core.
constexpr uint32_t kSimtFormulaThreads = 256;
// Long formulas work on this many registers of floats at once. Every tile is a multiple of that.
constexpr uint32_t kInterleaved = 4;
// SIMT code takes at least this much of UB as its data cache.
constexpr uint64_t kSmallestCacheBytes = 32 << 10;
// A tile of fewer elements is not worth the cost of starting a core or a copy.
constexpr uint64_t kSmallestTile = 4096;
// Copies overlap arithmetic only if a core has several tiles.
constexpr uint64_t kTilesPerCore = 4;

struct Chip {
  uint64_t simt_ub_bytes() const { return ub_bytes - kSmallestCacheBytes; }
  Chip with_ub(uint64_t bytes) const { return {cores, bytes, l2_bytes}; }
  // Inputs that are read once should bypass L2 if they cannot all stay there. They would only evict
  // what is written.
  bool overflows_l2(uint64_t input_bytes) const { return input_bytes > l2_bytes; }

  uint64_t cores;
  uint64_t ub_bytes;
  uint64_t l2_bytes = UINT64_MAX;
};

struct Tiles {
  uint64_t count;     // Total elements.
  uint64_t per_core;  // The last core may get fewer.
  uint32_t tile;      // Elements in UB at a time: whole registers of any dtype.
  uint32_t cores;
  bool bypasses_l2;
};

constexpr uint64_t ceil_div(uint64_t a, uint64_t b) {
  return (a + b - 1) / b;
}

constexpr uint64_t round_up(uint64_t a, uint64_t multiple) {
  return ceil_div(a, multiple) * multiple;
}

// The fewest cores that finish `tasks` in as few rounds as all would. Each gets more bandwidth.
inline uint32_t balanced_cores(const Chip& chip, uint64_t tasks) {
  return ceil_div(tasks, ceil_div(tasks, chip.cores));
}

inline Tiles make_tiles(const Chip& chip, uint64_t count, uint64_t ub_bytes_per_element,
                        uint64_t smallest = kSmallestTile) {
  const uint64_t per_core =
      std::max(smallest, round_up(ceil_div(count, chip.cores), 2 * kRegisterBytes));
  const uint64_t wanted = std::max(smallest, round_up(per_core / kTilesPerCore, kRegisterBytes));
  const uint64_t fitting = chip.ub_bytes / ub_bytes_per_element / kRegisterBytes * kRegisterBytes;
  return {count, per_core, static_cast<uint32_t>(std::min(wanted, fitting)),
          static_cast<uint32_t>(ceil_div(count, per_core)), false};
}

}  // namespace torch_ascend_ops::ascend
