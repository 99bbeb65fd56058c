// The rules of add_n that hold on every device.
#pragma once

#include <ATen/ops/empty_like.h>

#include "common/checks.h"
#include "common/dispatch.h"

namespace torch_ascend_ops::add_n {

constexpr char kName[] = "add_n";

inline void check(at::TensorList tensors) {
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
}

inline at::Tensor checked_output(at::TensorList tensors) {
  check(tensors);
  return at::empty_like(tensors[0]);
}

inline at::Tensor call(at::TensorList tensors) {
  static const auto op = find_operator<decltype(call)>(kName);
  return op.call(tensors);
}

}  // namespace torch_ascend_ops::add_n
