#include "include/ops/hamming/aclnn.h"

#include "ops/hamming/ascend/distances.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::hamming;

aclnnStatus aclnnHammingDistanceCustomGetWorkspaceSize(const aclTensor* a, const aclTensor* b,
                                                       aclTensor* out, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Codes codes(a, b);
    const Tensor distances = codes.read_result(out, ACL_INT32);
    require(distances.shape[1] == codes.b.shape[0]);
    if (distances.count == 0) return Plan{};
    const auto measure = plan_distances<kForDistance>(chip, codes);
    return Plan{0, [=](uint8_t*, aclrtStream stream) { measure(distances.data, stream); }};
  });
}

DEFINE_PHASE_TWO(HammingDistance)
