// Checks and output shapes of bincount, for every device. The public operator in public.cpp finds
// the number of bins, then calls these private ones, whose output shapes are static.
#pragma once

#include <optional>

#include "common/host.h"
#include "common/operator.h"
#include "common/sum_dtype.h"
#include "ops/bincount/limits.h"
#include "ops/bincount/sum_types.h"

namespace torch_ascend_ops::bincount {

constexpr char kBincount[] = "bincount";

using Dim = std::optional<int64_t>;
using Weights = std::optional<at::Tensor>;

inline c10::ScalarType natural_dtype(const Weights& weights) {
  return is_given(weights) ? natural_dtype(weights->scalar_type()) : at::kLong;
}

inline void check_ids(const at::Tensor& input) {
  check_tensor(kBincount, {input, "input"}, kIdDtypes);
}

inline void check_inputs(const at::Tensor& input, const Weights& weights, Dim dim) {
  check_ids(input);
  if (is_given(weights)) {
    check_tensor(kBincount, {*weights, "weights"}, kWeightDtypes);
    check_same_device_and_shape(kBincount, {*weights, "weights"}, {input, "input"});
  }
  const int64_t rank = std::max<int64_t>(input.dim(), 1);
  TORCH_CHECK_VALUE(!dim || (-rank <= *dim && *dim < rank), kBincount, ": dim is ", *dim,
                    ", but must be in [", -rank, ", ", rank - 1, "] for an input of shape ",
                    input.sym_sizes());
}

// The dimension that the bins replace, or none if the whole tensor is counted.
inline Dim counted_dim(const at::Tensor& input, Dim dim) {
  if (!dim || input.dim() == 0) return std::nullopt;
  return c10::maybe_wrap_dim(*dim, input.dim());
}

// `tensor` as [outer, counted, inner], whatever its rank.
inline std::array<int64_t, 3> three_sizes(const at::Tensor& tensor, Dim counted) {
  if (!counted) return {1, tensor.numel(), 1};
  const auto sizes = tensor.sizes();
  return {c10::multiply_integers(sizes.slice(0, *counted)), sizes[*counted],
          c10::multiply_integers(sizes.slice(*counted + 1))};
}

struct Bincount : Operator<Bincount, const at::Tensor&, const Weights&, c10::SymInt, Dim, Dtype> {
  static constexpr char kName[] = "_bincount";
  static constexpr const char* kPublicName = kBincount;
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input, const Weights& weights, const c10::SymInt& bins,
                      Dim dim, Dtype dtype) {
    check_inputs(input, weights, dim);
    check_not_negative(kBincount, "size, or without it an id in input,", bins);
    c10::SymDimVector shape{bins};
    if (const auto counted = counted_dim(input, dim)) {
      shape.assign(input.sym_sizes().begin(), input.sym_sizes().end());
      shape[*counted] = bins;
    }
    // Symbolic sizes are checked at run time. A guard here would cap every dynamic batch size.
    double total = 1;
    for (const c10::SymInt& size : shape) total *= size.maybe_as_int().value_or(0);
    TORCH_CHECK_VALUE(total <= kMaxBins && bins.maybe_as_int().value_or(0) <= kMaxBins, kBincount,
                      ": size, minlength or the largest id in input asks for a result of shape ",
                      c10::SymIntArrayRef(shape), ", but the limit is ", kMaxBins, " bins in all");

    return {input, sum_dtype(kBincount, natural_dtype(weights), dtype), std::move(shape)};
  }

  C10_EXPORT static FallbackReason composed_limit(const at::Tensor& input, const Weights& weights,
                                                  c10::SymInt bins, Dim dim, Dtype dtype);
  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& input,
                                 const Weights& weights, c10::SymInt bins, Dim dim, Dtype dtype);
};

// Returns a 0-d int64 tensor: a negative id if the input has one, else max(largest id + 1,
// minlength), saturated to INT64_MAX.
struct BinsNeeded : Operator<BinsNeeded, const at::Tensor&, c10::SymInt> {
  static constexpr char kName[] = "_bincount_bins";
  static constexpr const char* kPublicName = kBincount;

  // The host always reads the result, which capture forbids. Checking here covers compiled graphs.
  static void check_capture(c10::Device device) {
    TORCH_CHECK(!host().is_capturing(device), kBincount,
                ": reading the number of bins from the device is impossible during graph capture. "
                "Pass size as an int.");
  }

  static Result check(const at::Tensor& input, const c10::SymInt& minlength) {
    check_ids(input);
    check_not_negative(kBincount, "minlength", minlength);
    return {input, at::kLong, c10::SymDimVector()};
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& input,
                                 c10::SymInt minlength);
};

// Runs BinsNeeded and reads its result. Throws if an id is negative.
c10::SymInt bins_for(const at::Tensor& input, const c10::SymInt& minlength);

// Unweighted counts over the whole tensor, in bins_for(input, minlength) bins. The output shape
// depends on the data, so this is never traced.
struct Unsized : Operator<Unsized, const at::Tensor&, int64_t> {
  static constexpr char kName[] = "_bincount_unsized";
};

// For each id, `grad` at its bin, or 0 if it is out of range. This is the adjoint of bincount.
struct Gather : Operator<Gather, const at::Tensor&, const at::Tensor&, Dim> {
  static constexpr char kName[] = "_bincount_backward";
  static constexpr const char* kPublicName = kBincount;

  static c10::SymInt bins(const at::Tensor& grad, const at::Tensor& input, Dim dim) {
    return grad.sym_size(counted_dim(input, dim).value_or(0));
  }

  static Result check(const at::Tensor& grad, const at::Tensor& input, Dim dim) {
    check_inputs(input, std::nullopt, dim);
    check_tensor(kName, {grad, "grad"}, kFloats);
    check_same_device(kName, {grad, "grad"}, {input, "input"});
    const Result counts =
        Bincount::check(input, std::nullopt, bins(grad, input, dim), dim, std::nullopt);
    TORCH_CHECK_VALUE(are_same(grad.sym_sizes(), counts.sizes()), kName, ": grad has shape ",
                      grad.sym_sizes(), ", but must have that of the bins, ", counts.sizes());
    return {input, grad.scalar_type(), c10::SymDimVector(input.sym_sizes())};
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& grad,
                                 const at::Tensor& input, Dim dim);
};

}  // namespace torch_ascend_ops::bincount
