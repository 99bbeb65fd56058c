#pragma once

#include <cstdint>

namespace torch_ascend_ops::bincount {

// The most bins that a result may have, over all its rows.
constexpr int64_t kMaxBins = INT32_MAX;

}  // namespace torch_ascend_ops::bincount
