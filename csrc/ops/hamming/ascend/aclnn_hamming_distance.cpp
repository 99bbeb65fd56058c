#include "include/ops/hamming/aclnn.h"

#include "ascend/launch.h"
#include "ops/hamming/ascend/codes.h"
#include "ops/hamming/ascend/distances.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::hamming;

namespace {

Plan plan_distances(const Chip& chip, const Codes& codes, const Tensor& out) {
  constexpr uint64_t kLargestBlock = 32;
  // Few codes in `b` would leave most lanes idle.
  const bool swaps = out.shape[1] <= int64_t{kLargestBlock} && out.shape[0] > out.shape[1];
  const Tensor& rows = swaps ? codes.b : codes.a;
  const Tensor& lanes = swaps ? codes.a : codes.b;
  Tiling tiling = make_tiling(rows.shape[0], lanes.shape[0], codes.bytes);
  tiling.block = even_block(tiling.rows, kLargestBlock);
  fit_tile(tiling, chip, (kBuffers + swaps) * sizeof(int32_t), 0, 0);

  // Shrink the tiles until each core has several, then the blocks if cores are still idle.
  const uint64_t wanted = kTilesPerCore * chip.cores, blocks = ceil_div(tiling.rows, tiling.block);
  tiling.tile = std::min<uint64_t>(
      tiling.tile, round_up(ceil_div(tiling.lanes, ceil_div(wanted, blocks)), kCodesPerRegister));
  const uint64_t tiles = ceil_div(tiling.lanes, tiling.tile);
  if (!swaps && blocks * tiles < chip.cores)
    tiling.block = std::min<uint64_t>(tiling.block, ceil_div(tiling.rows, chip.cores / tiles));

  const uint32_t cores = balanced_cores(chip, ceil_div(tiling.rows, tiling.block) * tiles);
  const uint32_t ub_bytes = chip.simt_ub_bytes();
  return {0, [=, to = out.data, a = rows.data, b = lanes.data](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(distance_kernel, cores, ub_bytes, stream, to, a, b, tiling, swaps);
          }};
}

}  // namespace

aclnnStatus aclnnHammingDistanceCustomGetWorkspaceSize(const aclTensor* a, const aclTensor* b,
                                                       aclTensor* out, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Codes codes(a, b);
    const Tensor distances = codes.read_result(out, ACL_INT32);
    require(distances.shape[1] == codes.b.shape[0]);
    return distances.count == 0 ? Plan{} : plan_distances(chip, codes, distances);
  });
}

DEFINE_PHASE_TWO(HammingDistance)
