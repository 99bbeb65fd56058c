#include "include/ops/add_n/aclnn.h"

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/add_n/ascend/kernel.h"
#include "ops/add_n/ascend/tiling.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::add_n;

namespace {

template <typename Types>
Plan plan_sum(const Chip& chip, const Tensor& out, uint64_t input_size,
              const std::vector<Addresses>& batches, uint64_t inputs) {
  // Each element needs UB in both queues and in the accumulator, which is float32 for half types.
  const uint64_t ub_bytes =
      kBuffers * (input_size + out.element_size) + std::max<uint64_t>(out.element_size, 4);
  Tiles tiles = make_tiles(chip, out.count, ub_bytes);
  tiles.bypasses_l2 = chip.overflows_l2(inputs * out.count * input_size);
  return {(batches.size() - 1) * sizeof(Addresses),
          [=, to = out.data](uint8_t* table, aclrtStream stream) {
            for (size_t i = 1; i < batches.size(); ++i) {
              ASCEND_LAUNCH(store_addresses_kernel, 1, 0, stream,
                            table + (i - 1) * sizeof(Addresses), batches[i]);
            }
            ASCEND_LAUNCH(sum_kernel<Types>, tiles.cores, 0, stream, to, batches[0], table, inputs,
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
    const Tensor first = read_tensor(tensors[0], kDeviceDtypes);
    require(sum.dtype == first.dtype || (sum.dtype == ACL_FLOAT && first.element_size == 2));
    std::vector<Addresses> batches;
    for (uint64_t i = 0; i < count; ++i) {
      const Tensor input = read_tensor(tensors[i], {first.dtype});
      require_elementwise(sum, input);
      if (i % kAddressesPerLaunch == 0) batches.emplace_back();
      batches.back().values[i % kAddressesPerLaunch] = reinterpret_cast<uint64_t>(input.data);
    }
    if (sum.count == 0) return Plan{};
    const bool widens = first.dtype != sum.dtype;
    auto plan = plan_sum<SumTypes<float>>;
    if (first.dtype == ACL_INT32) plan = plan_sum<SumTypes<int32_t>>;
    if (first.dtype == ACL_INT64) plan = plan_sum<SumTypes<int64_t>>;
    if (first.dtype == ACL_FLOAT16)
      plan = widens ? plan_sum<SumTypes<half, float>> : plan_sum<SumTypes<half>>;
    if (first.dtype == ACL_BF16)
      plan = widens ? plan_sum<SumTypes<bfloat16_t, float>> : plan_sum<SumTypes<bfloat16_t>>;
    return plan(chip, sum, first.element_size, batches, count);
  });
}

DEFINE_PHASE_TWO(AddN)
