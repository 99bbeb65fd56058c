// Defines an operator for every device, from its checks and its CPU kernel.
#pragma once

#include <ATen/core/PythonFallbackKernel.h>
#include <torch/library.h>

#include "common/operator.h"
#include "cpu/allocation.h"

namespace torch_ascend_ops {

constexpr auto kComposite = c10::DispatchKey::CompositeImplicitAutograd;
constexpr auto kEveryDevice = c10::DispatchKey::CompositeExplicitAutograd;
// The first key that a call with a Python subclass or mode reaches, even in inference mode.
constexpr auto kAbovePython = c10::DispatchKey::PythonTLSSnapshot;
constexpr c10::DispatchKeySet kBelowPythonSnapshot(c10::DispatchKeySet::FULL_AFTER, kAbovePython);

template <typename... Parts>
void define_schema(torch::Library& library, const Parts&... parts) {
  library.def(c10::str(parts...).c_str(), {at::Tag::pt2_compliant_tag});
}

// Composite operators normally decompose at the Autograd key. Without that key, as in inference
// mode, DTensor would receive the whole call, for which it has no rule.
inline void decompose_above_python(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                                   torch::jit::Stack* stack) {
  if (!keys.has_any(c10::autograd_dispatch_keyset)) {
    return op.callBoxedForDispatchKey(kComposite, *stack);
  }
  const at::impl::MaybeSetTLSOnEntryGuard snapshot;
  op.redispatchBoxed(keys & kBelowPythonSnapshot, stack);
}

// Implements a public operator that only calls others, whose rules then serve it too.
template <typename Kernel>
void implement_composite(torch::Library& library, const char* name, Kernel kernel) {
  library.impl(name, kComposite, kernel);
  library.impl(name, kAbovePython,
               torch::CppFunction::makeFromBoxedFunction<decompose_above_python>());
  library.impl(name, c10::DispatchKey::FuncTorchBatchedDecomposition, kernel);
}

// Fill(out, arguments...) writes every element of a new, dense result. Kernels are registered as
// plain pointers: TORCH_FN would compile a boxing wrapper for each, not one for each signature.
template <typename Op, auto Fill>
class Definition;

template <typename Op, typename Output, typename... Arguments,
          void (*Fill)(const Output&, Arguments...)>
class Definition<Op, Fill> {
 public:
  // `parameters` is in schema syntax. Without `autograd`, the result has no derivative.
  template <typename Autograd = torch::CppFunction>
  static void define(torch::Library& library, const std::string& parameters,
                     Autograd autograd = torch::CppFunction::makeFallthrough()) {
    define_schema(library, Op::kName, "(", parameters, ") -> ", Op::kReturns);
    if constexpr (HasComposedForm<Op>) composed_operators().insert(Op::kPublicName);
    library.impl(Op::kName, c10::kCPU, on_cpu);
    library.impl(Op::kName, c10::kMeta, on_meta);
    library.impl(Op::kName, c10::DispatchKey::Autograd, std::move(autograd));
    // This also receives an empty list of tensors, which has no device to dispatch on.
    library.impl(Op::kName, kEveryDevice, elsewhere);
    library.impl(Op::kName, c10::DispatchKey::CompositeImplicitAutogradNestedTensor, elsewhere);
    library.impl(Op::kName, kAbovePython, above_python);
    if constexpr (Op::kHasOut) {
      const std::string into = Op::into_name();
      define_schema(library, into, "(Tensor(a!) out, ", parameters, ") -> Tensor(a!)");
      library.impl(into.c_str(), c10::kCPU, into_on_cpu);
      library.impl(into.c_str(), kEveryDevice, into_elsewhere);
      library.impl(into.c_str(), c10::DispatchKey::Autograd, torch::CppFunction::makeFallthrough());
    }
    // A private operator has no `out` overload: the public one that calls it defines that.
    if constexpr (Op::kHasOut && Op::kName[0] != '_') {
      const std::string name = c10::str(Op::kName, ".out");
      const size_t star = parameters.find(", *");
      define_schema(library, name, "(", parameters.substr(0, star), ", *, Tensor(a!) out",
                    star == parameters.npos ? "" : parameters.substr(star + 3), ") -> Tensor(a!)");
      library.impl(name.c_str(), kComposite, Op::call_with_out);
      library.impl(name.c_str(), c10::DispatchKey::Functionalize, Op::call_with_out);
    }
  }

 private:
  static Output on_cpu(Arguments... arguments) {
    Output out = each(Op::check(arguments...), allocate);
    Fill(out, arguments...);
    return out;
  }

  static Output on_meta(Arguments... arguments) {
    return each(Op::check(arguments...), &Result::allocate);
  }

  // Checks here so that a subclass raises our errors, not its own, and because the meta kernel
  // cannot see a fake tensor's device. The guard and redispatch are as in torch's own kernel.
  static Output above_python(c10::DispatchKeySet keys, Arguments... arguments) {
    static const auto op = find_operator(Op::kName).template typed<Output(Arguments...)>();
    const at::impl::MaybeSetTLSOnEntryGuard snapshot;
    Op::check(arguments...);
    return op.redispatch(keys & kBelowPythonSnapshot, arguments...);
  }

  static Output elsewhere(Arguments... arguments) {
    const auto results = Op::check(arguments...);
    const c10::Device device = first(results).model.device();
    Op::check_capture(device);
    return Op::call_without_kernel(why_no_kernel(device), results, arguments...);
  }

  static const at::Tensor& into_elsewhere(const at::Tensor& out, Arguments... arguments) {
    if (!HasComposedForm<Op> || !can_compose_on(out.device()))
      return Op::into_by_copy(out, arguments...);
    if (!Op::prepare_out(out, arguments...)) return out.copy_(Op::call(arguments...));
    return Op::fill_without_kernel(out, arguments...);
  }

  static const at::Tensor& into_on_cpu(const at::Tensor& out, Arguments... arguments) {
    if (!Op::prepare_out(out, arguments...)) return out.copy_(Op::call(arguments...));
    Fill(out, arguments...);
    return out;
  }
};

}  // namespace torch_ascend_ops
