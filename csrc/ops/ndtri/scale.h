// Kernels hold the variance p (1 - p) multiplied by kScale, which makes every subnormal normal.
#pragma once

#include "ops/ndtri/coefficients.h"

namespace torch_ascend_ops::ndtri {

constexpr int kScaleBits = 60;
constexpr double kScale = 1LL << kScaleBits;

// The scaled variance at which the tails start.
template <typename T>
constexpr T kSmallestCentreVariance = kScale / 4 / (1 << static_cast<int>(Fit<T>::kTails[0].start));

}  // namespace torch_ascend_ops::ndtri
