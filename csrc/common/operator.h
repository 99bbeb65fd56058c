// The base class of operators: the parts that all devices share.
//
// Op derives from Operator<Op, its argument types...>, or from OperatorReturning, and gives:
//   kName         its name in torch.ops
//   kPublicName   the name that users know it by, if that differs
//   kHasOut       true if it can write into a given tensor
//   check(...)    checks the arguments and returns a Result for each output, from metadata alone
//   compose(out, ...)     its composed form, if it has one: stock operators that fill `out`, which
//                         is dense and not empty. The tensors are in base formats
//   composed_limit(...)   why that cannot take a call, other than for a dtype that the device lacks
#pragma once

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/DeviceGuard.h>

#include <string>

#include "common/checks.h"
#include "common/fallback.h"
#include "common/formats.h"
#include "common/out.h"
#include "common/result.h"

namespace torch_ascend_ops {

// `name` may end in ".overload". Without a namespace it is one of ours.
inline c10::OperatorHandle find_operator(std::string_view name) {
  const size_t dot = name.find('.');
  const std::string overload(dot == name.npos ? "" : name.substr(dot + 1));
  const char* const space = name.find("::") == name.npos ? "torch_ascend_ops::" : "";
  return c10::Dispatcher::singleton().findSchemaOrThrow(
      c10::str(space, name.substr(0, dot)).c_str(), overload.c_str());
}

template <typename Op>
concept HasComposedForm = requires { &Op::compose; };

using TwoTensors = std::tuple<at::Tensor, at::Tensor>;

template <typename Op, typename Output, typename... Arguments>
struct OperatorReturning {
  static constexpr char kReturns[] = "Tensor";  // As in a schema.
  static constexpr const char* kPublicName = Op::kName;
  static constexpr bool kHasOut = false;

  // An operator that cannot be graph-captured overrides this to throw during capture.
  static void check_capture(c10::Device) {}

  // The private operator that fills a given tensor. It is never traced.
  static std::string into_name() { return c10::str("_", Op::kPublicName, "_into"); }

  static Output call(Arguments... arguments) {
    static const auto op = find_operator(Op::kName).template typed<decltype(call)>();
    return op.call(arguments...);
  }

  static Output call_below_autograd(Arguments... arguments) {
    const at::AutoDispatchBelowADInplaceOrView guard;
    return call(arguments...);
  }

  static FallbackReason composed_limit(Arguments...) { return std::nullopt; }

  // Runs a checked call that has no kernel, for `reason`: as the composed form, or else on the CPU.
  template <typename Results>
  static Output call_without_kernel(FallbackReason reason, const Results& results,
                                    Arguments... arguments) {
    const c10::Device device = first(results).model.device();
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    if constexpr (HasComposedForm<Op>) {
      if (can_compose_on(device) && !(reason = why_not_composed(arguments...))) {
        const c10::DeviceGuard guard(device);
        Output out = each(results, allocate_in_base_format);
        fill_by_composing(out, arguments...);
        return out;
      }
    }
    announce_cpu_fallback(Op::kPublicName, *reason, device);
    const TensorMap to_cpu = [](const at::Tensor& tensor) { return tensor.cpu(); };
    return each(call(map_tensors(to_cpu, arguments)...),
                [&](const at::Tensor& out) { return out.to(device); });
  }

  // The same for an `out` that prepare_out has accepted.
  static const at::Tensor& fill_without_kernel(const at::Tensor& out, Arguments... arguments) {
    if constexpr (HasComposedForm<Op>) {
      if (has_base_format(out) && !why_not_composed(arguments...)) {
        const c10::DeviceGuard guard(out.device());
        fill_by_composing(out, arguments...);
        return out;
      }
    }
    return out.copy_(call(arguments...));
  }

  // Checks the arguments and `out`, and resizes it. Returns whether a kernel can write it directly.
  static bool prepare_out(const at::Tensor& out, Arguments... arguments) {
    const Result result = Op::check(arguments...);
    const Inputs inputs = Inputs::among(arguments...);
    check_out(Op::kPublicName, result, inputs, out);
    resize_out(Op::kPublicName, result, out);
    return Op::can_fill(result, inputs, out);
  }

  // Override this if the kernels accept other layouts of `out` than a new result would have.
  static bool can_fill(const Result& result, const Inputs& inputs, const at::Tensor& out) {
    return torch_ascend_ops::can_fill(result, inputs, out);
  }

  static const at::Tensor& into_by_copy(const at::Tensor& out, Arguments... arguments) {
    const Result result = Op::check(arguments...);
    check_out(Op::kPublicName, result, Inputs::among(arguments...), out);
    const at::Tensor values = call(arguments...);
    resize_out(Op::kPublicName, result, out);
    return copy_out(out, values);
  }

  // Tracers see a plain call and a copy, so the `out` overloads need no rules of their own. An
  // operator with keyword options overrides this, because in a schema those follow `out`.
  static at::Tensor& call_with_out(Arguments... arguments, at::Tensor& out) {
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    if (any_is_wrapped(Inputs::among(arguments...), out) || out.is_conj() || out.is_neg()) {
      into_by_copy(out, arguments...);
    } else {
      static const auto into = find_operator(into_name()).template typed<decltype(into_by_copy)>();
      into.call(out, arguments...);
      out.unsafeGetTensorImpl()->bump_version();
    }
    return out;
  }

 private:
  static FallbackReason why_not_composed(Arguments... arguments) {
    for (const at::Tensor* input : Inputs::among(arguments...)) {
      if (FallbackReason reason = float64_limit(input->device(), input->scalar_type()))
        return reason;
    }
    return Op::composed_limit(arguments...);
  }

  static void fill_by_composing(const Output& out, Arguments... arguments) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    if (first(out).numel() > 0) Op::compose(out, map_tensors(in_base_format, arguments)...);
  }
};

template <typename Op, typename... Arguments>
using Operator = OperatorReturning<Op, at::Tensor, Arguments...>;

}  // namespace torch_ascend_ops
