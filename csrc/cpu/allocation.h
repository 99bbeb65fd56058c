#pragma once

#include "common/result.h"

namespace torch_ascend_ops {

// result.allocate() for the CPU, and faster at both ends of the range of sizes.
at::Tensor allocate(const Result& result);

}  // namespace torch_ascend_ops
