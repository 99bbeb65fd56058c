// The aclnn functions of one special function and its gradient. Its generated source includes
// register_formula.h or simt_formula.h, which define plan_formula.
#pragma once

#include "ascend/wrapper.h"
#include "include/special/aclnn.h"
#include "special/traits.h"

namespace torch_ascend_ops::special::device {

template <typename F, int Wrt>
ascend::Plan plan_formula(const ascend::Chip& chip, const ascend::Tensor& out,
                          const std::vector<ascend::Tensor>& inputs, int32_t n);

// `grad` is empty for the value.
template <typename F>
aclnnStatus prepare_formula(std::vector<const aclTensor*> grad, int64_t n,
                            std::initializer_list<const aclTensor*> x, int64_t by, aclTensor* out,
                            uint64_t* workspace_size, aclOpExecutor** executor) {
  using namespace ascend;
  return prepare(workspace_size, executor, [&](const Chip& chip) {
    require(0 <= n && n <= kLargestInt && 0 <= by && by < Traits<F>::kTensors);
    const Tensor result = read_tensor(out, kRealDtypes);
    std::vector<const aclTensor*> operands = grad;
    operands.insert(operands.end(), x);
    const std::vector<Tensor> inputs = read_tensors(operands, result.dtype);
    return with_wrt<F>(grad.empty() ? kValue : by, [&](auto wrt) {
      return plan_formula<F, decltype(wrt)::value>(chip, result, inputs, n);
    });
  });
}

}  // namespace torch_ascend_ops::special::device

// For each signature: the `n` and `x` of prepare_formula, then the `by` of its backward function.
// clang-format off
#define OPERANDS_ONE 0, {input}
#define OPERANDS_TWO 0, {a, b}
#define OPERANDS_THREE 0, {a, b, c}
#define OPERANDS_INT_AND_ONE n, {input}
// clang-format on
#define BY_ONE 0
#define BY_TWO by
#define BY_THREE by
#define BY_INT_AND_ONE 0

#define DEFINE_SPECIAL_FUNCTION(F, kind)                                                        \
  using namespace torch_ascend_ops::special;                                                    \
  aclnnStatus aclnn##F##CustomGetWorkspaceSize(ACLNN_INPUTS_##kind, aclTensor* out,             \
                                               uint64_t* size, aclOpExecutor** executor) {      \
    return device::prepare_formula<F>({}, OPERANDS_##kind, 0, out, size, executor);             \
  }                                                                                             \
  aclnnStatus aclnn##F##BackwardCustomGetWorkspaceSize(                                         \
      const aclTensor* grad, ACLNN_BACKWARD_INPUTS_##kind, aclTensor* out, uint64_t* size,      \
      aclOpExecutor** executor) {                                                               \
    return device::prepare_formula<F>({grad}, OPERANDS_##kind, BY_##kind, out, size, executor); \
  }                                                                                             \
  DEFINE_PHASE_TWO(F)                                                                           \
  DEFINE_PHASE_TWO(F##Backward)
