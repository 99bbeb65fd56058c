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

}  // namespace torch_ascend_ops
