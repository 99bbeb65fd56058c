#include "npu/elementwise.h"
#include "ops/ndtri/aclnn.h"
#include "ops/ndtri/op.h"

namespace torch_ascend_ops::ndtri {

constexpr auto kForward = ACLNN(Ndtri);
constexpr auto kBackward = ACLNN(NdtriBackward);

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::register_real_function<Ndtri, kForward, kBackward>(m);
}

}  // namespace torch_ascend_ops::ndtri
