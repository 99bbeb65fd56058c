// Calls an operator from Python without torch.ops, whose parsing takes longer than a small call.
#pragma once

#include <pybind11/pybind11.h>

#include <string>

namespace torch_ascend_ops {

// A function of `out` or None, and then every other argument of the operator by position. It sends
// them through the dispatcher if all are plain tensors, ints and the like, and no torch function
// mode is active. Otherwise it passes them to `otherwise`.
pybind11::object make_direct_call(const std::string& name, pybind11::object otherwise);

}  // namespace torch_ascend_ops
