// The rules of pack_bits that hold on every device.
#pragma once

#include "common/operator.h"

namespace torch_ascend_ops::pack_bits {

struct PackBits : Operator<PackBits, const at::Tensor&> {
  static constexpr char kName[] = "pack_bits";
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input) {
    check_tensor(kName, {input, "input"}, kBool);
    c10::SymDimVector shape(input.sym_sizes());
    if (shape.empty()) shape.push_back(1);
    shape.back() = (shape.back() + 7) / 8;
    return {input, at::kByte, std::move(shape)};
  }
};

// An input with elements, as [rows, length].
inline std::array<int64_t, 2> as_rows(const at::Tensor& input) {
  const int64_t length = input.dim() == 0 ? 1 : input.size(-1);
  if (length % 8 == 0) return {1, input.numel()};  // No byte straddles two rows.
  return {input.numel() / length, length};
}

}  // namespace torch_ascend_ops::pack_bits
