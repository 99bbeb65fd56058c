#include "npu/kernel.h"
#include "ops/pack_bits/aclnn.h"
#include "ops/pack_bits/op.h"

namespace torch_ascend_ops::pack_bits {

static void fill(const at::Tensor& out, const at::Tensor& input) {
  const at::Tensor bools = npu::in_base_format(input).contiguous();
  const auto [rows, length] = as_rows(input);
  npu::Call call;
  call.run(ACLNN(PackBits), call.describe(bools, {rows, length}),
           call.describe(out, {rows, out.numel() / rows}));
}

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<PackBits, npu::kNeedsDtype<ascend::kBoolDtype>, fill>::register_in(m);
}

}  // namespace torch_ascend_ops::pack_bits
