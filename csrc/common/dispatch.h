// Calling our own operators through the dispatcher, as autograd and composite kernels must.
#pragma once

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/GradMode.h>

#include <string>

namespace torch_ascend_ops {

template <typename Signature>
c10::TypedOperatorHandle<Signature> find_operator(const std::string& name) {
  return c10::Dispatcher::singleton()
      .findSchemaOrThrow(("torch_ascend_ops::" + name).c_str(), "")
      .template typed<Signature>();
}

template <typename Call, typename... Arguments>
at::Tensor call_below_autograd(Call call, const Arguments&... arguments) {
  const at::AutoDispatchBelowADInplaceOrView guard;
  return call(arguments...);
}

// A call that needs no derivative skips the cost of an autograd node. A forward-mode tangent
// counts, so that it is refused by the node and never silently dropped.
inline bool needs_derivative(const at::Tensor& tensor) {
  return tensor.defined() && ((tensor.requires_grad() && c10::GradMode::is_enabled()) ||
                              tensor._fw_grad(/*level=*/0).defined());
}

}  // namespace torch_ascend_ops
