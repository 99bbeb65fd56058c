// The NPU kernels of element-wise operators, from their aclnn functions.
#pragma once

#include "common/real_function.h"
#include "npu/kernel.h"

namespace torch_ascend_ops::npu {

// The Fill that passes the inputs, and then the result, to `Aclnn` as flat tensors.
template <const auto& Aclnn, typename... Tensors>
void map(const at::Tensor& out, const Tensors&... inputs) {
  [&](const auto&... plain) {
    Call call;
    call.run(Aclnn, call.describe_flat(plain)..., call.describe_flat(out));
  }(laid_out_like(inputs, out)...);
}

// For an operator of one tensor.
template <typename Op, const auto& Accepted, const auto& Aclnn>
void register_map(torch::Library& library) {
  Kernel<Op, kNeedsDtype<Accepted>, map<Aclnn, at::Tensor>>::register_in(library);
}

template <typename Op, const auto& Forward, const auto& Backward>
void register_real_function(torch::Library& library) {
  register_map<Op, ascend::kRealDtypes, Forward>(library);
  constexpr auto* kFillGradient = &map<Backward, at::Tensor, at::Tensor>;
  Kernel<GradientOf<Op>, kNeedsDtype<ascend::kRealDtypes>, kFillGradient>::register_in(library);
}

}  // namespace torch_ascend_ops::npu
