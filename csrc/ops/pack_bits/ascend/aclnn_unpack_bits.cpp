#include "include/ops/pack_bits/aclnn.h"

#include "ascend/launch.h"
#include "ops/pack_bits/ascend/unpack.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::pack_bits;

namespace {

Plan plan_unpack(const Chip& chip, const Matrix& words, bool is_big, const Tensor& out) {
  const uint64_t pitch = words.pitch * words.element_size;
  const uint64_t length =
      static_cast<uint64_t>(out.shape[1]) == 8 * pitch ? out.count : out.shape[1];
  const uint64_t rows = out.count / length;
  uint8_t *const to = out.data, *const from = words.data;
  if (are_short(rows, length, pitch)) {
    const ShortRows tiles = make_short_row_tiles(chip, rows, length, pitch, 1);
    return {0, [=, ub_bytes = chip.simt_ub_bytes()](uint8_t*, aclrtStream stream) {
              ASCEND_LAUNCH(unpack_short_kernel, tiles.cores, ub_bytes, stream, to, from, tiles,
                            is_big);
            }};
  }
  const RowTiles tiles = make_row_tiles(chip, rows, length, 1);
  return {0, [=](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(unpack_kernel, tiles.cores, 0, stream, to, from, tiles, pitch, is_big);
          }};
}

}  // namespace

aclnnStatus aclnnUnpackBitsCustomGetWorkspaceSize(const aclTensor* input, aclnnBitOrder order,
                                                  aclTensor* out, uint64_t* workspaceSize,
                                                  aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Matrix words = read_matrix(input, kIntegerDtypes);
    const Tensor bools = read_tensor(out, {ACL_BOOL});
    const bool is_big = is_big_order(order);
    require(bools.shape.size() == 2 && bools.shape[0] == words.shape[0] &&
            ceil_div(bools.shape[1], 8) <= words.row_bytes());
    require_no_overlap(bools, words);
    return bools.count == 0 ? Plan{} : plan_unpack(chip, words, is_big, bools);
  });
}

DEFINE_PHASE_TWO(UnpackBits)
