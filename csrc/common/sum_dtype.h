// The dtype of a sum. `natural` is the operator's default result dtype.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "common/fallback.h"

namespace torch_ascend_ops {

using Dtype = std::optional<c10::ScalarType>;

// Returns `wanted` if given, else `natural`. Throws if `wanted` is narrower than `natural`.
C10_EXPORT c10::ScalarType sum_dtype(const char* op, c10::ScalarType natural, Dtype wanted);

// The dtype to sum in for an `out=` call: that of `out` if it is wider than `natural`, or else the
// one that loses least when cast to it.
c10::ScalarType sum_dtype_for(const char* op, c10::ScalarType natural, Dtype wanted,
                              const at::Tensor& out);

// Whether a device needs float64 for the sum. It adds integers in int64, which those of 64 bits
// would overflow.
C10_EXPORT bool sums_in_float64(c10::ScalarType added, c10::ScalarType result);
C10_EXPORT FallbackReason float64_sum_limit(c10::Device device, c10::ScalarType added,
                                            Dtype result);

}  // namespace torch_ascend_ops
