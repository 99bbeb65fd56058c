#include "ops/bincount/op.h"

#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/ops/constant_pad_nd.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <numeric>

#include "common/fallback.h"
#include "ops/bincount/histogram.h"
#include "ops/bincount/id_range.h"

namespace torch_ascend_ops::bincount {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor on_cpu(const at::Tensor& input, const Weights& weights, c10::SymInt bins, Dim dim) {
  at::Tensor out = checked_output(input, weights, bins, dim);
  fill_histograms(out, input, weights.value_or(at::Tensor()), counted_dim(input, dim));
  return out;
}

at::Tensor bins_on_cpu(const at::Tensor& input, c10::SymInt minlength) {
  at::Tensor out = checked_bins_output(input, minlength);
  const int64_t needed = bins_needed(input);
  *out.mutable_data_ptr<int64_t>() = needed < 0 ? needed : std::max(needed, minlength.expect_int());
  return out;
}

// Saves the pass that finds the largest id, when a sample suggests that all are small: counts into
// more bins than seem needed, and keeps the result if no id was skipped.
std::optional<at::Tensor> count_in_one_pass(const at::Tensor& input, int64_t minlength) {
  constexpr int64_t kGuess = 1024;
  if (input.numel() < 64 * kGuess || minlength > kGuess || !ends_are_below(input, kGuess / 2)) {
    return std::nullopt;
  }
  const at::Tensor padded = on_cpu(input, std::nullopt, kGuess, std::nullopt);
  const int64_t* const counts = padded.const_data_ptr<int64_t>();
  if (std::reduce(counts, counts + kGuess) != input.numel()) return std::nullopt;
  int64_t bins = kGuess;
  while (bins > minlength && counts[bins - 1] == 0) --bins;
  return padded.narrow(0, 0, bins).clone();
}

at::Tensor elsewhere(const at::Tensor& input, const Weights& weights, c10::SymInt bins, Dim dim) {
  checked_shape(input, weights, bins, dim);
  return run_elsewhere(kName, input.device(), on_cpu, input, weights, bins, dim);
}

at::Tensor bins_elsewhere(const at::Tensor& input, c10::SymInt minlength) {
  check_ids(input);
  return run_elsewhere(kName, input.device(), bins_on_cpu, input, minlength);
}

struct Bincount : torch::autograd::Function<Bincount> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input,
                            const at::Tensor& weights, const c10::SymInt& bins, Dim dim) {
    at::Tensor out = call_below_autograd(call, input, weights, bins, dim);
    context->save_for_backward({input});
    context->saved_data["bins"] = bins;
    context->saved_data["dim"] = counted_dim(input, dim);
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const at::Tensor input = context->get_saved_variables()[0];
    const auto counted = context->saved_data["dim"].toOptional<int64_t>();
    const int64_t dim = counted.value_or(0);
    const c10::SymInt bins = context->saved_data["bins"].toSymInt();

    // Skipped ids read bin 0, so make sure that there is one.
    at::Tensor grad = grads[0];
    if (bins.maybe_as_int().value_or(0) == 0) {
      std::vector<int64_t> padding(2 * (grad.dim() - dim));
      padding.back() = 1;
      grad = at::constant_pad_nd(grad, padding);
    }
    const at::Tensor ids = (counted ? input : input.flatten()).to(at::kLong);
    const at::Tensor skipped = ids.lt(0).logical_or(ids.ge(bins));
    const at::Tensor gathered = grad.gather(dim, ids.masked_fill(skipped, 0));
    return {{}, gathered.masked_fill(skipped, 0).reshape_symint(input.sym_sizes()), {}, {}};
  }
};

at::Tensor with_autograd(const at::Tensor& input, const Weights& weights, c10::SymInt bins,
                         Dim dim) {
  return weights && needs_derivative(*weights)
             ? Bincount::apply(input, *weights, bins, dim)
             : call_below_autograd(call, input, weights, bins, dim);
}

at::Tensor with_optional_size(const at::Tensor& input, const Weights& weights,
                              c10::SymInt minlength, std::optional<c10::SymInt> size, Dim dim) {
  check(input, weights, dim);
  check_not_negative("minlength", minlength);
  TORCH_CHECK_VALUE(minlength.maybe_as_int().value_or(0) <= kMaxBins, kName, ": minlength is ",
                    minlength, ", but the limit is ", kMaxBins, " bins");
  if (size) {
    TORCH_CHECK_VALUE(minlength.sym_eq(0).expect_true(__FILE__, __LINE__), kName, ": minlength is ",
                      minlength, ", but must be 0 when size is given");
    check_not_negative("size", *size);
    return call(input, weights, *size, dim);
  }
  if (input.sym_numel().maybe_as_int() == 0) return call(input, weights, minlength, dim);
  const bool plain_cpu_tensor =
      input.is_cpu() && !at::isTensorSubclassLike(input) && !input.is_neg();
  if (plain_cpu_tensor && !has_weights(weights) && !dim) {
    if (auto counts = count_in_one_pass(input, minlength.expect_int())) return *counts;
  }
  // While tracing, item() gives an unbacked symbol.
  const c10::SymInt bins = call_bins(input, minlength).item().toSymInt();
  TORCH_CHECK_VALUE(bins.sym_ge(0).expect_true(__FILE__, __LINE__), kName, ": input holds the id ",
                    bins, ", but ids must not be negative unless size is given");
  return call(input, weights, bins, dim);
}

at::Tensor with_tensor_size(const at::Tensor& input, const Weights& weights, c10::SymInt minlength,
                            const at::Tensor& size, Dim dim) {
  // torch.ops passes None to this overload as an undefined tensor.
  if (!size.defined()) return with_optional_size(input, weights, minlength, std::nullopt, dim);
  check_ids(input);
  check_tensor(kName, {size, "size"}, Dtypes<int32_t, int64_t>());
  TORCH_CHECK_VALUE(size.dim() == 0, kName, ": size has shape ", size.sym_sizes(),
                    ", but must be an int or a 0-d tensor");
  TORCH_CHECK_VALUE(size.is_cpu() || size.device() == input.device(), kName, ": size is on ",
                    size.device(), ", but must be on the CPU or on the device of input, ",
                    input.device());
  return with_optional_size(input, weights, minlength, size.item().toSymInt(), dim);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  // torch.ops tries overloads in this order, and would read any one-element tensor as an int.
  m.def(
      "bincount.tensor_size(Tensor input, Tensor? weights=None, SymInt minlength=0, *, "
      "Tensor size, int? dim=None) -> Tensor",
      {at::Tag::pt2_compliant_tag});
  m.def(
      "bincount(Tensor input, Tensor? weights=None, SymInt minlength=0, *, "
      "SymInt? size=None, int? dim=None) -> Tensor",
      {at::Tag::pt2_compliant_tag});
  m.impl("bincount.tensor_size", c10::DispatchKey::CompositeImplicitAutograd,
         TORCH_FN(with_tensor_size));
  m.impl(kName, c10::DispatchKey::CompositeImplicitAutograd, TORCH_FN(with_optional_size));

  m.def("_bincount(Tensor input, Tensor? weights, SymInt bins, int? dim) -> Tensor",
        {at::Tag::pt2_compliant_tag});
  m.impl(kFixedName, c10::kCPU, TORCH_FN(on_cpu));
  m.impl(kFixedName, c10::kMeta, TORCH_FN(checked_output));
  m.impl(kFixedName, c10::DispatchKey::CompositeExplicitAutograd, TORCH_FN(elsewhere));
  m.impl(kFixedName, c10::DispatchKey::Autograd, TORCH_FN(with_autograd));

  m.def("_bincount_bins(Tensor input, SymInt minlength) -> Tensor", {at::Tag::pt2_compliant_tag});
  m.impl(kBinsName, c10::kCPU, TORCH_FN(bins_on_cpu));
  m.impl(kBinsName, c10::kMeta, TORCH_FN(checked_bins_output));
  m.impl(kBinsName, c10::DispatchKey::CompositeExplicitAutograd, TORCH_FN(bins_elsewhere));
  m.impl(kBinsName, c10::DispatchKey::Autograd, torch::CppFunction::makeFallthrough());
}

}  // namespace torch_ascend_ops::bincount
