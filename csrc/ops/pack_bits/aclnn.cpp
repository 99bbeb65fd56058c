#include "ops/pack_bits/aclnn.h"

#include "ascend/map_kernel.h"
#include "ops/pack_bits/ascend_kernel.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::pack_bits;

aclnnStatus aclnnPackBitsCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor bools = read_tensor(input, kBoolDtype);
    const Tensor bytes = read_tensor(out, {ACL_UINT8});
    require(!bools.shape.empty());
    const uint64_t length = bools.shape.back();
    std::vector<int64_t> shape = bools.shape;
    shape.back() = ceil_div(length, 8);
    require(bytes.shape == shape);
    require_apart(bytes, bools);
    if (bytes.count == 0) return Plan{};

    if (length % 8 == 0) {
      const Tensor words{bools.data, ACL_UINT64, 8, shape, bytes.count};
      return plan_map<ToBytes<uint64_t, PackWords>>(chip, bytes, {words});
    }
    const uint32_t ub_bytes = chip.ub_bytes_beside_cache();
    const Tiles tiles = make_tiles({chip.cores, ub_bytes}, bytes.count, kBuffers * 8);
    return Plan{0, [=](uint8_t*, aclrtStream stream) {
                  ASCEND_LAUNCH(ragged_kernel, tiles.cores, ub_bytes, stream, bytes.data,
                                bools.data, length, tiles);
                }};
  });
}

DEFINE_PHASE_TWO(PackBits)
