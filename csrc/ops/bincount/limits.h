#pragma once

#include <cstdint>

namespace torch_ascend_ops::bincount {

// In the whole result.
constexpr int64_t kMaxBins = INT32_MAX;

}  // namespace torch_ascend_ops::bincount
