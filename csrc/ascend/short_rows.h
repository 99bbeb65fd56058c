// Tiles for short rows that end in padding bits. A copy per row would waste most of each cache
// line, so a tile is copied and processed as one row, and SIMT threads add or remove the padding.
#pragma once

#include "ascend/bit_rows.h"
#include "simt_api/common_functions.h"

namespace torch_ascend_ops::ascend {

struct ShortRows {
  uint64_t rows;
  uint32_t length;  // Elements of a row.
  uint32_t pitch;   // Bytes from one row of bits to the next.
  uint32_t height;  // Rows of a tile.
  uint32_t cores;
  bool bypasses_l2;
};

inline bool are_short(uint64_t rows, uint64_t length, uint64_t pitch) {
  return rows > 1 && length < 512 && pitch <= 128;
}

// `element_bytes` is as for make_row_tiles.
inline ShortRows make_short_row_tiles(const Chip& chip, uint64_t rows, uint32_t length,
                                      uint32_t pitch, uint64_t element_bytes) {
  constexpr uint64_t kRoundingBytes = 8 << 10;
  const uint64_t row_bytes = kBuffers * (length * element_bytes + pitch) + ceil_div(length, 8);
  const uint64_t fitting = (chip.simt_ub_bytes() - kRoundingBytes) / row_bytes;
  // A thread joins 32 elements, so a tile of bools has work for all only at this size.
  const uint64_t smallest = std::max(kSmallestTile, 32 * kThreads / element_bytes);
  const uint64_t wanted =
      std::max(ceil_div(smallest, length), ceil_div(rows, kTilesPerCore * chip.cores));
  const uint32_t height = std::min(fitting, wanted);
  return {rows, length, pitch, height, balanced_cores(chip, ceil_div(rows, height)), false};
}

// Walks through this core's tiles: for (ShortCursor at(tiles); at.rows > 0; at.advance()).
class ShortCursor {
 public:
  __aicore__ inline explicit ShortCursor(const ShortRows& tiles) : tiles_(tiles) {
    move_to(AscendC::GetBlockIdx() * tiles.height);
  }

  __aicore__ inline void advance() { move_to(row + tiles_.cores * tiles_.height); }

  uint64_t row, begin;   // The tile's first row and first element.
  uint32_t rows, count;  // Its numbers of rows and elements.

 private:
  __aicore__ inline void move_to(uint64_t first) {
    row = first;
    rows = row < tiles_.rows ? lesser(tiles_.rows - row, tiles_.height) : 0;
    begin = row * tiles_.length;
    count = rows * tiles_.length;
  }

  ShortRows tiles_;
};

// The size of a tile's buffer in elements, rounded up to whole mask registers.
__aicore__ inline uint32_t padded_tile(const ShortRows& tiles) {
  return masks_for(tiles.height * tiles.length) * kMaskBits;
}

// Concatenates the first `length` bits of each row. Bits past a row's `bytes` bytes read as 0.
__simt_vf__ __launch_bounds__(kThreads) inline void join_rows(__ubuf__ uint32_t* out,
                                                              __ubuf__ uint8_t* bits, uint32_t rows,
                                                              uint32_t length, uint32_t pitch,
                                                              uint32_t bytes) {
  for (uint32_t i = threadIdx.x; 32 * i < rows * length; i += kThreads) {
    uint32_t row = 32 * i / length, column = 32 * i - row * length, word = 0;
    for (uint32_t filled = 0; filled < 32 && row < rows;) {
      const uint32_t skipped = column % 8, left = length - column;
      const uint32_t count = left < 8 - skipped ? left : 8 - skipped;
      const uint32_t byte = column / 8 < bytes ? bits[row * pitch + column / 8] : 0;
      word |= (byte >> skipped & ((1u << count) - 1)) << filled;
      filled += count;
      row += count == left;
      column = count == left ? 0 : column + count;
    }
    out[i] = word;
  }
}

// Loads a tile's bits and removes the padding between rows. Call fetch, and then join.
class JoinedBits {
 public:
  // A row has `bytes` bytes.
  __aicore__ inline JoinedBits(AscendC::TPipe& pipe, const ShortRows& tiles, uint64_t bytes)
      : tiles_(tiles), bytes_(lesser(bytes, (tiles.length + 7) / 8)) {
    queue_.init(pipe, bytes_for_bits(8 * span(tiles.height)));
    joined_ = allocate<uint32_t>(pipe, padded_tile(tiles) / 32);
  }

  // The bytes that `rows` rows span in GM.
  __aicore__ inline uint32_t span(uint32_t rows) const {
    return (rows - 1) * tiles_.pitch + bytes_;
  }

  __aicore__ inline __ubuf__ uint8_t* fetch(GM_ADDR array, const ShortCursor& at) {
    return fetched_ = queue_.fetch(array, at.row * tiles_.pitch, span(at.rows));
  }

  __aicore__ inline __ubuf__ uint8_t* join(const ShortCursor& at) {
    asc_vf_call<join_rows>(dim3(kThreads), joined_, fetched_, at.rows, tiles_.length, tiles_.pitch,
                           bytes_);
    queue_.release();
    return (__ubuf__ uint8_t*)joined_;
  }

 private:
  ShortRows tiles_;
  uint32_t bytes_;
  InputQueue<uint8_t> queue_;
  __ubuf__ uint8_t* fetched_;
  __ubuf__ uint32_t* joined_;
};

}  // namespace torch_ascend_ops::ascend
