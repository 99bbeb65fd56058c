// Calls the aclnn function of an element-wise operator.
#pragma once

#include <c10/util/overloaded.h>

#include "npu/kernel.h"

namespace torch_ascend_ops::npu {

// Passes the arguments and then `out`, with each tensor flat and in the order of `out`'s memory.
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
