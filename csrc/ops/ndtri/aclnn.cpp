#include "ops/ndtri/aclnn.h"

#include "ascend/elementwise.h"
#include "ops/ndtri/ascend_kernel.h"
#include "ops/ndtri/device_dtypes.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::ndtri;

namespace {

template <template <typename> typename Op>
Plan plan_for_dtype(const Chip& chip, const aclTensor* out, const aclTensor* first,
                    const aclTensor* second) {
  const Tensor result = read_tensor(out, kDeviceDtypes);
  const Tensor a = read_tensor(first, {result.dtype});
  const Tensor b = read_tensor(second, {result.dtype});
  switch (result.dtype) {
    case ACL_FLOAT16:
      return plan_map<Op<half>>(chip, result, a, b);
    case ACL_BF16:
      return plan_map<Op<bfloat16_t>>(chip, result, a, b);
    default:
      return plan_map<Op<float>>(chip, result, a, b);
  }
}

}  // namespace

aclnnStatus aclnnNdtriCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    return plan_for_dtype<Quantile>(chip, out, input, input);
  });
}

aclnnStatus aclnnNdtriCustom(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                             aclrtStream stream) {
  return execute(workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnNdtriBackwardCustomGetWorkspaceSize(const aclTensor* grad, const aclTensor* input,
                                                     aclTensor* out, uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    return plan_for_dtype<Gradient>(chip, out, grad, input);
  });
}

aclnnStatus aclnnNdtriBackwardCustom(void* workspace, uint64_t workspaceSize,
                                     aclOpExecutor* executor, aclrtStream stream) {
  return execute(workspace, workspaceSize, executor, stream);
}
