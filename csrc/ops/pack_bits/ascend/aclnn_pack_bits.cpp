#include "include/ops/pack_bits/aclnn.h"

#include "ascend/launch.h"
#include "ops/pack_bits/ascend/pack.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::pack_bits;

namespace {

template <typename T>
Plan plan_pack(const Chip& chip, const Tensor& input, float threshold, bool is_big,
               const Tensor& out) {
  require(!input.shape.empty());
  std::vector<int64_t> shape = input.shape;
  shape.back() = ceil_div(shape.back(), 8 * out.element_size);
  require(out.shape == shape);
  require_no_overlap(out, input);
  if (out.count == 0) return {};

  uint64_t length = input.shape.back(), bytes = shape.back() * out.element_size;
  if (length == 8 * bytes) length = input.count, bytes = length / 8;
  const uint64_t rows = input.count / length;
  uint8_t *const to = out.data, *const from = input.data;
  if (are_short(rows, length, bytes)) {
    ShortRows tiles = make_short_row_tiles(chip, rows, length, bytes, sizeof(T));
    tiles.bypasses_l2 = chip.overflows_l2(input.bytes());
    return {0, [=, ub_bytes = chip.simt_ub_bytes()](uint8_t*, aclrtStream stream) {
              ASCEND_LAUNCH(pack_short_kernel<T>, tiles.cores, ub_bytes, stream, to, from, tiles,
                            threshold, is_big);
            }};
  }
  RowTiles tiles = make_row_tiles(chip, rows, length, sizeof(T));
  tiles.bypasses_l2 = chip.overflows_l2(input.bytes());
  return {0, [=](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(pack_kernel<T>, tiles.cores, 0, stream, to, from, tiles, bytes, threshold,
                          is_big);
          }};
}

}  // namespace

aclnnStatus aclnnPackBitsV2CustomGetWorkspaceSize(const aclTensor* input, float threshold,
                                                  aclnnBitOrder order, aclTensor* out,
                                                  uint64_t* workspaceSize,
                                                  aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor elements = read_tensor(input, {ACL_BOOL, ACL_FLOAT16, ACL_BF16, ACL_FLOAT});
    const auto plan = elements.dtype == ACL_BOOL      ? plan_pack<uint8_t>
                      : elements.dtype == ACL_FLOAT16 ? plan_pack<half>
                      : elements.dtype == ACL_BF16    ? plan_pack<bfloat16_t>
                                                      : plan_pack<float>;
    return plan(chip, elements, threshold, is_big_order(order), read_tensor(out, kIntegerDtypes));
  });
}

DEFINE_PHASE_TWO(PackBitsV2)
