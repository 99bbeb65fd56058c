// Defines a RealFunction and its gradient, with derivatives of every order and autocast.
#pragma once

#include "common/derivatives.h"
#include "common/real_function.h"
#include "cpu/definition.h"
#include "cpu/elementwise.h"

namespace torch_ascend_ops {

// Rules gives:
//   kernels()            its RealKernels
//   log_slope(b, input)  two differentiable factors whose product is b y'' / y'
template <typename Op, typename Rules>
class RealDefinition {
  using Gradient = GradientOf<Op>;

 public:
  static void define(torch::Library& library) {
    Definition<Op, fill>::define(library, "Tensor input", TORCH_FN(with_autograd));
    Definition<Gradient, fill_gradient>::define(library, "Tensor grad, Tensor input",
                                                TORCH_FN(gradient_with_autograd));
    for (const c10::DispatchKey key : c10::autocast_dispatch_keyset) {
      library.impl(Op::kName, key, TORCH_FN(with_autocast));
    }
  }

 private:
  static constexpr int64_t kElementsPerThread = 8192;

  static void fill(const at::Tensor& out, const at::Tensor& input) {
    map_elements(Rules::kernels().values, kElementsPerThread, out,
                 input.is_floating_point() ? input : out.copy_(input));
  }

  static void fill_gradient(const at::Tensor& out, const at::Tensor& grad,
                            const at::Tensor& input) {
    map_elements(Rules::kernels().gradients, kElementsPerThread, out, grad, input);
  }

  static at::Tensor with_autocast(const at::Tensor& input) {
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    const bool is_half = input.scalar_type() == at::kHalf || input.scalar_type() == at::kBFloat16;
    return Op::call(is_half ? input.to(at::kFloat) : input);
  }

  struct Backward : BackwardRule<Backward> {
    static variable_list backward(AutogradContext* context, const variable_list& grads) {
      return {Gradient::call(grads[0], context->get_saved_variables()[0])};
    }
  };

  static at::Tensor with_autograd(const at::Tensor& input) {
    at::Tensor out = Op::call_below_autograd(input);
    record<Backward>(out, input, [&](auto& context) { context.save_for_backward({input}); });
    if (const at::Tensor change = tangent(input); change.defined()) {
      set_tangent(out, Gradient::call(change, primal(input)));
    }
    return out;
  }

  // a * b * the second derivative.
  static at::Tensor curvature(const at::Tensor& a, const at::Tensor& b, const at::Tensor& input) {
    const auto dtype = at::promote_types(input.scalar_type(), at::kFloat);
    const at::Tensor x = input.to(dtype);
    const at::Tensor first = Gradient::call(a.to(dtype), x);
    const auto [second, third] = Rules::log_slope(b.to(dtype), x);
    // A zero a or b wins over an infinite factor. Elsewhere it stays in the graph, because
    // Hessian-vector products differentiate with respect to a b that is zero.
    const at::Tensor masked =
        a.eq(0).logical_or(b.eq(0)).logical_and(first.mul(second).mul(third).isnan());
    const auto factor = [&](const at::Tensor& value) { return value.masked_fill(masked, 0); };
    return factor(first).mul(factor(second)).mul(factor(third)).to(input.scalar_type());
  }

  struct SecondBackward : BackwardRule<SecondBackward> {
    static variable_list backward(AutogradContext* context, const variable_list& grads) {
      const variable_list saved = context->get_saved_variables();
      variable_list results(2);
      if (context->needs_input_grad(0)) results[0] = Gradient::call(grads[0], saved[1]);
      if (context->needs_input_grad(1)) results[1] = curvature(saved[0], grads[0], saved[1]);
      return results;
    }
  };

  static at::Tensor gradient_with_autograd(const at::Tensor& grad, const at::Tensor& input) {
    at::Tensor out = Gradient::call_below_autograd(grad, input);
    record<SecondBackward>(out, {grad, input},
                           [&](auto& context) { context.save_for_backward({grad, input}); });
    at::Tensor total;
    if (const at::Tensor change = tangent(grad); change.defined()) {
      total = Gradient::call(change, primal(input));
    }
    if (const at::Tensor change = tangent(input); change.defined()) {
      const at::Tensor term = curvature(primal(grad), change, primal(input));
      total = total.defined() ? total.add(term) : term;
    }
    if (total.defined()) set_tangent(out, total);
    return out;
  }
};

}  // namespace torch_ascend_ops
