// Cuts the logits into tiles, and hands them to torch's threads.
#pragma once

#include <ATen/Parallel.h>

#include <memory>

#include "cpu/row_finder.h"
#include "ops/token_logprobs/cpu/kernel.h"
#include "ops/token_logprobs/op.h"

namespace torch_ascend_ops::token_logprobs {

// `tensor`, or a copy of it, as contiguous elements of `dtype`.
inline at::Tensor dense_as(In tensor, c10::ScalarType dtype) {
  check_has_memory(tensor);
  return (tensor.scalar_type() == dtype ? tensor : tensor.to(dtype)).contiguous();
}

class Tiles {
 public:
  // There must be at least one logit.
  Tiles(In logits, In ids, double temperature, Bitmask bitmask)
      : call{logits.scalar_type(), logits.size(-1), logits.size(-1), temperature},
        rows(ids.numel()),
        pieces(at::divup(call.length, kPiece)),
        reader_(logits, logical_order(logits)),
        ids_(dense_as(ids, at::kLong)),
        height_(std::clamp<int64_t>(kPiece / call.length, 1, kMaxTileRows)) {
    // Transposed rows share their cache lines, so they are read together.
    if (reader_.transposed_row_length() > 0)
      height_ = std::max(height_, 64 / reader_.element_size());
    if (!is_given(bitmask)) return;
    mask_ = with_contiguous_rows(*bitmask, call.length);
    masks_.emplace(mask_, logits);
    call.covered = std::min(call.length, 8 * row_bytes(mask_));
  }

  const int64_t* ids() const { return ids_.const_data_ptr<int64_t>(); }

  // Calls visit(logits, top) for each tile, whose first row is `top`.
  template <typename Visit>
  void for_each(Visit visit) const {
    constexpr int64_t kLogitsPerThread = 1 << 14, kLogitsPerRow = 16;  // A row's fixed cost.
    const int64_t width = std::min(call.length, kPiece);
    const int64_t grain = at::divup(kLogitsPerThread, height_ * (width + kLogitsPerRow));
    at::parallel_for(0, at::divup(rows, height_) * pieces, grain, [&](int64_t tile, int64_t end) {
      const std::unique_ptr<std::byte[]> scratch(
          reader_.is_contiguous() ? nullptr
                                  : new std::byte[height_ * width * reader_.element_size()]);
      const uint8_t* masks[kMaxTileRows];
      for (; tile < end; ++tile) {
        const int64_t top = tile / pieces * height_, left = tile % pieces * kPiece;
        const int64_t count = std::min(height_, rows - top);
        const int64_t columns = std::min(width, call.length - left);
        const int64_t begin = top * call.length + left;
        const Tile part =
            pieces == 1 ? Tile{begin, count * columns} : Tile{begin, columns, count, call.length};
        for (int64_t i = 0; masks_ && call.covered > 0 && i < count; ++i)
          masks[i] = (*masks_)[top + i];
        visit(Logits{reader_.read(part, scratch.get()), count, left, columns, ids() + top,
                     masks_ ? masks : nullptr},
              top);
      }
    });
  }

  Call call;
  const int64_t rows, pieces;

 private:
  BlockReader reader_;
  at::Tensor ids_, mask_;
  std::optional<RowFinder> masks_;
  int64_t height_;
};

}  // namespace torch_ascend_ops::token_logprobs
