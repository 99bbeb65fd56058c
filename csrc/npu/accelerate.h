// Registers our kernels for stock operators on NPU tensors.
#pragma once

#include <set>
#include <string>

namespace torch_ascend_ops::npu {

// Returns those that are served. Safe to call while other threads are running those operators.
std::set<std::string> accelerate_torch(bool enabled);

}  // namespace torch_ascend_ops::npu
