#include "ops/ndtri/op.h"

#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include "common/fallback.h"
#include "cpu/elementwise.h"
#include "ops/ndtri/cpu_kernel.h"

namespace torch_ascend_ops::ndtri {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr int64_t kElementsPerThread = 8192;

at::Tensor on_cpu(const at::Tensor& input) {
  at::Tensor out = checked_output(input);
  map_elements(CPU_KERNEL(quantiles), kElementsPerThread, out,
               input.is_floating_point() ? input : out.copy_(input));
  return out;
}

at::Tensor backward_on_cpu(const at::Tensor& grad, const at::Tensor& input) {
  at::Tensor out = checked_backward_output(grad, input);
  map_elements(CPU_KERNEL(gradients), kElementsPerThread, out, grad, input);
  return out;
}

at::Tensor elsewhere(const at::Tensor& input) {
  check(input);
  return run_elsewhere(kName, input.device(), on_cpu, input);
}

at::Tensor backward_elsewhere(const at::Tensor& grad, const at::Tensor& input) {
  check_backward(grad, input);
  return run_elsewhere(kName, input.device(), backward_on_cpu, grad, input);
}

struct Ndtri : torch::autograd::Function<Ndtri> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input) {
    context->save_for_backward({input});
    return call_below_autograd(call, input);
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    return {call_backward(grads[0], context->get_saved_variables()[0])};
  }
};

struct NdtriGradient : torch::autograd::Function<NdtriGradient> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& grad,
                            const at::Tensor& input) {
    context->save_for_backward({grad, input});
    return call_below_autograd(call_backward, grad, input);
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const variable_list saved = context->get_saved_variables();
    return {context->needs_input_grad(0) ? call_backward(grads[0], saved[1]) : at::Tensor(),
            context->needs_input_grad(1) ? curvature(saved[0], grads[0], saved[1]) : at::Tensor()};
  }

  // a * b * y'', where y'' = y * y' * y'.
  static at::Tensor curvature(const at::Tensor& a, const at::Tensor& b, const at::Tensor& input) {
    const auto dtype = at::promote_types(input.scalar_type(), at::kFloat);
    const at::Tensor p = input.to(dtype);
    const at::Tensor first = call_backward(a.to(dtype), p);
    const at::Tensor second = call_backward(b.to(dtype), p);
    const at::Tensor y = call(p);
    // A zero a or b wins over an infinite factor. Elsewhere it stays in the graph, because
    // Hessian-vector products differentiate with respect to a b that is zero.
    const at::Tensor masked =
        a.eq(0).logical_or(b.eq(0)).logical_and(first.mul(second).mul(y).isnan());
    const auto factor = [&](const at::Tensor& value) { return value.masked_fill(masked, 0); };
    return factor(first).mul(factor(second)).mul(factor(y)).to(input.scalar_type());
  }
};

at::Tensor with_autograd(const at::Tensor& input) {
  return needs_derivative(input) ? Ndtri::apply(input) : call_below_autograd(call, input);
}

at::Tensor backward_with_autograd(const at::Tensor& grad, const at::Tensor& input) {
  return needs_derivative(grad) || needs_derivative(input)
             ? NdtriGradient::apply(grad, input)
             : call_below_autograd(call_backward, grad, input);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  m.def("ndtri(Tensor input) -> Tensor", {at::Tag::pt2_compliant_tag});
  m.impl(kName, c10::kCPU, TORCH_FN(on_cpu));
  m.impl(kName, c10::kMeta, TORCH_FN(checked_output));
  m.impl(kName, c10::DispatchKey::CompositeExplicitAutograd, TORCH_FN(elsewhere));
  m.impl(kName, c10::DispatchKey::Autograd, TORCH_FN(with_autograd));

  m.def("_ndtri_backward(Tensor grad, Tensor input) -> Tensor", {at::Tag::pt2_compliant_tag});
  m.impl(kBackwardName, c10::kCPU, TORCH_FN(backward_on_cpu));
  m.impl(kBackwardName, c10::kMeta, TORCH_FN(checked_backward_output));
  m.impl(kBackwardName, c10::DispatchKey::CompositeExplicitAutograd, TORCH_FN(backward_elsewhere));
  m.impl(kBackwardName, c10::DispatchKey::Autograd, TORCH_FN(backward_with_autograd));
}

}  // namespace torch_ascend_ops::ndtri
