#include "npu/elementwise.h"
#include "ops/ndtri_exp/aclnn.h"
#include "ops/ndtri_exp/op.h"

namespace torch_ascend_ops::ndtri_exp {

constexpr auto kForward = ACLNN(NdtriExp);
constexpr auto kBackward = ACLNN(NdtriExpBackward);

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::register_real_function<NdtriExp, kForward, kBackward>(m);
}

}  // namespace torch_ascend_ops::ndtri_exp
