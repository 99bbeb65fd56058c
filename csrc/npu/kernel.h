// Registers an operator's NPU kernel, with the routing that all of them share.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/util/overloaded.h>
#include <torch/library.h>

#include "ascend/target.h"
#include "common/operator.h"
#include "npu/call.h"
#include "npu/routing.h"
#include "npu/tensors.h"

namespace torch_ascend_ops::npu {

// FindFallbackReason(arguments...) returns why the kernel cannot take the call, or nullopt.
// Fill(out, arguments...) queues the kernel on the current device; `out` is dense and in a base
// format.
template <typename Op, auto FindFallbackReason, auto Fill>
class Kernel;

template <typename Op, auto FindFallbackReason, typename Output, typename... Arguments,
          void (*Fill)(const Output&, Arguments...)>
class Kernel<Op, FindFallbackReason, Fill> {
 public:
  static void register_in(torch::Library& library) {
    library.impl(Op::kName, run);
    if constexpr (Op::kHasOut) library.impl(Op::into_name().c_str(), run_into);
  }

 private:
  static FallbackReason find_fallback_reason(Arguments... arguments) {
    const FallbackReason reason = FindFallbackReason(arguments...);
    // What runs on another chip needs none of our kernels.
    return reason || chip_architecture() != ascend::kArchitecture
               ? reason
               : left_out_reason(Op::kPublicName);
  }

  static Output run(Arguments... arguments) {
    const auto result = Op::check(arguments...);
    const c10::Device device = first(result).model.device();
    Op::check_capture(device);
    if (const FallbackReason reason = find_fallback_reason(arguments...)) {
      return Op::call_without_kernel(reason, result, arguments...);
    }
    const c10::DeviceGuard guard(device);
    Output out = each(result, allocate_in_base_format);
    if (first(out).numel() > 0) Fill(out, arguments...);
    return out;
  }

  static const at::Tensor& run_into(const at::Tensor& out, Arguments... arguments) {
    if (!Op::prepare_out(out, arguments...) || !has_base_format(out))
      return out.copy_(Op::call(arguments...));
    if (find_fallback_reason(arguments...)) return Op::fill_without_kernel(out, arguments...);
    const c10::DeviceGuard guard(out.device());
    if (out.numel() > 0) Fill(out, arguments...);
    return out;
  }
};

// A FindFallbackReason that checks only the chip and the dtype of the first argument.
template <const auto& Accepted>
constexpr auto kNeedsDtype = [](const at::Tensor& input, const auto&...) {
  return fallback_reason(input.scalar_type(), Accepted);
};

// Calls an element-wise aclnn function on the arguments and then `out`. Each tensor is flattened in
// the memory order of `out`, by a copy if its layout differs.
template <typename Aclnn, typename... Arguments>
void call_flat(const Aclnn& aclnn, const at::Tensor& out, const Arguments&... arguments) {
  const auto lay_out =
      c10::overloaded([](int64_t value) { return value; },
                      [&](const at::Tensor& tensor) { return laid_out_like(tensor, out); });
  [&](const auto&... plain) {
    Call call;
    const auto describe =
        c10::overloaded([](int64_t value) { return value; },
                        [&](const at::Tensor& tensor) { return call.describe_flat(tensor); });
    call.run(aclnn, describe(plain)..., describe(out));
  }(lay_out(arguments)...);
}

}  // namespace torch_ascend_ops::npu
