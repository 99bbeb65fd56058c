#include <torch/library.h>

#include "common/fallback.h"
#include "npu/call.h"
#include "npu/routing.h"
#include "npu/tensors.h"
#include "ops/ndtri/aclnn.h"
#include "ops/ndtri/device_dtypes.h"
#include "ops/ndtri/op.h"

namespace torch_ascend_ops::ndtri {
namespace {

at::Tensor on_npu(const at::Tensor& input) {
  check(input);
  if (const auto reason = npu::obstacle(input.scalar_type(), kDeviceDtypes)) {
    return run_on_cpu(kName, *reason, input.device(), call, input);
  }
  npu::Call aclnn("aclnnNdtriCustom", input.device());
  const at::Tensor plain = npu::in_base_format(input);
  at::Tensor out = checked_output(plain);
  const at::Tensor p = npu::laid_out_like(plain, out);
  aclnn.run(std::bind_front(aclnnNdtriCustomGetWorkspaceSize, aclnn.describe_flat(p),
                            aclnn.describe_flat(out)),
            aclnnNdtriCustom);
  return out;
}

at::Tensor backward_on_npu(const at::Tensor& grad, const at::Tensor& input) {
  check_backward(grad, input);
  if (const auto reason = npu::obstacle(input.scalar_type(), kDeviceDtypes)) {
    return run_on_cpu(kName, *reason, input.device(), call_backward, grad, input);
  }
  npu::Call aclnn("aclnnNdtriBackwardCustom", input.device());
  const at::Tensor plain = npu::in_base_format(input);
  at::Tensor out = checked_backward_output(grad, plain);
  const at::Tensor upstream = npu::laid_out_like(grad, out);
  const at::Tensor p = npu::laid_out_like(plain, out);
  aclnn.run(std::bind_front(aclnnNdtriBackwardCustomGetWorkspaceSize, aclnn.describe_flat(upstream),
                            aclnn.describe_flat(p), aclnn.describe_flat(out)),
            aclnnNdtriBackwardCustom);
  return out;
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  m.impl(kName, TORCH_FN(on_npu));
  m.impl(kBackwardName, TORCH_FN(backward_on_npu));
}

}  // namespace torch_ascend_ops::ndtri
