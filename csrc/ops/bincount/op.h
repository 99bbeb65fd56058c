// The rules of bincount that hold on every device.
//
// The public operator settles the number of bins and calls `_bincount`, whose shape is static.
// Without a size it first calls `_bincount_bins`, which gives a 0-d int64 tensor: a negative id if
// there is one, else max(largest id + 1, minlength), saturated.
#pragma once

#include <ATen/ops/empty.h>

#include <optional>

#include "common/checks.h"
#include "common/dispatch.h"
#include "ops/bincount/dtypes.h"
#include "ops/bincount/limits.h"

namespace torch_ascend_ops::bincount {

constexpr char kName[] = "bincount";
constexpr char kFixedName[] = "_bincount";
constexpr char kBinsName[] = "_bincount_bins";

using Dim = std::optional<int64_t>;
using Weights = std::optional<at::Tensor>;

inline bool has_weights(const Weights& weights) {
  return weights && weights->defined();
}

inline void check_ids(const at::Tensor& input) {
  check_tensor(kName, {input, "input"}, kIdDtypes);
}

inline void check(const at::Tensor& input, const Weights& weights, Dim dim) {
  check_ids(input);
  if (has_weights(weights)) {
    check_tensor(kName, {*weights, "weights"}, kWeightDtypes);
    check_same_device_and_shape(kName, {*weights, "weights"}, {input, "input"});
  }
  const int64_t rank = std::max<int64_t>(input.dim(), 1);
  TORCH_CHECK_VALUE(!dim || (-rank <= *dim && *dim < rank), kName, ": dim is ", *dim,
                    ", but must be in [", -rank, ", ", rank - 1, "] for an input of shape ",
                    input.sym_sizes());
}

inline void check_not_negative(const char* name, const c10::SymInt& value) {
  TORCH_CHECK_VALUE(value.sym_ge(0).expect_true(__FILE__, __LINE__), kName, ": ", name, " is ",
                    value, ", but must not be negative");
}

// The dimension that the bins replace, or none if the whole tensor is counted.
inline Dim counted_dim(const at::Tensor& input, Dim dim) {
  if (!dim || input.dim() == 0) return std::nullopt;
  return c10::maybe_wrap_dim(*dim, input.dim());
}

inline c10::SymDimVector checked_shape(const at::Tensor& input, const Weights& weights,
                                       const c10::SymInt& bins, Dim dim) {
  check(input, weights, dim);
  check_not_negative("size, or without it an id in input,", bins);
  c10::SymDimVector shape{bins};
  if (const auto counted = counted_dim(input, dim)) {
    shape.assign(input.sym_sizes().begin(), input.sym_sizes().end());
    shape[*counted] = bins;
  }
  // A symbolic size is checked when the graph runs. A guard here would bound every dynamic batch.
  double total = 1;
  for (const c10::SymInt& size : shape) total *= size.maybe_as_int().value_or(0);
  TORCH_CHECK_VALUE(total <= kMaxBins && bins.maybe_as_int().value_or(0) <= kMaxBins, kName,
                    ": size, minlength or the largest id in input asks for a result of shape ",
                    c10::SymIntArrayRef(shape), ", but the limit is ", kMaxBins, " bins in all");
  return shape;
}

inline at::Tensor checked_output(const at::Tensor& input, const Weights& weights, c10::SymInt bins,
                                 Dim dim) {
  const auto shape = checked_shape(input, weights, bins, dim);
  c10::ScalarType dtype = at::kLong;
  if (has_weights(weights)) {
    kWeightDtypes.dispatch(weights->scalar_type(), [&]<typename Weight>() {
      dtype = c10::CppTypeToScalarType<ResultOf<Weight>>::value;
    });
  }
  return at::empty_symint(shape, input.options().dtype(dtype));
}

inline at::Tensor checked_bins_output(const at::Tensor& input, c10::SymInt /*minlength*/) {
  check_ids(input);
  return at::empty({}, input.options().dtype(at::kLong));
}

inline at::Tensor call(const at::Tensor& input, const Weights& weights, c10::SymInt bins, Dim dim) {
  static const auto op = find_operator<decltype(call)>(kFixedName);
  return op.call(input, weights, std::move(bins), dim);
}

inline at::Tensor call_bins(const at::Tensor& input, c10::SymInt minlength) {
  static const auto op = find_operator<decltype(call_bins)>(kBinsName);
  return op.call(input, std::move(minlength));
}

}  // namespace torch_ascend_ops::bincount
