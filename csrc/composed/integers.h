// Conversions to and from the dtypes that every device computes in.
#pragma once

#include <ATen/core/Tensor.h>

#include "common/dtypes.h"

namespace torch_ascend_ops::composed {

// A view with one more dimension, which holds the parts of each element, the lowest first.
inline at::Tensor parts_of(const at::Tensor& tensor, c10::ScalarType narrower) {
  return tensor.unsqueeze(-1).view(narrower);
}

// CANN does not specify how it reads a bool whose byte is neither 0 nor 1.
inline at::Tensor plain_bools(const at::Tensor& bools) {
  return bools.view(at::kByte).ne(0);
}

// `tensor` in a dtype that is at least as wide. An integer as wide as that keeps its bits.
inline at::Tensor widen(const at::Tensor& tensor, c10::ScalarType dtype) {
  const c10::ScalarType given = tensor.scalar_type();
  if (given == at::kBool) return plain_bools(tensor).to(dtype);
  const bool keeps_bits = kIntegers.contains(given) && kIntegers.contains(dtype) &&
                          c10::elementSize(given) == c10::elementSize(dtype);
  return keeps_bits ? tensor.view(dtype) : tensor.to(dtype);
}

// The dtype in which to compute with these integers.
inline c10::ScalarType int32_or_int64(const at::Tensor& tensor) {
  return tensor.element_size() == 8 ? at::kLong : at::kInt;
}

// Like out.copy_(sums), but it never rounds twice, and integers wrap on every device.
C10_EXPORT void narrow_into(const at::Tensor& out, const at::Tensor& sums);

}  // namespace torch_ascend_ops::composed
