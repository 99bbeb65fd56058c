#include "npu/elementwise.h"
#include "ops/population_count/aclnn.h"
#include "ops/population_count/op.h"

namespace torch_ascend_ops::population_count {

constexpr auto kAclnn = ACLNN(PopulationCount);

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::register_map<PopulationCount, ascend::kBoolAndIntegerDtypes, kAclnn>(m);
}

}  // namespace torch_ascend_ops::population_count
