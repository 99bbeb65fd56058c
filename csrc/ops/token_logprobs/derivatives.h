// Forward mode and second derivatives, in stock operators. Autograd supplies the higher orders.
// Unlike the gradient, these allocate several tensors of the logits' size.
#pragma once

#include <ATen/ops/arange.h>

#include "ops/apply_bitmask/op.h"
#include "ops/token_logprobs/op.h"
#include "ops/token_logprobs/scale.h"

namespace torch_ascend_ops::token_logprobs {

class Softmax {
 public:
  Softmax(In logits, In ids, double temperature, Bitmask bitmask)
      : ids_(ids), length_(logits.sym_size(-1)), temperature_(temperature) {
    at::Tensor x = logits.to(result_dtype(logits));
    if (is_given(bitmask)) x = apply_bitmask::ApplyBitmask::call(x, *bitmask, {}, {}, false);
    is_forbidden_ = x.eq(-INFINITY);
    const Scale<double> scale = scale_for(temperature);
    x = x.mul(scale.shrink);
    if (TORCH_GUARD_OR_TRUE(length_.sym_ne(0))) x = x.sub(x.detach().amax(-1, true));
    const at::Tensor log_p = x.div(scale.divisor).log_softmax(-1);
    p_ = log_p.exp();
    const at::Tensor finite = log_p.masked_fill(p_.eq(0), 0);
    centred_ = finite.sub(mean(finite));
  }

  // How the log-probabilities and the entropy change along `direction`.
  TwoTensors along(In direction) const {
    const at::Tensor v = scaled(direction);
    const at::Tensor columns = at::arange(length_, ids_.options().dtype(at::kLong));
    const at::Tensor at_id = v.masked_fill(columns.ne(ids_.unsqueeze(-1)), 0).sum(-1);
    return {for_valid_ids(at_id.sub(mean(v).squeeze(-1))), mean(centred_.mul(v)).squeeze(-1).neg()};
  }

  // How the gradient for these upstream gradients changes along `direction`.
  at::Tensor hessian_times(In grad_logprobs, In grad_entropy, In direction) const {
    const at::Tensor v = scaled(direction), change = v.sub(mean(v));
    const at::Tensor of_logprobs = for_valid_ids(grad_logprobs).unsqueeze(-1);
    const at::Tensor of_entropy = grad_entropy.unsqueeze(-1);
    const at::Tensor bend = change.mul(centred_).add(change).sub(mean(centred_.mul(v)));
    const at::Tensor product =
        p_.mul(of_logprobs.mul(change).add(of_entropy.mul(bend))).div(-temperature_);
    // Mask an unused row only where it is NaN, because masking cuts it from the graph.
    const at::Tensor is_unused = of_logprobs.eq(0).logical_and(of_entropy.eq(0));
    return product.masked_fill(is_unused.logical_and(product.isnan()).logical_or(is_forbidden_), 0);
  }

 private:
  at::Tensor mean(In x) const { return p_.mul(x).sum(-1, true); }

  at::Tensor scaled(In direction) const {
    return direction.to(p_.scalar_type()).masked_fill(is_forbidden_, 0).div(temperature_);
  }

  // 0 for padding, and NaN for an id past the row unless the value is 0.
  at::Tensor for_valid_ids(In values) const {
    const at::Tensor is_past = ids_.ge(length_).logical_and(values.ne(0));
    return values.masked_fill(ids_.lt(0), 0).masked_fill(is_past, NAN);
  }

  at::Tensor ids_;
  c10::SymInt length_;
  double temperature_;
  at::Tensor is_forbidden_, p_;
  at::Tensor centred_;  // log p plus the entropy.
};

}  // namespace torch_ascend_ops::token_logprobs
