#include "include/ops/apply_bitmask/aclnn.h"

#include <cstring>

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/apply_bitmask/ascend/kernel.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::apply_bitmask;

namespace {

// Tiles are one row high, because each row may be listed or not.
RowTiles make_listed_row_tiles(const Chip& chip, const Matrix& out, bool is_compact) {
  const uint64_t words = kWindowRows + (is_compact ? kMaxCompactEntries : 0);
  const Chip rest = chip.with_ub(chip.simt_ub_bytes() - words * sizeof(uint32_t));
  RowTiles tiles = make_row_tiles(rest, out.rows(), out.shape[1], 2 * out.element_size, 1);
  // A core reads the whole list for each window that it enters, so keep its rows together.
  if (out.rows() > kWindowRows) {
    tiles.core_stride = tiles.tiles_per_core;
    tiles.step = 1;
  }
  return tiles;
}

template <typename Word>
Plan plan_mask(const Chip& chip, const Matrix& out, const Matrix& input, const Matrix& mask,
               uint32_t value, uint8_t* list, const Listing& listing) {
  const uint64_t length = out.shape[1], pitch = mask.pitch * mask.element_size;
  const uint32_t ub_bytes = chip.simt_ub_bytes();
  const bool can_join =
      !listing.is_given && out.pitch == length && input.pitch == length && mask.count > 0;
  const bool is_one_row = can_join && 8 * pitch == length && 8 * mask.row_bytes() == length;
  uint8_t *const to = out.data, *const from = input.data, *const bits = mask.data;
  if (can_join && !is_one_row && are_short(out.rows(), length, pitch)) {
    ShortRows tiles = make_short_row_tiles(chip, out.rows(), length, pitch, 2 * sizeof(Word));
    tiles.bypasses_l2 = chip.overflows_l2(input.bytes());
    return {0, [=, bytes = mask.row_bytes()](uint8_t*, aclrtStream stream) {
              ASCEND_LAUNCH(mask_short_kernel<Word>, tiles.cores, ub_bytes, stream, to, from, bits,
                            tiles, bytes, value);
            }};
  }
  const uint64_t rows = is_one_row ? 1 : out.rows();
  RowTiles tiles = listing.is_given ? make_listed_row_tiles(chip, out, listing.is_compact)
                                    : make_row_tiles(chip.with_ub(ub_bytes), rows, out.count / rows,
                                                     2 * sizeof(Word));
  tiles.bypasses_l2 = chip.overflows_l2(input.bytes());
  const Masking masking{out.pitch, input.pitch, pitch,
                        is_one_row ? out.count : 8 * mask.row_bytes(), value};
  return {0, [=](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(mask_kernel<Word>, tiles.cores, ub_bytes, stream, to, from, bits, list,
                          tiles, masking, listing);
          }};
}

// One launch per chunk of the list. Those after the first work in place on the result.
template <typename PlanMask>
Plan plan_compact(PlanMask plan, const Chip& chip, const Matrix& out, const Matrix& input,
                  const Matrix& mask, uint32_t value, const Tensor& list, Listing listing) {
  std::vector<Plan> chunks;
  for (uint64_t done = 0; done < list.count || chunks.empty(); done += kMaxCompactEntries) {
    Matrix rest = mask;
    rest.data += done * mask.pitch * mask.element_size;
    listing.entries = std::min<uint64_t>(list.count - done, kMaxCompactEntries);
    chunks.push_back(plan(chip, out, done == 0 ? input : out, rest, value,
                          list.data + done * list.element_size, listing));
    listing.is_in_place = true;
  }
  return {0, [=](uint8_t* workspace, aclrtStream stream) {
            for (const Plan& chunk : chunks) chunk.launch(workspace, stream);
          }};
}

aclnnStatus prepare_mask(const aclTensor* input, const aclTensor* bitmask, const void* value,
                         const aclTensor* rows, bool is_compact, aclTensor* out,
                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Matrix from = read_matrix(input, kRealDtypes), to = read_matrix(out, {from.dtype});
    const Matrix mask = read_matrix(bitmask, kIntegerDtypes);
    const Tensor list = rows ? read_tensor(rows, {ACL_INT32, ACL_INT64}) : Tensor{};
    require_not_null(value);
    if (is_compact) require_not_null(rows);
    require(to.shape == from.shape &&
            (to.rows() < 2 || (to.pitch > 0 && from.pitch > 0) || to.count == 0));
    require(rows ? list.shape.size() == 1 : mask.rows() == 1 || mask.rows() == to.rows());
    require(!is_compact || mask.rows() == list.count);
    const bool is_in_place = to.data == from.data && to.pitch == from.pitch;
    if (!is_in_place) require_no_overlap(to, from);
    require_no_overlap(to, mask);
    require_no_overlap(to, list);
    if (to.count == 0) return Plan{};

    uint32_t bits = 0;
    std::memcpy(&bits, value, to.element_size);
    const Listing listing{
        list.count,      is_compact ? to.rows() : std::min(mask.rows(), to.rows()),
        rows != nullptr, list.dtype == ACL_INT64,
        is_in_place,     is_compact};
    const auto plan = to.element_size == 2 ? plan_mask<uint16_t> : plan_mask<uint32_t>;
    return is_compact ? plan_compact(plan, chip, to, from, mask, bits, list, listing)
                      : plan(chip, to, from, mask, bits, list.data, listing);
  });
}

}  // namespace

aclnnStatus aclnnApplyBitmaskCustomGetWorkspaceSize(const aclTensor* input,
                                                    const aclTensor* bitmask, const void* value,
                                                    const aclTensor* rows, aclTensor* out,
                                                    uint64_t* workspaceSize,
                                                    aclOpExecutor** executor) {
  return prepare_mask(input, bitmask, value, rows, false, out, workspaceSize, executor);
}

aclnnStatus aclnnApplyCompactBitmaskCustomGetWorkspaceSize(const aclTensor* input,
                                                           const aclTensor* bitmask,
                                                           const void* value, const aclTensor* rows,
                                                           aclTensor* out, uint64_t* workspaceSize,
                                                           aclOpExecutor** executor) {
  return prepare_mask(input, bitmask, value, rows, true, out, workspaceSize, executor);
}

DEFINE_PHASE_TWO(ApplyBitmask)
DEFINE_PHASE_TWO(ApplyCompactBitmask)
