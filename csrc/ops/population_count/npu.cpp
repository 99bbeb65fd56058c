#include <torch/library.h>

#include "common/fallback.h"
#include "npu/call.h"
#include "npu/routing.h"
#include "npu/tensors.h"
#include "ops/population_count/aclnn.h"
#include "ops/population_count/device_dtypes.h"
#include "ops/population_count/op.h"

namespace torch_ascend_ops::population_count {
namespace {

at::Tensor on_npu(const at::Tensor& input) {
  check(input);
  if (const auto reason = npu::obstacle(input.scalar_type(), kDeviceDtypes)) {
    return run_on_cpu(kName, *reason, input.device(), call, input);
  }
  npu::Call aclnn("aclnnPopulationCountCustom", input.device());
  const at::Tensor plain = npu::in_base_format(input);
  at::Tensor out = checked_output(plain);
  const at::Tensor words = npu::laid_out_like(plain, out);
  aclnn.run(std::bind_front(aclnnPopulationCountCustomGetWorkspaceSize, aclnn.describe_flat(words),
                            aclnn.describe_flat(out)),
            aclnnPopulationCountCustom);
  return out;
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  m.impl(kName, TORCH_FN(on_npu));
}

}  // namespace torch_ascend_ops::population_count
