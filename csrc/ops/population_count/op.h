// The rules of population_count that hold on every device.
#pragma once

#include "common/operator.h"

namespace torch_ascend_ops::population_count {

struct PopulationCount : Operator<PopulationCount, const at::Tensor&> {
  static constexpr char kName[] = "population_count";
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input) {
    check_tensor(kName, {input, "input"}, kBool + kIntegers);
    return {input, at::kByte};
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& input);
};

}  // namespace torch_ascend_ops::population_count
