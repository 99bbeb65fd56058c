#include <memory>
#include <new>

#include "ascend/target.h"
#include "ascend/wrapper.h"

namespace torch_ascend_ops::ascend {
namespace {

constexpr aclnnStatus kSuccess = 0;
constexpr aclnnStatus kNullPointer = 161001;
constexpr aclnnStatus kInvalidParameter = 161002;
constexpr aclnnStatus kRuntimeError = 361001;
constexpr aclnnStatus kNoExecutor = 561101;

struct Failure {
  aclnnStatus status;
};

void require_runtime(bool succeeded) {
  if (!succeeded) throw Failure{kRuntimeError};
}

// On failure, clears the runtime's last error, since our status reports it. The message stays
// available from aclGetRecentErrMsg.
void require_success(aclError code) {
  if (code == ACL_SUCCESS) return;
  if (aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL) == code) aclrtGetLastError(ACL_RT_THREAD_LEVEL);
  throw Failure{kRuntimeError};
}

// No exception may cross the C interface.
template <typename Phase>
aclnnStatus status_of(Phase phase) {
  try {
    phase();
    return kSuccess;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return kNoExecutor;
  } catch (...) {
    return kRuntimeError;
  }
}

int64_t device_attribute(aclrtDevAttr attribute) {
  int32_t device = 0;
  int64_t value = 0;
  require_success(aclrtGetDevice(&device));
  require_success(aclrtGetDeviceInfo(device, attribute, &value));
  return value;
}

Chip query_chip() {
  require(device_attribute(ACL_DEV_ATTR_NPU_ARCH) == kArchitecture);
  uint32_t cores = 0;
  require_success(aclrtGetResInCurrentThread(ACL_RT_DEV_RES_VECTOR_CORE, &cores));
  require(cores > 0);
  // The runtime reports the UB left to a kernel with SIMT code, so add the cache back.
  return {cores, device_attribute(ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE) + kSmallestCacheBytes,
          static_cast<uint64_t>(device_attribute(ACL_DEV_ATTR_L2_CACHE_SIZE))};
}

uint32_t last_task() {
  uint32_t task = 0;
  require_success(aclrtGetThreadLastTaskId(&task));
  return task;
}

// A launch reports failure only through the thread's last error, where an earlier call's error may
// still be pending.
void launch_and_check(const Plan& plan, uint8_t* workspace, aclrtStream stream) {
  const aclError older = aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL);
  const uint32_t task = last_task();
  plan.launch(workspace, stream);
  const aclError newer = aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL);
  if (newer != older) require_success(newer);
  // If the same error was already pending, only the task id shows the failure. The runtime does not
  // promise task ids on the default stream.
  if (older != ACL_SUCCESS && stream != nullptr) require_runtime(last_task() != task);
}

uint64_t element_size(aclDataType dtype) {
  switch (dtype) {
    case ACL_BOOL:
    case ACL_INT8:
    case ACL_UINT8:
      return 1;
    case ACL_INT16:
    case ACL_UINT16:
    case ACL_FLOAT16:
    case ACL_BF16:
      return 2;
    case ACL_INT32:
    case ACL_UINT32:
    case ACL_FLOAT:
      return 4;
    case ACL_INT64:
    case ACL_UINT64:
      return 8;
    default:
      throw Failure{kInvalidParameter};
  }
}

template <typename Getter>
std::vector<int64_t> read_array(Getter get, const aclTensor* descriptor) {
  int64_t* values = nullptr;
  uint64_t size = 0;
  require_runtime(get(descriptor, &values, &size) == kSuccess);
  const std::unique_ptr<int64_t[]> owner(values);
  return std::vector<int64_t>(values, values + size);
}

// The first `free_dims` dimensions have strides of their own. Rows may be broadcast (stride 0) or
// padded, and matrices may lie any distance apart.
Batch read_strided(const aclTensor* descriptor, size_t free_dims) {
  require_not_null(descriptor);
  Batch tensor{};
  aclFormat format = ACL_FORMAT_UNDEFINED;
  int64_t offset = 0;
  void* storage = nullptr;
  require_runtime(aclGetDataType(descriptor, &tensor.dtype) == kSuccess &&
                  aclGetFormat(descriptor, &format) == kSuccess &&
                  aclGetViewOffset(descriptor, &offset) == kSuccess &&
                  aclGetRawTensorAddr(descriptor, &storage) == kSuccess);
  require(format == ACL_FORMAT_ND || format == ACL_FORMAT_NCL || format == ACL_FORMAT_NCHW ||
          format == ACL_FORMAT_NHWC || format == ACL_FORMAT_NCDHW || format == ACL_FORMAT_NDHWC);
  tensor.element_size = element_size(tensor.dtype);
  tensor.shape = read_array(aclGetViewShape, descriptor);
  require(std::all_of(tensor.shape.begin(), tensor.shape.end(),
                      [](int64_t size) { return size >= 0; }));
  if (std::count(tensor.shape.begin(), tensor.shape.end(), 0) > 0) return tensor;

  const std::vector<int64_t> strides = read_array(aclGetViewStrides, descriptor);
  require(strides.size() == tensor.shape.size() && offset >= 0);
  int64_t count = 1, span = 1;
  for (size_t d = strides.size(); d-- > 0;) {
    require(tensor.shape[d] <= INT64_MAX / 8 / count);
    if (d < free_dims && tensor.shape[d] > 1) {
      const bool is_rows = d + 1 == free_dims;
      require(strides[d] == 0 || (strides[d] >= (is_rows ? count : 0) &&
                                  strides[d] <= INT64_MAX / 16 / tensor.shape[d]));
      (is_rows ? tensor.pitch : tensor.batch_pitch) = strides[d];
    } else {
      require(tensor.shape[d] == 1 || strides[d] == count);
    }
    count *= tensor.shape[d];
    span += (tensor.shape[d] - 1) * strides[d];
  }
  require_not_null(storage);
  require(reinterpret_cast<uintptr_t>(storage) % tensor.element_size == 0);
  tensor.count = count;
  tensor.span = span;
  tensor.data = static_cast<uint8_t*>(storage) + offset * tensor.element_size;
  return tensor;
}

}  // namespace

void require(bool valid) {
  if (!valid) throw Failure{kInvalidParameter};
}

void require_not_null(const void* pointer) {
  if (pointer == nullptr) throw Failure{kNullPointer};
}

void require_no_overlap(const Tensor& out, const Tensor& input) {
  require(out.count == 0 || input.count == 0 ||
          out.data + out.span * out.element_size <= input.data ||
          input.data + input.span * input.element_size <= out.data);
}

void require_elementwise(const Tensor& out, const Tensor& input) {
  require(out.shape == input.shape);
  if (out.data != input.data || out.element_size != input.element_size)
    require_no_overlap(out, input);
}

Tensor read_tensor(const aclTensor* descriptor) {
  return read_strided(descriptor, 0);
}

Matrix read_matrix(const aclTensor* descriptor) {
  const Batch matrix = read_strided(descriptor, 1);
  require(matrix.shape.size() == 2);
  return {matrix, matrix.pitch};
}

Batch read_batch(const aclTensor* descriptor) {
  const Batch batch = read_strided(descriptor, 2);
  require(batch.shape.size() == 3);
  return batch;
}

aclnnStatus prepare(uint64_t* workspace_size, aclOpExecutor** executor,
                    const std::function<Plan(const Chip&)>& make_plan) {
  return status_of([&] {
    require_not_null(workspace_size);
    require_not_null(executor);
    auto plan = std::make_unique<Plan>(make_plan(query_chip()));
    *workspace_size = plan->workspace_bytes;
    *executor = reinterpret_cast<aclOpExecutor*>(plan.release());
  });
}

aclnnStatus execute(void* workspace, uint64_t workspace_size, aclOpExecutor* executor,
                    aclrtStream stream) {
  const std::unique_ptr<Plan> plan(reinterpret_cast<Plan*>(executor));
  return status_of([&] {
    require_not_null(executor);
    if (plan->workspace_bytes > 0) require_not_null(workspace);
    require(workspace_size >= plan->workspace_bytes &&
            reinterpret_cast<uintptr_t>(workspace) % 8 == 0);
    if (plan->launch) launch_and_check(*plan, static_cast<uint8_t*>(workspace), stream);
  });
}

}  // namespace torch_ascend_ops::ascend

aclnnStatus aclnnDestroyCustomExecutor(aclOpExecutor* executor) {
  using namespace torch_ascend_ops::ascend;
  delete reinterpret_cast<Plan*>(executor);
  return executor == nullptr ? kNullPointer : kSuccess;
}
