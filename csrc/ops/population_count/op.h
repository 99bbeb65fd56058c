// The rules of population_count that hold on every device.
#pragma once

#include <ATen/ops/empty_like.h>

#include "common/checks.h"
#include "common/dispatch.h"

namespace torch_ascend_ops::population_count {

constexpr char kName[] = "population_count";

inline void check(const at::Tensor& input) {
  check_tensor(kName, {input, "input"}, kBool + kIntegers);
}

inline at::Tensor checked_output(const at::Tensor& input) {
  check(input);
  return at::empty_like(input, at::kByte);
}

inline at::Tensor call(const at::Tensor& input) {
  static const auto op = find_operator<decltype(call)>(kName);
  return op.call(input);
}

}  // namespace torch_ascend_ops::population_count
