// Calls a two-phase aclnn function on torch tensors.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <functional>
#include <memory>

#include "aclnn/acl_meta.h"
#include "include/ascend/aclnn.h"

namespace torch_ascend_ops::npu {

using Execute = aclnnStatus (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);
using Abandon = aclnnStatus (*)(aclOpExecutor*);

template <typename Prepare>
struct Function {
  const char* name;
  Prepare* prepare;
  Execute execute;
  Abandon abandon;  // Frees an executor that will not be run. May be null.
};

// Our function of this name, such as aclnnNdtriCustom for ACLNN(Ndtri).
#define ACLNN(Name)                                                                   \
  ::torch_ascend_ops::npu::Function {                                                 \
    "aclnn" #Name "Custom", aclnn##Name##CustomGetWorkspaceSize, aclnn##Name##Custom, \
        aclnnDestroyCustomExecutor                                                    \
  }

// One call, on the current stream of the current device. Describe the tensors, then run it.
class Call {
 public:
  Call();

  // Describes the memory of a dense tensor as a contiguous tensor of `shape`.
  aclTensor* describe(const at::Tensor& tensor, at::IntArrayRef shape);
  aclTensor* describe_flat(const at::Tensor& tensor) { return describe(tensor, tensor.numel()); }
  // `matrix` must come from as_matrix or view_as_matrix, or be a batch of such matrices.
  aclTensor* describe_matrix(const at::Tensor& matrix);
  aclTensorList* describe_flat(at::TensorList tensors);

  // Phase one runs now. Phase two goes through torch_npu's task queue, behind the operators that
  // make its inputs.
  template <typename Prepare, typename... Arguments>
  void run(const Function<Prepare>& function, Arguments... arguments) {
    run(function.name, std::bind_front(function.prepare, arguments...), function.execute,
        function.abandon);
  }

 private:
  struct Resources;
  using BoundPrepare = c10::function_ref<aclnnStatus(uint64_t*, aclOpExecutor**)>;

  void run(const char* name, BoundPrepare prepare, Execute execute, Abandon abandon);

  std::shared_ptr<Resources> resources_;
};

}  // namespace torch_ascend_ops::npu
