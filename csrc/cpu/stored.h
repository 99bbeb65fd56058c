#pragma once

#include <cstdint>
#include <type_traits>

namespace torch_ascend_ops {

// Element `i` of a tensor's memory. A bool may hold any byte, which C++ may not read as a bool, and
// is true unless that is 0.
template <typename T>
[[gnu::always_inline]] inline T stored(const void* data, int64_t i) {
  if constexpr (std::is_same_v<T, bool>) {
    return static_cast<const uint8_t*>(data)[i] != 0;
  } else {
    return static_cast<const T*>(data)[i];
  }
}

}  // namespace torch_ascend_ops
