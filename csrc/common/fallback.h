// For calls that have no kernel on their device.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace torch_ascend_ops {

// Why a call cannot run in some way, or nullopt if it can.
using FallbackReason = std::optional<std::string>;

// Whether composed forms can run there. They write through views, which lazy devices do not have.
inline bool can_compose_on(c10::Device device) {
  return device.supports_as_strided() && !device.is_meta();
}

// For float64 and complex128, on a device that lacks them.
C10_EXPORT FallbackReason float64_limit(c10::Device device, c10::ScalarType dtype);

// The public names of the operators that have a composed form.
C10_EXPORT std::set<std::string>& composed_operators();

// Warns once for each operator and reason. It throws instead during graph capture, or in strict
// mode.
C10_EXPORT void announce_cpu_fallback(const char* op, const std::string& reason,
                                      c10::Device device);

std::string why_no_kernel(c10::Device device);

using TensorMap = at::Tensor (*)(const at::Tensor&);

// An operator's argument, with `change` applied to each tensor in it.
template <typename T>
const T& map_tensors(TensorMap, const T& not_a_tensor) {
  return not_a_tensor;
}
inline at::Tensor map_tensors(TensorMap change, const at::Tensor& tensor) {
  return change(tensor);
}
inline std::optional<at::Tensor> map_tensors(TensorMap change,
                                             const std::optional<at::Tensor>& tensor) {
  return tensor && tensor->defined() ? std::optional(change(*tensor)) : std::nullopt;
}
inline std::vector<at::Tensor> map_tensors(TensorMap change, at::TensorList tensors) {
  std::vector<at::Tensor> changed;
  for (const at::Tensor& tensor : tensors) changed.push_back(change(tensor));
  return changed;
}

}  // namespace torch_ascend_ops
