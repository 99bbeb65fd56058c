#pragma once

#include <type_traits>

#include "common/dtypes.h"

namespace torch_ascend_ops::bincount {

constexpr auto kIdDtypes = kBool + kIntegers;
constexpr auto kWeightDtypes =
    kBool + Dtypes<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t>() + kFloats;

// Narrow integer weights give int64, like plain counts. The others keep their dtype.
template <typename Weight>
using ResultOf =
    std::conditional_t<std::is_integral_v<Weight> && sizeof(Weight) < 4, int64_t, Weight>;

// What the CPU adds weights up in.
template <typename Weight>
using SumOf = std::conditional_t<std::is_integral_v<Weight>, int64_t, double>;

}  // namespace torch_ascend_ops::bincount
