// Tiles for kernels that pair the elements of a row with bits.
//
// A tile is several short rows, or a piece of a long one. In UB each row is padded to whole mask
// registers, so that its elements and its bits are both aligned.
#pragma once

#include "ascend/queues.h"

namespace torch_ascend_ops::ascend {

constexpr uint32_t kMaskBits = kRegisterBytes;

struct RowTiles {
  uint64_t rows, length;
  uint32_t height, width;  // The shape of a tile.
  uint64_t pieces;         // Tiles across a row.
  // Core i starts at tile i * core_stride, and takes up to `tiles_per_core` tiles, `step` apart.
  uint64_t core_stride, step, tiles_per_core;
  uint32_t cores;
  bool bypasses_l2;
};

// Assigns tiles of this shape to cores round-robin.
inline RowTiles assign_row_tiles(const Chip& chip, uint64_t rows, uint64_t length, uint32_t height,
                                 uint32_t width) {
  const uint64_t pieces = ceil_div(length, width), count = ceil_div(rows, height) * pieces;
  const uint32_t cores = balanced_cores(chip, count);
  return {rows, length, height, width, pieces, 1, cores, ceil_div(count, cores), cores, false};
}

// `element_bytes` is the UB per element, not counting its bit.
inline RowTiles make_row_tiles(const Chip& chip, uint64_t rows, uint64_t length,
                               uint64_t element_bytes, uint64_t max_rows = kMaxRowsPerCopy) {
  // A smaller tile is not worth the cost of starting a core or a copy.
  constexpr uint64_t kSmallestTileBytes = 16 << 10;
  // Sizes are in mask registers. Buffers of bits are rounded up to whole vector registers.
  const uint64_t fitting =
      (chip.ub_bytes / kBuffers - kRegisterBytes) / (kMaskBits * element_bytes + kMaskBits / 8);
  const uint64_t row = ceil_div(length, kMaskBits);
  const uint64_t tile =
      std::min(fitting, std::max(kSmallestTileBytes / (kMaskBits * element_bytes),
                                 ceil_div(rows * row, kTilesPerCore * chip.cores)));
  return assign_row_tiles(chip, rows, length,
                          std::clamp<uint64_t>(tile / row, 1, std::min(rows, max_rows)),
                          ceil_div(row, ceil_div(row, tile)) * kMaskBits);
}

__aicore__ inline uint16_t masks_for(uint32_t elements) {
  return (elements + kMaskBits - 1) / kMaskBits;
}

// Rounded up to whole vector registers.
__aicore__ inline uint32_t bytes_for_bits(uint32_t bits) {
  return (masks_for(bits) + 7) / 8 * kRegisterBytes;
}

// Walks through this core's tiles: for (RowCursor at(tiles); at.rows > 0; at.advance()).
class RowCursor {
 public:
  __aicore__ inline explicit RowCursor(const RowTiles& tiles)
      : tiles_(tiles),
        tiles_left_(tiles.tiles_per_core),
        row_step_(tiles.step / tiles.pieces * tiles.height),
        column_step_(tiles.step % tiles.pieces * tiles.width) {
    const uint64_t first = AscendC::GetBlockIdx() * tiles.core_stride;
    row = first / tiles.pieces * tiles.height;
    column = first % tiles.pieces * tiles.width;
    measure();
  }

  __aicore__ inline void advance() {
    --tiles_left_;
    row += row_step_;
    column += column_step_;
    if (column >= tiles_.length) {
      column -= tiles_.pieces * tiles_.width;
      row += tiles_.height;
    }
    measure();
  }

  __aicore__ inline uint16_t masks_per_row() const { return tiles_.width / kMaskBits; }

  // The rows of `array` start `pitch` elements apart.
  template <typename T>
  __aicore__ inline __ubuf__ T* fetch(InputQueue<T>& queue, GM_ADDR array, uint64_t pitch) const {
    queue.bypass_l2(tiles_.bypasses_l2);
    return queue.fetch_rows(array, row * pitch + column, part(pitch));
  }

  template <typename T>
  __aicore__ inline void send(OutputQueue<T>& queue, GM_ADDR array, uint64_t pitch) const {
    queue.send_rows(array, row * pitch + column, part(pitch));
  }

  // Fetches `bits` bits for each row of the tile, starting at row `top` of `array`. `pitch` is in
  // bytes, and 0 if one row is broadcast to all.
  __aicore__ inline __ubuf__ uint8_t* fetch_bits(InputQueue<uint8_t>& queue, GM_ADDR array,
                                                 uint64_t top, uint64_t pitch,
                                                 uint32_t bits) const {
    return queue.fetch_rows(array, top * pitch + column / 8,
                            {pitch == 0 ? 1u : rows, (bits + 7) / 8, pitch, tiles_.width / 8});
  }

  // The pitch in UB, in bytes, of the rows that fetch_bits returns.
  __aicore__ inline uint32_t bits_pitch(uint64_t pitch) const {
    return pitch == 0 ? 0 : tiles_.width / 8;
  }

  uint64_t row, column;
  uint16_t rows;
  uint32_t count;  // Elements of each row.

 private:
  __aicore__ inline void measure() {
    rows = tiles_left_ > 0 && row < tiles_.rows ? lesser(tiles_.rows - row, tiles_.height) : 0;
    count = lesser(tiles_.length - column, tiles_.width);
  }

  __aicore__ inline Rows part(uint64_t pitch) const { return {rows, count, pitch, tiles_.width}; }

  RowTiles tiles_;
  uint64_t tiles_left_, row_step_, column_step_;
};

}  // namespace torch_ascend_ops::ascend
