// Autograd kernels, written as torch's own are: call below autograd, record a node, set a tangent.
// torch::autograd::Function::apply would refuse torch.func and forward mode.
#pragma once

#include <torch/csrc/autograd/custom_function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <algorithm>

namespace torch_ascend_ops {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Base class of backward formulas. They only call operators, so compiled autograd may trace them.
template <typename Rule>
struct BackwardRule : torch::autograd::Function<Rule> {
  static constexpr bool is_traceable = true;
};

// Older releases of torch hold nodes in a shared_ptr.
template <typename Node, typename Pointer = decltype(torch::autograd::Edge::function)>
auto make_node() {
  if constexpr (std::is_same_v<Pointer, std::shared_ptr<torch::autograd::Node>>) {
    return std::shared_ptr<Node>(new Node(), [](auto* node) { deleteNode(node); });
  } else {
    return c10::make_intrusive<Node>();
  }
}

// If an input needs a gradient, calls save(context) and gives `outputs` a grad_fn that runs
// Rule::backward, which must return a gradient for each of `inputs`.
template <typename Rule, typename Save>
void record(at::TensorList outputs, at::TensorList inputs, Save save) {
  if (!c10::GradMode::is_enabled() || std::ranges::none_of(inputs, &at::Tensor::requires_grad)) {
    return;
  }
  const auto node = make_node<torch::autograd::CppNode<Rule>>();
  node->set_ctx_grad_fn(node);
  node->set_next_edges(torch::autograd::collect_next_edges(inputs));
  node->is_variable_input_.assign(inputs.size(), true);
  for (const at::Tensor& input : inputs) node->input_info_.emplace_back(input);
  save(node->ctx_);
  for (const at::Tensor& out : outputs) {
    torch::autograd::set_history(out, node);
    node->output_info_.emplace_back(out);
  }
  node->save_variables_to_ctx();
}

// Undefined outside forward mode.
inline at::Tensor tangent(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  // make_dual accepts a tangent of another dtype.
  const at::Tensor& given = tensor._fw_grad(/*level=*/0);
  return given.defined() ? given.to(tensor.scalar_type()) : given;
}

inline at::Tensor primal(const at::Tensor& tensor) {
  return tensor._fw_grad(/*level=*/0).defined() ? tensor._fw_primal(/*level=*/0) : tensor;
}

inline void set_tangent(const at::Tensor& out, const at::Tensor& value) {
  out._set_fw_grad(value, /*level=*/0, /*is_inplace_op=*/false);
}

}  // namespace torch_ascend_ops
