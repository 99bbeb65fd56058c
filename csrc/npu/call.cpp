#include "npu/call.h"

#include <ATen/ops/empty.h>
#include <c10/util/strides.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>
#include <torch_npu/csrc/framework/OpCommand.h>

#include <utility>

#include "npu/tensors.h"

namespace torch_ascend_ops::npu {
namespace {

aclTensor* create_descriptor(const at::Tensor& tensor, at::IntArrayRef shape) {
  const auto strides = c10::contiguous_strides(shape);
  const int64_t storage_size = tensor.storage().nbytes() / tensor.element_size();
  aclTensor* const descriptor =
      aclCreateTensor(shape.data(), shape.size(), acl_dtype(tensor.scalar_type()), strides.data(),
                      tensor.storage_offset(), ACL_FORMAT_ND, &storage_size, 1,
                      const_cast<void*>(tensor.storage().data()));
  TORCH_CHECK(descriptor != nullptr, "aclCreateTensor failed");
  return descriptor;
}

}  // namespace

// No tensor is held. The allocator reuses freed memory only for later work on the same stream.
struct Call::Resources {
  ~Resources() { release(); }

  void release() {
    if (executor != nullptr && abandon != nullptr) abandon(std::exchange(executor, nullptr));
    for (aclTensor* tensor : std::exchange(tensors, {})) aclDestroyTensor(tensor);
    if (list != nullptr) aclDestroyTensorList(std::exchange(list, nullptr));
  }

  std::vector<aclTensor*> tensors;
  aclTensorList* list = nullptr;
  aclOpExecutor* executor = nullptr;
  Abandon abandon = nullptr;
};

Call::Call() : resources_(std::make_shared<Resources>()) {}

aclTensor* Call::describe(const at::Tensor& tensor, at::IntArrayRef shape) {
  return resources_->tensors.emplace_back(create_descriptor(tensor, shape));
}

aclTensorList* Call::describe_flat(at::TensorList tensors) {
  auto& owned = resources_->tensors;
  const size_t first = owned.size();
  for (const at::Tensor& tensor : tensors) describe_flat(tensor);
  resources_->list = aclCreateTensorList(owned.data() + first, tensors.size());
  TORCH_CHECK(resources_->list != nullptr, "aclCreateTensorList failed");
  owned.resize(first);  // The list destroys its members.
  return resources_->list;
}

void Call::run(const char* name, BoundPrepare prepare, Execute execute, Abandon abandon) {
  resources_->abandon = abandon;
  uint64_t bytes = 0;
  const aclnnStatus prepared = prepare(&bytes, &resources_->executor);
  TORCH_CHECK(prepared == 0, name, "GetWorkspaceSize failed with status ", prepared);

  at::Tensor workspace;
  void* address = nullptr;
  if (bytes > 0) {
    workspace =
        at::empty({static_cast<int64_t>(bytes)}, at::device(at::kPrivateUse1).dtype(at::kByte));
    describe_flat(workspace);  // So that all the memory of a call has a descriptor.
    address = workspace.mutable_data_ptr();
  }

  // stream(true) would drain the task queue first.
  const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
  at_npu::native::OpCommand::RunOpApiV2(name, [=, resources = resources_] {
    const aclnnStatus status =
        execute(address, bytes, std::exchange(resources->executor, nullptr), stream);
    resources->release();  // The queue keeps this closure for a while.
    return status;
  });
}

}  // namespace torch_ascend_ops::npu
