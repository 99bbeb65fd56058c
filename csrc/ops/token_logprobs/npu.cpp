#include <ATen/TensorUtils.h>

#include "include/ops/token_logprobs/aclnn.h"
#include "npu/kernel.h"
#include "ops/token_logprobs/op.h"

namespace torch_ascend_ops::token_logprobs {
namespace {

// A 3-D view whose matrices span the dimensions from `split` on, if the C functions take it.
std::optional<at::Tensor> view_as_batch(In tensor, int64_t split) {
  const at::IntArrayRef sizes = tensor.sizes();
  const at::DimVector shape{c10::multiply_integers(sizes.slice(0, split)),
                            c10::multiply_integers(sizes.slice(split, sizes.size() - 1 - split)),
                            sizes.back()};
  const auto strides = at::detail::computeStride(sizes, tensor.strides(), shape);
  if (!strides) return std::nullopt;
  const at::Tensor view = tensor.as_strided(shape, *strides);
  return npu::view_as_matrix(view.select(0, 0)) ? std::optional(view) : std::nullopt;
}

// The logits and the mask, as batches of as few matrices as need no copy.
struct Batches {
  Batches(In given, Bitmask bitmask) {
    at::Tensor x = in_base_format(given), words;
    if (is_given(bitmask)) {
      const at::Tensor needed = needed_words(in_base_format(*bitmask), x.size(-1));
      words = expand_rows(with_contiguous_rows(needed, x.size(-1)), x);
    }
    if (find_views(x, words)) return;
    if (!find_views(x, {})) x = x.contiguous();
    if (!find_views(x, words)) find_views(x, words.contiguous());
  }

  bool find_views(In x, In words) {
    for (int64_t split = 0; split < x.dim(); ++split) {
      const std::optional<at::Tensor> view = view_as_batch(x, split);
      if (!view || (words.defined() && !(mask = view_as_batch(words, split)))) continue;
      logits = *view;
      return true;
    }
    return false;
  }

  aclTensor* describe_mask(npu::Call& call) const {
    return mask ? call.describe_matrix(*mask) : nullptr;
  }

  at::Tensor logits;
  std::optional<at::Tensor> mask;
};

at::Tensor dense(In tensor) {
  return in_base_format(tensor).contiguous();
}

void launch_forward(const Outputs& out, In logits, In ids, double temperature, Bitmask bitmask) {
  const Batches batches(logits, bitmask);
  const at::Tensor tokens = dense(ids);
  npu::Call call;
  call.run(ACLNN(TokenLogprobs), call.describe_matrix(batches.logits), call.describe_flat(tokens),
           temperature, batches.describe_mask(call), call.describe_flat(std::get<0>(out)),
           call.describe_flat(std::get<1>(out)), call.describe_flat(std::get<2>(out)));
}

void launch_backward(In out, In grad_logprobs, In grad_entropy, In statistics, In logits, In ids,
                     double temperature, Bitmask bitmask) {
  const Batches batches(logits, bitmask);
  const at::Tensor of_logprobs = dense(grad_logprobs), of_entropy = dense(grad_entropy);
  const at::Tensor saved = dense(statistics), tokens = dense(ids);
  npu::Call call;
  call.run(ACLNN(TokenLogprobsBackward), call.describe_flat(of_logprobs),
           call.describe_flat(of_entropy), call.describe_flat(saved),
           call.describe_matrix(batches.logits), call.describe_flat(tokens), temperature,
           batches.describe_mask(call), call.describe(out, batches.logits.sizes()));
}

FallbackReason forward_limit(In logits, In, double temperature, Bitmask) {
  const FallbackReason reason = npu::fallback_reason(logits.scalar_type(), ascend::kRealDtypes);
  return reason ? reason : temperature_limit(temperature);
}

FallbackReason backward_limit(In, In, In, In logits, In ids, double temperature, Bitmask bitmask) {
  return forward_limit(logits, ids, temperature, bitmask);
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<Forward, forward_limit, launch_forward>::register_in(m);
  npu::Kernel<Backward, backward_limit, launch_backward>::register_in(m);
}

}  // namespace torch_ascend_ops::token_logprobs
