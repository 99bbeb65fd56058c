// The checks of a differentiable element-wise function of one real argument.
#pragma once

#include <c10/core/DefaultDtype.h>

#include "common/operator.h"

namespace torch_ascend_ops {

// Op gives kName and kBackwardName.
template <typename Op>
struct RealFunction : Operator<Op, const at::Tensor&> {
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input) {
    check_tensor(Op::kName, {input, "input"}, kFloats + kBool + kIntegers);
    return {input, input.is_floating_point() ? input.scalar_type()
                                             : c10::get_default_dtype_as_scalartype()};
  }
};

// grad times the derivative of Op at input, and 0 where grad is 0.
template <typename Op>
struct GradientOf : Operator<GradientOf<Op>, const at::Tensor&, const at::Tensor&> {
  static constexpr const char* kName = Op::kBackwardName;
  static constexpr const char* kPublicName = Op::kName;

  static Result check(const at::Tensor& grad, const at::Tensor& input) {
    check_tensor(kName, {input, "input"}, kFloats);
    check_tensor(kName, {grad, "grad"}, kFloats);
    check_same_dtype(kName, {grad, "grad"}, {input, "input"});
    check_same_device_and_shape(kName, {grad, "grad"}, {input, "input"});
    return {input, input.scalar_type()};
  }
};

}  // namespace torch_ascend_ops
