#include "ops/token_logprobs/op.h"

#include <ATen/ops/zeros_like.h>

#include <vector>

#include "common/autograd.h"
#include "common/definition.h"
#include "ops/token_logprobs/cpu/tiles.h"
#include "ops/token_logprobs/derivatives.h"

namespace torch_ascend_ops::token_logprobs {

FallbackReason temperature_limit(double temperature) {
  if (suits_float32(temperature)) return std::nullopt;
  return "a temperature below 2^-60 or above 2^60 needs float64 arithmetic";
}

namespace {

void fill_results(const Outputs& out, In logits, In ids, double temperature, Bitmask bitmask) {
  const auto& [logprobs, entropy, statistics] = out;
  if (logits.numel() == 0) return fill_for_empty_rows(out, ids);
  const Tiles tiles(logits, ids, temperature, bitmask);
  const Results all{logprobs.data_ptr(), entropy.data_ptr(), statistics.data_ptr(), 0};
  const auto finish_rows = [&](const Partial* partials, int64_t top, int64_t rows) {
    CPU_KERNEL(finish)(tiles.call, partials, tiles.ids() + top, rows, tiles.pieces,
                       {all.logprobs, all.entropy, all.statistics, top});
  };
  if (tiles.pieces == 1) {
    return tiles.for_each([&](const Logits& tile, int64_t top) {
      Partial partials[kMaxTileRows];
      CPU_KERNEL(summarize)(tiles.call, tile, partials, 1);
      finish_rows(partials, top, tile.rows);
    });
  }
  std::vector<Partial> partials(tiles.rows * tiles.pieces);
  tiles.for_each([&](const Logits& tile, int64_t top) {
    Partial* const first = &partials[top * tiles.pieces + tile.first_column / kPiece];
    CPU_KERNEL(summarize)(tiles.call, tile, first, tiles.pieces);
  });
  constexpr int64_t kPartialsPerThread = 2048;
  at::parallel_for(0, tiles.rows, at::divup(kPartialsPerThread, tiles.pieces),
                   [&](int64_t top, int64_t end) {
                     finish_rows(&partials[top * tiles.pieces], top, end - top);
                   });
}

void fill_gradient(In out, In grad_logprobs, In grad_entropy, In statistics, In logits, In ids,
                   double temperature, Bitmask bitmask) {
  if (out.numel() == 0) return;
  const Tiles tiles(logits, ids, temperature, bitmask);
  const auto dtype = result_dtype(logits);
  const at::Tensor of_logprobs = dense_as(grad_logprobs, dtype);
  const at::Tensor of_entropy = dense_as(grad_entropy, dtype), saved = dense_as(statistics, dtype);
  char* const data = static_cast<char*>(out.data_ptr());
  tiles.for_each([&](const Logits& tile, int64_t top) {
    CPU_KERNEL(differentiate)(
        tiles.call, tile,
        {of_logprobs.const_data_ptr(), of_entropy.const_data_ptr(), saved.const_data_ptr(), top},
        data + (top * tiles.call.length + tile.first_column) * out.element_size());
  });
}

std::optional<at::Tensor> if_defined(In tensor) {
  return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

struct TokenLogprobsBackward : BackwardRule<TokenLogprobsBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const variable_list saved = context->get_saved_variables();
    return {Backward::call(grads[0], grads[1], saved[0], saved[1], saved[2],
                           context->saved_data["temperature"].toDouble(), if_defined(saved[3]))};
  }
};

Outputs results_with_autograd(In logits, In ids, double temperature, Bitmask bitmask) {
  const Outputs out = Forward::call_below_autograd(logits, ids, temperature, bitmask);
  record<TokenLogprobsBackward>({std::get<0>(out), std::get<1>(out)}, logits, [&](auto& context) {
    context.save_for_backward({std::get<2>(out), logits, ids, bitmask.value_or(at::Tensor())});
    context.saved_data["temperature"] = temperature;
  });
  if (const at::Tensor change = tangent(logits); change.defined()) {
    const auto [of_logprobs, of_entropy] =
        Softmax(primal(logits), ids, temperature, bitmask).along(change);
    set_tangent(std::get<0>(out), of_logprobs);
    set_tangent(std::get<1>(out), of_entropy);
  }
  return out;
}

// The statistics follow from the logits, so the derivative by those includes theirs.
struct TokenLogprobsDoubleBackward : BackwardRule<TokenLogprobsDoubleBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const variable_list saved = context->get_saved_variables();
    const Softmax softmax(saved[2], saved[3], context->saved_data["temperature"].toDouble(),
                          if_defined(saved[4]));
    variable_list results(3);
    if (context->needs_input_grad(0) || context->needs_input_grad(1))
      std::tie(results[0], results[1]) = softmax.along(grads[0]);
    if (context->needs_input_grad(2))
      results[2] = softmax.hessian_times(saved[0], saved[1], grads[0]);
    return results;
  }
};

at::Tensor gradient_with_autograd(In grad_logprobs, In grad_entropy, In statistics, In logits,
                                  In ids, double temperature, Bitmask bitmask) {
  const at::Tensor out = Backward::call_below_autograd(grad_logprobs, grad_entropy, statistics,
                                                       logits, ids, temperature, bitmask);
  record<TokenLogprobsDoubleBackward>(
      out, {grad_logprobs, grad_entropy, logits}, [&](auto& context) {
        context.save_for_backward(
            {grad_logprobs, grad_entropy, logits, ids, bitmask.value_or(at::Tensor())});
        context.saved_data["temperature"] = temperature;
      });

  at::Tensor total;
  const at::Tensor of_logprobs = tangent(grad_logprobs), of_entropy = tangent(grad_entropy);
  if (of_logprobs.defined() || of_entropy.defined()) {
    total = Backward::call(of_logprobs.defined() ? of_logprobs : at::zeros_like(of_entropy),
                           of_entropy.defined() ? of_entropy : at::zeros_like(of_logprobs),
                           statistics, primal(logits), ids, temperature, bitmask);
  }
  if (const at::Tensor change = tangent(logits); change.defined()) {
    const at::Tensor term = Softmax(primal(logits), ids, temperature, bitmask)
                                .hessian_times(primal(grad_logprobs), primal(grad_entropy), change);
    total = total.defined() ? term.add(total) : term;
  }
  if (total.defined()) set_tangent(out, total.to(out.scalar_type()));
  return out;
}

TwoTensors without_statistics(In logits, In ids, double temperature, Bitmask bitmask) {
  // Under vmap, only this check sees the shapes that the caller gave.
  check_inputs(logits, ids, temperature, bitmask);
  const auto [logprobs, entropy, statistics] = Forward::call(logits, ids, temperature, bitmask);
  return {logprobs, entropy};
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<Forward, fill_results>::define(
      m, "Tensor logits, Tensor ids, float temperature, Tensor? bitmask", results_with_autograd);
  Definition<Backward, fill_gradient>::define(
      m,
      "Tensor grad_logprobs, Tensor grad_entropy, Tensor statistics, Tensor logits, Tensor ids, "
      "float temperature, Tensor? bitmask",
      gradient_with_autograd);
  define_schema(m, kTokenLogprobs,
                "(Tensor logits, Tensor ids, *, float temperature=1.0, Tensor? bitmask=None) -> "
                "(Tensor logprobs, Tensor entropy)");
  implement_composite(m, kTokenLogprobs, without_statistics);
}

}  // namespace torch_ascend_ops::token_logprobs
