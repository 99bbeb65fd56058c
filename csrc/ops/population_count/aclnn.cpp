#include "ops/population_count/aclnn.h"

#include "ascend/elementwise.h"
#include "ops/population_count/ascend_kernel.h"
#include "ops/population_count/device_dtypes.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::population_count;

aclnnStatus aclnnPopulationCountCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                                       uint64_t* workspaceSize,
                                                       aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor words = read_tensor(input, kDeviceDtypes);
    const Tensor counts = read_tensor(out, {ACL_UINT8});
    switch (words.element_size) {
      case 1:
        return plan_map<CountBits<uint8_t>>(chip, counts, words, words);
      case 2:
        return plan_map<CountBits<uint16_t>>(chip, counts, words, words);
      case 4:
        return plan_map<CountBits<uint32_t>>(chip, counts, words, words);
      default:
        return plan_map<CountBits<uint64_t>>(chip, counts, words, words);
    }
  });
}

aclnnStatus aclnnPopulationCountCustom(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream) {
  return execute(workspace, workspaceSize, executor, stream);
}
