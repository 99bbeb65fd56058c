// Reads bits without shifts, which the Ascend910B runs on its slow AI CPU.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/bitwise_and.h>
#include <ATen/ops/empty.h>

#include "composed/integers.h"
#include "composed/pieces.h"

namespace torch_ascend_ops::composed {

// 1, 2, 4, ... in float32, made from their exponent fields: CANN does not promise an exact pow.
inline at::Tensor powers_of_two(int64_t count, c10::Device device, bool is_falling = false) {
  constexpr int64_t kStep = 1 << 23, kOne = 127 * kStep;
  const int64_t first = is_falling ? kOne + (count - 1) * kStep : kOne;
  const int64_t step = is_falling ? -kStep : kStep;
  return at::arange(first, first + count * step, step, at::device(device).dtype(at::kInt))
      .view(at::kFloat);
}

// Reads rows of words that are as wide as those of `model`, on its device.
class BitReader {
 public:
  explicit BitReader(const at::Tensor& model, bool is_big = false)
      : word_bits_(8 * model.element_size()) {
    masks_ = powers_of_two(std::min<int64_t>(word_bits_, 32), model.device()).to(at::kInt);
    if (word_bits_ >= 32) masks_.select(0, 31).fill_(INT32_MIN);  // 2^31 does not fit the cast.
    if (is_big) masks_ = masks_.view({-1, 8}).flip(1).view(-1);
  }

  // An int32 for each of these bits of each row, which is 0 if the bit is clear. Narrow words may
  // have been cast to int32 already.
  at::Tensor isolate(const at::Tensor& rows, Piece bits) const {
    const int64_t count = (bits.count + word_bits_ - 1) / word_bits_;
    const at::Tensor words = rows.narrow(1, bits.first / word_bits_, count);
    const at::Tensor ints = word_bits_ == 64 ? parts_of(words, at::kInt) : widen(words, at::kInt);
    at::DimVector shape(ints.sizes());
    shape.push_back(masks_.numel());
    at::Tensor isolated = at::empty(shape, ints.options());
    at::bitwise_and_out(isolated, ints.unsqueeze(-1), masks_);
    return isolated.flatten(1).narrow(1, 0, bits.count);
  }

  // The scratch for each bit: its int32, a bool made from that, and its share of a cast word.
  static constexpr int64_t kBytesPerBit = 6;

 private:
  int64_t word_bits_;
  at::Tensor masks_;
};

}  // namespace torch_ascend_ops::composed
