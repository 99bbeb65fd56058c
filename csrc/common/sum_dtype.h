// The dtype of a sum. `natural` is the one that an operator gives unless it is asked for another.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

namespace torch_ascend_ops {

using Dtype = std::optional<c10::ScalarType>;

// `wanted` if it is given. Throws if that is narrower than `natural`.
C10_EXPORT c10::ScalarType sum_dtype(const char* op, c10::ScalarType natural, Dtype wanted);

// What to ask for when the sum goes into `out`: its dtype if that is wider, or else one from which
// a cast loses the least.
c10::ScalarType sum_dtype_for(const char* op, c10::ScalarType natural, Dtype wanted,
                              const at::Tensor& out);

}  // namespace torch_ascend_ops
