#include "npu/kernel.h"
#include "ops/ndtri/aclnn.h"
#include "ops/ndtri/device_dtypes.h"
#include "ops/ndtri/op.h"

namespace torch_ascend_ops::ndtri {

static void fill(const at::Tensor& out, const at::Tensor& input) {
  npu::map(ACLNN(Ndtri), out, input);
}

static void fill_gradient(const at::Tensor& out, const at::Tensor& grad, const at::Tensor& input) {
  npu::map(ACLNN(NdtriBackward), out, grad, input);
}

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<Ndtri, npu::kNeedsDtype<kDeviceDtypes>, fill>::register_in(m);
  npu::Kernel<GradientOf<Ndtri>, npu::kNeedsDtype<kDeviceDtypes>, fill_gradient>::register_in(m);
}

}  // namespace torch_ascend_ops::ndtri
