// NPU tensors as the kernels take them.
#pragma once

#include <ATen/ops/empty_strided.h>

#include "acl/acl_base.h"
#include "common/formats.h"

namespace torch_ascend_ops::npu {

// ACL_DT_UNDEFINED for a dtype that no kernel takes.
aclDataType acl_dtype(c10::ScalarType dtype);

// A 2-D view of `tensor`, if its rows are contiguous, evenly spaced, and either disjoint or
// broadcast.
std::optional<at::Tensor> view_as_matrix(const at::Tensor& tensor);
// The same view, or else a contiguous copy.
at::Tensor as_matrix(const at::Tensor& tensor);

}  // namespace torch_ascend_ops::npu
