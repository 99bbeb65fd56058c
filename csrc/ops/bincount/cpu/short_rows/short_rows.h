// Weighted histograms of many short rows, such as the gates of each token's experts.
#pragma once

#include "ops/bincount/cpu/windows.h"

namespace torch_ascend_ops::bincount {

bool has_short_rows(const Bins& result, const Rows& source);

// Gives the same bits as fill_windows.
void fill_short_rows(const Bins& result, const Rows& source);

}  // namespace torch_ascend_ops::bincount
