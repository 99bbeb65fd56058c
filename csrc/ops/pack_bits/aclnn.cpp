#include "ops/pack_bits/aclnn.h"

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/pack_bits/ascend_pack.h"
#include "ops/pack_bits/ascend_unpack.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::pack_bits;

namespace {

bool is_big_order(aclnnBitOrder order) {
  require(order == ACLNN_BIT_ORDER_BIG || order == ACLNN_BIT_ORDER_LITTLE);
  return order == ACLNN_BIT_ORDER_BIG;
}

template <typename T>
Plan plan_pack(const Chip& chip, const Tensor& input, float threshold, bool is_big,
               const Tensor& out) {
  // Shorter rows would use little of each cache line that their own copies move.
  constexpr uint64_t kShortRow = 512;
  require(!input.shape.empty());
  std::vector<int64_t> shape = input.shape;
  shape.back() = ceil_div(shape.back(), 8 * out.element_size);
  require(out.shape == shape);
  require_apart(out, input);
  if (out.count == 0) return {};

  uint64_t length = input.shape.back(), bytes = shape.back() * out.element_size;
  if (length == 8 * bytes) length = input.count, bytes = length / 8;
  const uint64_t rows = input.count / length;
  uint8_t *const to = out.data, *const from = input.data;
  if (rows > 1 && length < kShortRow) {
    const uint32_t ub_bytes = chip.ub_bytes_beside_cache();
    const uint64_t fitting = ub_bytes / (kBuffers * sizeof(T) + 1) / length;
    const uint32_t height =
        std::min(fitting, ceil_div(rows, 4 * chip.cores) + ceil_div(kThreads, bytes));
    const uint32_t cores = even_cores(chip, ceil_div(rows, height));
    return {0, [=](uint8_t*, aclrtStream stream) {
              ASCEND_LAUNCH(pack_short_kernel<T>, cores, ub_bytes, stream, to, from, rows, height,
                            static_cast<uint32_t>(length), static_cast<uint32_t>(bytes), threshold,
                            is_big);
            }};
  }
  const RowTiles tiles = cut_rows(chip, rows, length, sizeof(T));
  return {0, [=](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(pack_kernel<T>, tiles.cores, 0, stream, to, from, tiles, bytes, threshold,
                          is_big);
          }};
}

}  // namespace

aclnnStatus aclnnPackBitsCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor bools = read_tensor(input, {ACL_BOOL});
    return plan_pack<uint8_t>(chip, bools, 0, true, read_tensor(out, {ACL_UINT8}));
  });
}

DEFINE_PHASE_TWO(PackBits)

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

aclnnStatus aclnnUnpackBitsCustomGetWorkspaceSize(const aclTensor* input, aclnnBitOrder order,
                                                  aclTensor* out, uint64_t* workspaceSize,
                                                  aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Matrix words = read_matrix(input, kIntegerDtypes);
    const Tensor bools = read_tensor(out, {ACL_BOOL});
    const bool is_big = is_big_order(order);
    require(bools.shape.size() == 2 && bools.shape[0] == words.shape[0] &&
            ceil_div(bools.shape[1], 8) <= words.row_bytes());
    require_apart(bools, words);
    if (bools.count == 0) return Plan{};

    const uint64_t pitch = words.pitch * words.element_size, length = bools.shape[1];
    const RowTiles tiles = length == 8 * pitch ? cut_rows(chip, 1, bools.count, 1)
                                               : cut_rows(chip, words.rows(), length, 1);
    return Plan{0, [=, to = bools.data, from = words.data](uint8_t*, aclrtStream stream) {
                  ASCEND_LAUNCH(unpack_kernel, tiles.cores, 0, stream, to, from, tiles, pitch,
                                is_big);
                }};
  });
}

DEFINE_PHASE_TWO(UnpackBits)
