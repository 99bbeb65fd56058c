// The rules of ndtri that hold on every device.
#pragma once

#include <ATen/ops/empty_like.h>
#include <c10/core/DefaultDtype.h>

#include "common/checks.h"
#include "common/dispatch.h"

namespace torch_ascend_ops::ndtri {

constexpr char kName[] = "ndtri";
constexpr char kBackwardName[] = "_ndtri_backward";

inline void check(const at::Tensor& input) {
  check_tensor(kName, {input, "input"}, kFloats + kBool + kIntegers);
}

inline at::Tensor checked_output(const at::Tensor& input) {
  check(input);
  return at::empty_like(input, input.is_floating_point() ? input.scalar_type()
                                                         : c10::get_default_dtype_as_scalartype());
}

inline void check_backward(const at::Tensor& grad, const at::Tensor& input) {
  check_tensor(kBackwardName, {input, "input"}, kFloats);
  check_tensor(kBackwardName, {grad, "grad"}, kFloats);
  check_same_dtype(kBackwardName, {grad, "grad"}, {input, "input"});
  check_same_device_and_shape(kBackwardName, {grad, "grad"}, {input, "input"});
}

inline at::Tensor checked_backward_output(const at::Tensor& grad, const at::Tensor& input) {
  check_backward(grad, input);
  return at::empty_like(input);
}

inline at::Tensor call(const at::Tensor& input) {
  static const auto op = find_operator<decltype(call)>(kName);
  return op.call(input);
}

inline at::Tensor call_backward(const at::Tensor& grad, const at::Tensor& input) {
  static const auto op = find_operator<decltype(call_backward)>(kBackwardName);
  return op.call(grad, input);
}

}  // namespace torch_ascend_ops::ndtri
