#include "ops/bincount/op.h"

#include "common/autograd.h"
#include "common/definition.h"
#include "ops/bincount/cpu/bincount.h"

namespace torch_ascend_ops::bincount {
namespace {

void fill(const at::Tensor& out, const at::Tensor& input, const Weights& weights, c10::SymInt,
          Dim dim, Dtype) {
  fill_histograms(out, input, weights.value_or(at::Tensor()), counted_dim(input, dim));
}

void fill_bins(const at::Tensor& out, const at::Tensor& input, c10::SymInt minlength) {
  const int64_t needed = bins_needed(input);
  *out.mutable_data_ptr<int64_t>() = needed < 0 ? needed : std::max(needed, minlength.expect_int());
}

void fill_gathered(const at::Tensor& out, const at::Tensor& grad, const at::Tensor& input,
                   Dim dim) {
  gather_bins(out, grad.reshape(three_sizes(grad, counted_dim(input, dim))), input);
}

struct BincountBackward : BackwardRule<BincountBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const Dim dim = context->saved_data["dim"].toOptional<int64_t>();
    const at::Tensor grad = grads[0].to(context->saved_data["dtype"].toScalarType());
    return {Gather::call(grad, context->get_saved_variables()[0], dim)};
  }
};

at::Tensor with_autograd(const at::Tensor& input, const Weights& weights, c10::SymInt bins, Dim dim,
                         Dtype dtype) {
  at::Tensor out = Bincount::call_below_autograd(input, weights, bins, dim, dtype);
  if (!is_given(weights)) return out;
  record<BincountBackward>(out, *weights, [&](auto& context) {
    context.save_for_backward({input});
    context.saved_data["dim"] = dim;
    context.saved_data["dtype"] = weights->scalar_type();
  });
  if (const at::Tensor change = tangent(*weights); change.defined()) {
    set_tangent(out, Bincount::call(input, change, bins, dim, dtype));
  }
  return out;
}

struct GatherBackward : BackwardRule<GatherBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    return {Bincount::call(context->get_saved_variables()[0], grads[0],
                           context->saved_data["bins"].toSymInt(),
                           context->saved_data["dim"].toOptional<int64_t>(), std::nullopt)};
  }
};

at::Tensor gather_with_autograd(const at::Tensor& grad, const at::Tensor& input, Dim dim) {
  at::Tensor out = Gather::call_below_autograd(grad, input, dim);
  record<GatherBackward>(out, grad, [&](auto& context) {
    context.save_for_backward({input});
    context.saved_data["bins"] = Gather::bins(grad, input, dim);
    context.saved_data["dim"] = dim;
  });
  if (const at::Tensor change = tangent(grad); change.defined()) {
    set_tangent(out, Gather::call(change, input, dim));
  }
  return out;
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<Bincount, fill>::define(
      m, "Tensor input, Tensor? weights, SymInt bins, int? dim, ScalarType? dtype=None",
      with_autograd);
  Definition<BinsNeeded, fill_bins>::define(m, "Tensor input, SymInt minlength");
  Definition<Gather, fill_gathered>::define(m, "Tensor grad, Tensor input, int? dim",
                                            gather_with_autograd);
}

}  // namespace torch_ascend_ops::bincount
