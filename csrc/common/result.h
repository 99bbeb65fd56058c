#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <optional>

namespace torch_ascend_ops {

// What a call returns, known from its arguments' metadata alone.
struct Result {
  const at::Tensor& model;  // Gives the device.
  c10::ScalarType dtype;
  // Of a contiguous result. Without it the result is element-wise, and laid out like `model`.
  std::optional<c10::SymDimVector> shape = std::nullopt;

  c10::SymIntArrayRef sizes() const { return shape ? *shape : model.sym_sizes(); }

  at::Tensor allocate() const {
    return shape ? at::empty_symint(*shape, model.options().dtype(dtype))
                 : at::empty_like(model, dtype);
  }
};

// For two tensors of one shape. The stride of a dimension of size 1 means nothing.
inline bool have_same_layout(const at::Tensor& a, const at::Tensor& b) {
  for (int64_t d = 0; d < a.dim(); ++d) {
    if (a.size(d) > 1 && a.stride(d) != b.stride(d)) return a.numel() == 0;
  }
  return true;
}

}  // namespace torch_ascend_ops
