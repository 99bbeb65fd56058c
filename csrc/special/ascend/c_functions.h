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

// For a backward function, `x` starts with the upstream gradient.
template <typename F>
aclnnStatus prepare_formula(std::initializer_list<const aclTensor*> x, int64_t n, int64_t by,
                            aclTensor* out, uint64_t* workspace_size, aclOpExecutor** executor) {
  using namespace ascend;
  return prepare(workspace_size, executor, [&](const Chip& chip) {
    require(0 <= n && n <= kLargestInt && 0 <= by && by < Traits<F>::kTensors);
    const Tensor result = read_tensor(out, kRealDtypes);
    const std::vector<Tensor> inputs = read_tensors(x, result.dtype);
    const bool is_backward = x.size() == Traits<F>::kTensors + 1;
    return with_wrt<F>(is_backward ? by : kValue, [&](auto wrt) {
      return plan_formula<F, decltype(wrt)::value>(chip, result, inputs, n);
    });
  });
}

}  // namespace torch_ascend_ops::special::device

// For each signature: its tensors, its `n`, and the `by` of its backward function.
#define TENSORS_ONE input
#define TENSORS_TWO a, b
#define TENSORS_THREE a, b, c
#define TENSORS_INT_AND_ONE input
#define N_ONE 0
#define N_TWO 0
#define N_THREE 0
#define N_INT_AND_ONE n
#define BY_ONE 0
#define BY_TWO by
#define BY_THREE by
#define BY_INT_AND_ONE 0

#define DEFINE_SPECIAL_FUNCTION(F, kind)                                                      \
  using namespace torch_ascend_ops::special;                                                  \
  aclnnStatus aclnn##F##CustomGetWorkspaceSize(ACLNN_INPUTS_##kind, aclTensor* out,           \
                                               uint64_t* size, aclOpExecutor** executor) {    \
    return device::prepare_formula<F>({TENSORS_##kind}, N_##kind, 0, out, size, executor);    \
  }                                                                                           \
  aclnnStatus aclnn##F##BackwardCustomGetWorkspaceSize(                                       \
      const aclTensor* grad, ACLNN_BACKWARD_INPUTS_##kind, aclTensor* out, uint64_t* size,    \
      aclOpExecutor** executor) {                                                             \
    return device::prepare_formula<F>({grad, TENSORS_##kind}, N_##kind, BY_##kind, out, size, \
                                      executor);                                              \
  }                                                                                           \
  DEFINE_PHASE_TWO(F)                                                                         \
  DEFINE_PHASE_TWO(F##Backward)
