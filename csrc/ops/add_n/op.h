// The rules of add_n that hold on every device.
#pragma once

#include "common/operator.h"

namespace torch_ascend_ops::add_n {

struct AddN : Operator<AddN, at::TensorList> {
  static constexpr char kName[] = "add_n";
  static constexpr bool kHasOut = true;

  static Result check(at::TensorList tensors) {
    constexpr auto kDtypes =
        kIntegers + kFloats + Dtypes<c10::complex<float>, c10::complex<double>>();
    TORCH_CHECK_VALUE(!tensors.empty(), kName,
                      ": tensors must hold at least one tensor, but is empty");
    const Argument first{tensors[0], "tensors", 0};
    for (int64_t i = 0; i < std::ssize(tensors); ++i) {
      const Argument argument{tensors[i], "tensors", i};
      check_tensor(kName, argument, kDtypes);
      check_same_dtype(kName, argument, first);
      check_same_device_and_shape(kName, argument, first);
    }
    return {tensors[0], tensors[0].scalar_type()};
  }
};

}  // namespace torch_ascend_ops::add_n
