// Calls an operator from Python without torch.ops, whose parsing takes longer than a small call.
#pragma once

#include <pybind11/pybind11.h>

#include <string>

namespace torch_ascend_ops {

// A function that takes every argument of the operator by position, and sends them through the
// dispatcher. It returns None, having done nothing, unless all are plain tensors, ints and the like
// and no torch function mode is active.
pybind11::object make_direct_call(const std::string& name);

}  // namespace torch_ascend_ops
