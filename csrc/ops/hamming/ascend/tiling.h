// A core computes the distances between a block of codes, broadcast one at a time, and a tile of
// other codes, one in each lane of a register. Long codes go through UB in chunks.
#pragma once

#include "ascend/tiling.h"

namespace torch_ascend_ops::hamming {

using ascend::ceil_div;
using ascend::round_up;

constexpr uint32_t kCodesPerRegister = ascend::kRegisterBytes / sizeof(uint32_t);
// Codes shorter than this are copied a whole tile at once, since a copy moves whole cache lines.
constexpr uint32_t kShortCodeBytes = 128;

struct Tiling {
  uint64_t rows;   // The number of codes that are split into blocks.
  uint64_t lanes;  // The number of codes that are split into tiles.
  uint32_t bytes;  // Of a code.
  uint32_t chunk;  // Bytes, in whole words.
  uint32_t pitch;  // Bytes between the chunks of two codes, if they are copied one by one.
  uint32_t block;
  uint32_t tile;
};

inline Tiling make_tiling(uint64_t rows, uint64_t lanes, uint32_t bytes) {
  constexpr uint64_t kLongestChunk = 480;
  const uint32_t chunk = std::clamp<uint64_t>(round_up(bytes, 4), 4, kLongestChunk);
  // An odd number of 32-byte blocks spreads a column over all the banks of UB.
  return {rows, lanes, bytes, chunk, static_cast<uint32_t>(ceil_div(chunk, 32) | 1) * 32, 0, 0};
}

// Sets the largest tile that fits in UB, given the caller's own bytes per pair, row and lane.
inline void fit_tile(Tiling& tiling, const ascend::Chip& chip, uint64_t pair_bytes,
                     uint64_t row_bytes, uint64_t lane_bytes) {
  const uint64_t staged = tiling.bytes < kShortCodeBytes ? tiling.chunk : tiling.pitch;
  const uint64_t for_rows = tiling.block * (ascend::kBuffers * tiling.pitch + row_bytes);
  const uint64_t for_lane =
      ascend::kBuffers * staged + tiling.chunk + tiling.block * pair_bytes + lane_bytes;
  const uint64_t fitting = (chip.simt_ub_bytes() - for_rows) / for_lane;
  tiling.tile = std::min<uint64_t>(fitting, 2048) / kCodesPerRegister * kCodesPerRegister;
}

inline uint32_t even_block(uint64_t rows, uint64_t largest) {
  return ceil_div(rows, ceil_div(rows, largest));
}

}  // namespace torch_ascend_ops::hamming
