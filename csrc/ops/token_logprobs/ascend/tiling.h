// How the logits are laid out and cut. Where a row is cut depends on its length alone, so its bits
// do not depend on the batch or the cores.
#pragma once

#include "ascend/bit_rows.h"
#include "ops/token_logprobs/scale.h"

namespace torch_ascend_ops::token_logprobs {

// A lane adds 16 terms of a piece in a row. With more, a large term would swamp too many others.
// The pieces of a very long row have just this length, so none crosses a multiple of 2^32.
constexpr uint32_t kMaxPiece = 4096;
// Up to this length, a SIMT thread takes a whole row in the forward pass.
constexpr uint32_t kShortRow = 16;
// One register holds a number for each row of a tile.
constexpr uint32_t kMaxTileRows = ascend::kRegisterBytes / sizeof(float);

// A record is the Summary of a piece. In UB, each one that is written has a block to itself.
constexpr uint32_t kRecordSum = 0, kRecordWeighted = 1, kRecordLargest = 2, kRecordChosen = 3,
                   kRecordFloats = 4;
// What a piece without the id has for its logit. It is the largest word, and also a NaN.
constexpr uint32_t kNotChosen = UINT32_MAX;
constexpr uint32_t kBlockFloats = ascend::kBlockBytes / sizeof(float);
// One register merges this many records.
constexpr uint32_t kMergedRecords = ascend::kRegisterBytes / sizeof(float);

// The inputs of both passes: matrices of `batch_rows` rows each.
struct Inputs {
  uint64_t rows, batch_rows, length;
  uint64_t batch_pitch, pitch;            // In elements.
  uint64_t mask_batch_pitch, mask_pitch;  // In bytes.
  uint64_t covered;                       // The columns past these are forbidden.
  Scale<float> scale;
  int32_t dtype;
  uint32_t id_words;  // 1 for int32, and 2 for int64.
  bool has_mask;
};

// No tile spans two matrices, so the rows of each are counted up to a whole tile.
// `element_bytes` is the UB per element, not counting its bit.
inline ascend::RowTiles make_logit_tiles(const ascend::Chip& chip, const Inputs& inputs,
                                         uint64_t element_bytes) {
  using ascend::ceil_div, ascend::round_up;
  const uint64_t pieces = ceil_div(inputs.length, kMaxPiece);
  const uint64_t width = round_up(ceil_div(inputs.length, pieces), ascend::kMaskBits);
  const uint64_t row_bytes =
      width * element_bytes + ascend::kBuffers * (width / 8 + 2 * ascend::kBlockBytes);
  // Nothing overlaps a core's first copy or its last arithmetic, so it gets many small tiles.
  constexpr uint64_t kTilesPerCore = 16;
  const uint64_t wanted =
      std::max(kMaxPiece / width, inputs.rows * pieces / (kTilesPerCore * chip.cores));
  const uint64_t most =
      std::min({wanted, chip.ub_bytes / row_bytes, uint64_t{kMaxTileRows}, inputs.batch_rows});
  const uint64_t height = ceil_div(inputs.batch_rows, ceil_div(inputs.batch_rows, most));
  const uint64_t rows = inputs.rows / inputs.batch_rows * round_up(inputs.batch_rows, height);
  ascend::RowTiles tiles = ascend::assign_row_tiles(chip, rows, inputs.length, height, width);
  // Consecutive tiles share the factors of the backward pass.
  tiles.core_stride = tiles.tiles_per_core;
  tiles.step = 1;
  return tiles;
}

// Over a matrix of `records` records for each row.
inline ascend::RowTiles make_record_tiles(const ascend::Chip& chip, uint64_t rows,
                                          uint64_t records) {
  const uint64_t height = std::clamp<uint64_t>(ascend::ceil_div(rows, chip.cores), 8, kMaxTileRows);
  const uint64_t floats = std::min<uint64_t>(records, kMergedRecords) * kRecordFloats;
  return ascend::assign_row_tiles(chip, rows, records * kRecordFloats, height,
                                  ascend::round_up(floats, kBlockFloats));
}

}  // namespace torch_ascend_ops::token_logprobs
