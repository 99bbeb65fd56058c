#pragma once

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace torch_ascend_ops {

// static_cast<To>, except that a double is rounded to a half type once, not twice by way of float.
template <typename To, typename From>
To round_once(From value) {
  if constexpr (std::is_same_v<From, double> && sizeof(To) == 2) {
    // Rounding to odd first keeps what the second rounding needs to know.
    const auto nearest = static_cast<float>(value);
    const uint32_t truncated =
        std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value));
    return static_cast<To>(std::bit_cast<float>(truncated | (nearest != value)));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace torch_ascend_ops
