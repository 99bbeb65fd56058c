#pragma once

#include <string>

namespace torch_ascend_ops {

// A Python UserWarning. Under torch.ops, TORCH_WARN goes straight to stderr, past Python's filters.
void warn(const std::string& message);

}  // namespace torch_ascend_ops
