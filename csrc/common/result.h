#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <functional>
#include <optional>
#include <tuple>

namespace torch_ascend_ops {

// The metadata of a call's result, computed from the arguments' metadata alone.
struct Result {
  const at::Tensor& model;  // Gives the device.
  c10::ScalarType dtype;
  // If set, the result is contiguous. If not, it is element-wise and laid out like `model`.
  std::optional<c10::SymDimVector> shape = std::nullopt;

  c10::SymIntArrayRef sizes() const { return shape ? *shape : model.sym_sizes(); }

  at::Tensor allocate() const {
    return shape ? at::empty_symint(*shape, model.options().dtype(dtype))
                 : at::empty_like(model, dtype);
  }
};

// `first` and `each` accept a single Result or tensor, or a tuple of them.
template <typename T>
const T& first(const T& only) {
  return only;
}
template <typename... Ts>
const auto& first(const std::tuple<Ts...>& all) {
  return std::get<0>(all);
}

template <typename T, typename Function>
auto each(const T& only, Function function) {
  return std::invoke(function, only);
}
template <typename... Ts, typename Function>
auto each(const std::tuple<Ts...>& all, Function function) {
  return std::apply([&](const Ts&... one) { return std::tuple(each(one, function)...); }, all);
}

// The shapes must be equal. Strides of dimensions of size 1 are ignored.
inline bool have_same_layout(const at::Tensor& a, const at::Tensor& b) {
  for (int64_t d = 0; d < a.dim(); ++d) {
    if (a.size(d) > 1 && a.stride(d) != b.stride(d)) return a.numel() == 0;
  }
  return true;
}

}  // namespace torch_ascend_ops
