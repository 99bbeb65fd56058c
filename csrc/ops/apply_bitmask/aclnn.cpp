#include "ops/apply_bitmask/aclnn.h"

#include <cstring>

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/apply_bitmask/ascend_kernel.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::apply_bitmask;

namespace {

RowTiles cut_all_rows(const Chip& chip, const Matrix& out, Masking& masking) {
  const uint64_t length = out.shape[1], element_bytes = 2 * out.element_size;
  const bool is_one_row = masking.out_pitch == length && masking.input_pitch == length &&
                          8 * masking.mask_pitch == length && masking.mask_bits == length;
  const Chip rest{chip.cores, chip.ub_bytes_beside_cache()};
  if (!is_one_row) return cut_rows(rest, out.rows(), length, element_bytes);
  masking.mask_bits = out.count;
  return cut_rows(rest, 1, out.count, element_bytes);
}

// Each tile lies in one row, which is listed or not.
RowTiles cut_listed_rows(const Chip& chip, const Matrix& out) {
  const Chip rest{chip.cores, chip.ub_bytes_beside_cache() - kWindowRows * sizeof(uint32_t)};
  RowTiles tiles = cut_rows(rest, out.rows(), out.shape[1], 2 * out.element_size, 1);
  // A core reads the whole list for each window that it enters, so keep its rows together.
  if (out.rows() > kWindowRows) {
    tiles.spacing = tiles.turns;
    tiles.step = 1;
  }
  return tiles;
}

}  // namespace

aclnnStatus aclnnApplyBitmaskCustomGetWorkspaceSize(const aclTensor* input,
                                                    const aclTensor* bitmask, const void* value,
                                                    const aclTensor* rows, aclTensor* out,
                                                    uint64_t* workspaceSize,
                                                    aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Matrix from = read_matrix(input, kRealDtypes), to = read_matrix(out, {from.dtype});
    const Matrix mask = read_matrix(bitmask, kIntegerDtypes);
    const Tensor list = rows ? read_tensor(rows, {ACL_INT32, ACL_INT64}) : Tensor{};
    require_not_null(value);
    require(to.shape == from.shape &&
            (to.rows() < 2 || (to.pitch > 0 && from.pitch > 0) || to.count == 0));
    require(rows ? list.shape.size() == 1 : mask.rows() == 1 || mask.rows() == to.rows());
    const bool is_in_place = to.data == from.data && to.pitch == from.pitch;
    if (!is_in_place) require_apart(to, from);
    require_apart(to, mask);
    require_apart(to, list);
    if (to.count == 0) return Plan{};

    Masking masking{to.pitch, from.pitch, mask.pitch * mask.element_size, 8 * mask.row_bytes(), 0};
    std::memcpy(&masking.value, value, to.element_size);
    const Listing listing{list.count, std::min(mask.rows(), to.rows()), rows != nullptr,
                          list.dtype == ACL_INT64, is_in_place};
    const RowTiles tiles = rows ? cut_listed_rows(chip, to) : cut_all_rows(chip, to, masking);
    const uint32_t ub_bytes = chip.ub_bytes_beside_cache();
    const auto plan = [&](auto word) {
      return Plan{0, [=](uint8_t*, aclrtStream stream) {
                    ASCEND_LAUNCH(mask_kernel<decltype(word)>, tiles.cores, ub_bytes, stream,
                                  to.data, from.data, mask.data, list.data, tiles, masking,
                                  listing);
                  }};
    };
    return to.element_size == 2 ? plan(uint16_t()) : plan(uint32_t());
  });
}

DEFINE_PHASE_TWO(ApplyBitmask)
