// Brings tensors into plain layouts, without leaving their device.
#pragma once

#include "common/result.h"

namespace torch_ascend_ops {

C10_EXPORT bool is_npu(c10::Device device);

// As opposed to one of the NPU's private formats, such as FRACTAL_NZ.
C10_EXPORT bool has_base_format(const at::Tensor& tensor);
C10_EXPORT at::Tensor allocate_in_base_format(const Result& result);
C10_EXPORT at::Tensor in_base_format(const at::Tensor& tensor);

// `tensor`, or a copy of it, with the strides of the dense `model`.
C10_EXPORT at::Tensor laid_out_like(const at::Tensor& tensor, const at::Tensor& model);

}  // namespace torch_ascend_ops
