// Plans the launch of a search by picking: see nearest.h.
#pragma once

#include "ascend/launch.h"
#include "ops/hamming/ascend/codes.h"
#include "ops/hamming/ascend/nearest.h"

namespace torch_ascend_ops::hamming {

// Splits the database into parts, and sets the block and tile sizes of `tiling` to match.
inline Search make_search(const Chip& chip, Tiling& tiling, const Filter& filter, const Keys& keys,
                          uint32_t k) {
  // With at least this many queries in a block, 256-bit codes cost under 2 bytes of reads per pair.
  constexpr uint64_t kSmallestBlock = 20;
  // A part with fewer word comparisons than this does not pay for the launch that merges the parts.
  constexpr uint64_t kSmallestPart = 1 << 16;

  Search search{};
  search.first_index = keys.first_index;
  search.max_distance = filter.max_distance;
  search.mask_pitch = filter.mask.pitch;
  search.has_mask = filter.mask.count > 0;
  search.index_bits = keys.index_bits;
  search.run = k;
  const uint64_t row_words = 2 * round_up(search.run, kCodesPerRegister) + kLeadingZeros;
  // Leaves one register of UB, since stores of whole registers may run past the end of the last
  // buffer.
  const Chip rest{chip.cores, chip.ub_bytes - kRegisterBytes};
  tiling.block = even_block(tiling.rows, search.run <= 64 && tiling.chunk <= 64 ? 64 : 24);
  const uint64_t mask_bytes = search.has_mask ? kBuffers : 0;
  fit_tile(tiling, rest, sizeof(uint32_t) + (search.mask_pitch > 0 ? mask_bytes : 0),
           row_words * sizeof(uint32_t), mask_bytes);

  const uint64_t blocks = ceil_div(tiling.rows, tiling.block);
  // Picking three neighbours costs about as much as comparing a word.
  const uint64_t words =
      (tiling.block + 2) * tiling.lanes * (tiling.bytes / 4 + search.run / 3 + 2);
  const uint64_t parts =
      std::max<uint64_t>(std::min(chip.cores / blocks, words / kSmallestPart), 1);
  const uint64_t even = ceil_div(tiling.rows, round_up(blocks, chip.cores / parts));
  tiling.block = std::min<uint64_t>(tiling.block, std::max(even, kSmallestBlock));

  const uint64_t lanes = std::max<uint64_t>(tiling.lanes, 1);  // An empty database is one part.
  search.part = std::min(round_up(ceil_div(lanes, parts), kCodesPerRegister),
                         (uint64_t{1} << search.index_bits) - 1);
  search.parts = ceil_div(lanes, search.part);
  search.run = std::min<uint64_t>(search.run, search.part);
  return search;
}

inline RunMaker plan_picking(const Chip& chip, const Codes& codes, const Filter& filter,
                             const Keys& keys, uint32_t k) {
  Tiling tiling = make_tiling(codes.a.shape[0], codes.b.shape[0], codes.bytes);
  const Search search = make_search(chip, tiling, filter, keys, k);
  const uint32_t cores = balanced_cores(chip, ceil_div(tiling.rows, tiling.block) * search.parts);
  const uint32_t ub_bytes = chip.simt_ub_bytes();
  uint8_t* const mask = search.has_mask ? filter.mask.data : codes.b.data;
  const auto launch = [=](uint8_t*, uint8_t* to, uint8_t* distances, uint64_t pitch,
                          aclrtStream stream) {
    ASCEND_LAUNCH(nearest_kernel, cores, ub_bytes, stream, to, distances, pitch, codes.a.data,
                  codes.b.data, mask, tiling, search);
  };
  return {search.parts, search.run, 0, launch};
}

}  // namespace torch_ascend_ops::hamming
