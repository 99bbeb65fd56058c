// The aclnn functions of a real function and its gradient.
#pragma once

#include "ascend/elementwise.h"

namespace torch_ascend_ops::ascend {

template <template <typename> typename Op>
aclnnStatus prepare_real(const aclTensor* first, const aclTensor* second, aclTensor* out,
                         uint64_t* workspace_size, aclOpExecutor** executor) {
  return prepare(workspace_size, executor, [&](const Chip& chip) {
    const Tensor result = read_tensor(out, kRealDtypes);
    const Tensor a = read_tensor(first, {result.dtype});
    const Tensor b = read_tensor(second, {result.dtype});
    if (result.dtype == ACL_FLOAT16) return plan_map<Op<half>>(chip, result, a, b);
    if (result.dtype == ACL_BF16) return plan_map<Op<bfloat16_t>>(chip, result, a, b);
    return plan_map<Op<float>>(chip, result, a, b);
  });
}

}  // namespace torch_ascend_ops::ascend

// Defines both phases of aclnn<Name>Custom and aclnn<Name>BackwardCustom. Value and Gradient are
// templates of the stored type, for plan_map.
#define DEFINE_REAL_FUNCTION(Name, Value, Gradient)                                              \
  aclnnStatus aclnn##Name##CustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,        \
                                                  uint64_t* size, aclOpExecutor** executor) {    \
    return ::torch_ascend_ops::ascend::prepare_real<Value>(input, input, out, size, executor);   \
  }                                                                                              \
  aclnnStatus aclnn##Name##BackwardCustomGetWorkspaceSize(                                       \
      const aclTensor* grad, const aclTensor* input, aclTensor* out, uint64_t* size,             \
      aclOpExecutor** executor) {                                                                \
    return ::torch_ascend_ops::ascend::prepare_real<Gradient>(grad, input, out, size, executor); \
  }                                                                                              \
  DEFINE_PHASE_TWO(Name)                                                                         \
  DEFINE_PHASE_TWO(Name##Backward)
