// The rules of add_n that hold on every device.
#pragma once

#include "common/operator.h"
#include "common/sum_dtype.h"

namespace torch_ascend_ops::add_n {

struct AddN : Operator<AddN, at::TensorList, Dtype> {
  static constexpr char kName[] = "add_n";
  static constexpr bool kHasOut = true;

  static Result check(at::TensorList tensors, Dtype dtype) {
    constexpr auto kDtypes = kIntegers + kFloats + kComplex;
    TORCH_CHECK_VALUE(!tensors.empty(), kName,
                      ": tensors must hold at least one tensor, but is empty");
    const Argument first{tensors[0], "tensors", 0};
    for (int64_t i = 0; i < std::ssize(tensors); ++i) {
      const Argument argument{tensors[i], "tensors", i};
      check_tensor(kName, argument, kDtypes);
      check_same_dtype(kName, argument, first);
      check_same_device_and_shape(kName, argument, first);
    }
    return {tensors[0], sum_dtype(kName, tensors[0].scalar_type(), dtype)};
  }

  static at::Tensor& call_with_out(at::TensorList tensors, at::Tensor& out, Dtype dtype) {
    const auto natural = check(tensors.slice(0, !tensors.empty()), std::nullopt).dtype;
    return OperatorReturning::call_with_out(tensors, sum_dtype_for(kName, natural, dtype, out),
                                            out);
  }

  C10_EXPORT static FallbackReason composed_limit(at::TensorList tensors, Dtype dtype);
  C10_EXPORT static void compose(const at::Tensor& out, at::TensorList tensors, Dtype dtype);
};

}  // namespace torch_ascend_ops::add_n
