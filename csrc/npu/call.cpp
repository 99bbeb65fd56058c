#include "npu/call.h"

#include <ATen/ops/empty.h>
#include <c10/util/strides.h>
#include <torch_npu/csrc/core/npu/NPUFunctions.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>
#include <torch_npu/csrc/framework/OpCommand.h>

#include <utility>

#include "npu/tensors.h"

namespace torch_ascend_ops::npu {
namespace {

aclTensor* create_descriptor(const at::Tensor& tensor, at::IntArrayRef shape,
                             at::IntArrayRef strides) {
  const int64_t storage_size = tensor.storage().nbytes() / tensor.element_size();
  aclTensor* const descriptor =
      aclCreateTensor(shape.data(), shape.size(), acl_dtype(tensor.scalar_type()), strides.data(),
                      tensor.storage_offset(), ACL_FORMAT_ND, &storage_size, 1,
                      const_cast<void*>(tensor.storage().data()));
  TORCH_CHECK(descriptor != nullptr, "aclCreateTensor failed");
  return descriptor;
}

}  // namespace

// Holds no tensors: the allocator reuses freed memory only for later work on the same stream.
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
  return resources_->tensors.emplace_back(
      create_descriptor(tensor, shape, c10::contiguous_strides(shape)));
}

aclTensor* Call::describe_matrix(const at::Tensor& matrix) {
  at::DimVector strides(matrix.strides());
  strides.back() = 1;
  return resources_->tensors.emplace_back(create_descriptor(matrix, matrix.sizes(), strides));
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
  // stream(true) would drain the task queue first.
  const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
  // Apply the stream's core limits to this thread, if torch_npu says that it needs them.
  if (c10_npu::check_enqueue_need_use(stream)) aclrtUseStreamResInCurrentThread(stream);
  TORCH_CHECK(c10_npu::GetResInCurrentThread(ACL_RT_DEV_RES_VECTOR_CORE) > 0, name,
              ": the stream or device is limited to 0 vector cores, but needs at least 1");

  resources_->abandon = abandon;
  uint64_t bytes = 0;
  const aclnnStatus prepared = prepare(&bytes, &resources_->executor);
  TORCH_CHECK(prepared == 0, name, "GetWorkspaceSize failed with status ", prepared, "\n",
              c10_npu::c10_npu_get_error_message());

  at::Tensor workspace;
  void* address = nullptr;
  if (bytes > 0) {
    workspace =
        at::empty({static_cast<int64_t>(bytes)}, at::device(at::kPrivateUse1).dtype(at::kByte));
    describe_flat(workspace);  // So that all the memory of a call has a descriptor.
    address = workspace.mutable_data_ptr();
  }

  // torch_npu turns a failed status into an exception, with the text of aclGetRecentErrMsg.
  at_npu::native::OpCommand::RunOpApiV2(name, [=, resources = resources_] {
    if (c10_npu::check_dequeue_need_use(stream)) aclrtUseStreamResInCurrentThread(stream);
    const aclnnStatus status =
        execute(address, bytes, std::exchange(resources->executor, nullptr), stream);
    resources->release();  // The queue keeps this closure for a while.
    return status;
  });
}

}  // namespace torch_ascend_ops::npu
