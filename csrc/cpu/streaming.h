#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace torch_ascend_ops {

// Whether to write `out` past the caches, because so much is read that it would not stay in them
// anyway. An input that is overwritten has been fetched already. The inputs have one size.
inline bool should_stream(const at::Tensor& out, at::TensorList inputs) {
  constexpr size_t kCacheBytes = 32 << 20;
  const void* const data = out.const_data_ptr();
  return inputs[0].nbytes() * inputs.size() >= kCacheBytes &&
         reinterpret_cast<uintptr_t>(data) % 64 == 0 &&
         std::ranges::count(inputs, data, [](auto& input) { return input.const_data_ptr(); }) == 0;
}

}  // namespace torch_ascend_ops
