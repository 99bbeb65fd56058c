#include "ops/add_n/aclnn.h"

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/add_n/ascend_kernel.h"
#include "ops/add_n/device_dtypes.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::add_n;

namespace {

template <typename T>
Plan plan_sum(const Chip& chip, const Tensor& out, const std::vector<Addresses>& batches,
              uint64_t inputs) {
  // A sum takes at least four bytes.
  const uint64_t ub_bytes =
      2 * kBuffers * out.element_size + std::max<uint64_t>(out.element_size, 4);
  const Tiles tiles = make_tiles(chip, out.count, ub_bytes);
  return {(batches.size() - 1) * sizeof(Addresses),
          [=, to = out.data](uint8_t* table, aclrtStream stream) {
            for (size_t i = 1; i < batches.size(); ++i) {
              ASCEND_LAUNCH(store_addresses_kernel, 1, 0, stream,
                            table + (i - 1) * sizeof(Addresses), batches[i]);
            }
            ASCEND_LAUNCH(sum_kernel<T>, tiles.cores, 0, stream, to, batches[0], table, inputs,
                          tiles);
          }};
}

}  // namespace

aclnnStatus aclnnAddNCustomGetWorkspaceSize(const aclTensor* const* tensors, uint64_t count,
                                            aclTensor* out, uint64_t* workspaceSize,
                                            aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    require_not_null(tensors);
    require(count > 0);
    const Tensor sum = read_tensor(out, kDeviceDtypes);
    std::vector<Addresses> batches;
    for (uint64_t i = 0; i < count; ++i) {
      const Tensor input = read_tensor(tensors[i], {sum.dtype});
      require_elementwise(sum, input);
      if (i % kAddressesPerLaunch == 0) batches.emplace_back();
      batches.back().values[i % kAddressesPerLaunch] = reinterpret_cast<uint64_t>(input.data);
    }
    if (sum.count == 0) return Plan{};
    switch (sum.dtype) {
      case ACL_INT32:
        return plan_sum<int32_t>(chip, sum, batches, count);
      case ACL_INT64:
        return plan_sum<int64_t>(chip, sum, batches, count);
      case ACL_FLOAT16:
        return plan_sum<half>(chip, sum, batches, count);
      case ACL_BF16:
        return plan_sum<bfloat16_t>(chip, sum, batches, count);
      default:
        return plan_sum<float>(chip, sum, batches, count);
    }
  });
}

DEFINE_PHASE_TWO(AddN)
