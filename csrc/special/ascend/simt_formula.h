// Runs a kUseSimt formula on SIMT threads.
#pragma once

#include "special/ascend/c_functions.h"
#include "special/ascend/simt_kernel.h"
// After the lane type.
#include "special/apply.h"

namespace torch_ascend_ops::special::device {

template <typename F, int Wrt>
struct Formula {
  static constexpr int kInputs = special::kInputs<F, Wrt>;

  template <typename... Inputs>
  static LANES Lane apply(int32_t n, Inputs... inputs) {
    return special::apply<F, Wrt>(F::kConverges ? kDigits<Lane> : n, inputs...);
  }
};

template <typename F, int Wrt>
ascend::Plan plan_formula(const ascend::Chip& chip, const ascend::Tensor& out,
                          const std::vector<ascend::Tensor>& inputs, int32_t n) {
  return plan_on_threads<Formula<F, Wrt>>(chip, out, inputs, n);
}

}  // namespace torch_ascend_ops::special::device
