// Calls a two-phase aclnn function on torch tensors.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/util/FunctionRef.h>

#include <functional>
#include <memory>

#include "aclnn/acl_meta.h"
#include "ascend/aclnn.h"

namespace torch_ascend_ops::npu {

// One call, on the current stream of a device. Describe the tensors, then run it.
class Call {
 public:
  using Prepare = c10::function_ref<aclnnStatus(uint64_t*, aclOpExecutor**)>;
  using Execute = aclnnStatus (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);
  using Abandon = aclnnStatus (*)(aclOpExecutor*);

  Call(const char* name, c10::Device device);

  // The memory of a dense tensor, as a contiguous one of `shape`.
  aclTensor* describe(const at::Tensor& tensor, at::IntArrayRef shape);
  aclTensor* describe_flat(const at::Tensor& tensor) { return describe(tensor, tensor.numel()); }
  aclTensorList* describe_flat(at::TensorList tensors);

  // Phase one runs now. Phase two goes through torch_npu's task queue, behind the operators that
  // make its inputs.
  void run(Prepare prepare, Execute execute, Abandon abandon = aclnnDestroyCustomExecutor);

 private:
  struct Resources;

  const char* name_;
  c10::DeviceGuard guard_;
  std::shared_ptr<Resources> resources_;
};

}  // namespace torch_ascend_ops::npu
