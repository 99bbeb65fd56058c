#include "include/ops/population_count/aclnn.h"

#include "ascend/map_kernel.h"
#include "ops/population_count/ascend/kernel.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::population_count;

aclnnStatus aclnnPopulationCountCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                                       uint64_t* workspaceSize,
                                                       aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor words = read_tensor(input, kBoolAndIntegerDtypes);
    const Tensor counts = read_tensor(out, {ACL_UINT8});
    if (words.dtype == ACL_BOOL)
      return plan_map<ToBytes<uint8_t, CountBools>>(chip, counts, {words});
    return plan_for_width(words.element_size, [&](auto word) {
      using Word = decltype(word);
      return plan_map<ToBytes<Word, CountBits<Word>>>(chip, counts, {words});
    });
  });
}

DEFINE_PHASE_TWO(PopulationCount)
