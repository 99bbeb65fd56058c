// Casts between the plain format and FRACTAL_NZ, which stores each matrix as padded strips of
// columns: [..., rows, columns] becomes [..., strips, rows / 16, 16, strip width].
#include <algorithm>
#include <cstring>

#include "opapi/elements.h"
#include "opapi/executor.h"

namespace {

constexpr int64_t kTileRows = 16;
constexpr int64_t kStripBytes = 32;

int64_t divide_up(int64_t dividend, int64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

std::vector<int64_t> fractal_shape(std::vector<int64_t> shape, int64_t width) {
  const int64_t rows = shape.end()[-2], columns = shape.back();
  shape.resize(shape.size() - 2);
  shape.insert(shape.end(),
               {divide_up(columns, width), divide_up(rows, kTileRows), kTileRows, width});
  return shape;
}

void cast(const aclTensor& from, const aclTensor& to) {
  const bool to_fractal = to.format == ACL_FORMAT_FRACTAL_NZ;
  const aclTensor& fractal = to_fractal ? to : from;
  const aclTensor& plain = to_fractal ? from : to;
  const int64_t size = sim::element_size(plain.dtype);
  const int64_t rows = plain.shape.end()[-2], columns = plain.shape.back();
  const int64_t width = fractal.storage_shape.back();
  const int64_t strips = divide_up(columns, width);
  const int64_t padded_rows = divide_up(rows, kTileRows) * kTileRows;

  if (to_fractal) std::memset(to.storage, 0, sim::product(to.storage_shape) * size);
  sim::Cursor cursor(plain);
  for (int64_t i = 0, count = sim::product(plain.shape); i < count; ++i) {
    const int64_t matrix = i / columns / rows, row = i / columns % rows, column = i % columns;
    const int64_t strip = matrix * strips + column / width;
    std::byte* const tiled =
        fractal.storage + ((strip * padded_rows + row) * width + column % width) * size;
    std::byte* const element = cursor.next();
    std::memcpy(to_fractal ? tiled : element, to_fractal ? element : tiled, size);
  }
  sim::count_copy(to, from);
}

aclnnStatus check(const aclTensor& from, bool to_fractal) {
  const bool from_fractal = from.format == ACL_FORMAT_FRACTAL_NZ;
  if (from_fractal == to_fractal || from_fractal != sim::has_private_format(from) ||
      from.shape.size() < 2) {
    return sim::fail(sim::kInvalidParameter, "only matrices are cast, to and from FRACTAL_NZ");
  }
  if (from_fractal && from.storage_shape != fractal_shape(from.shape, from.storage_shape.back())) {
    return sim::fail(sim::kInvalidParameter, "a view of a FRACTAL_NZ tensor cannot be cast");
  }
  return ACL_SUCCESS;
}

}  // namespace

extern "C" {

aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor* from, int format,
                                                     int tile_dtype, int64_t** storage_shape,
                                                     uint64_t* storage_rank, int* actual_format) {
  if (format != ACL_FORMAT_FRACTAL_NZ && format != ACL_FORMAT_ND && format != ACL_FORMAT_NCHW) {
    return sim::fail(sim::kInvalidParameter,
                     "format " + std::to_string(format) + " is not simulated");
  }
  if (const aclnnStatus error = check(*from, format == ACL_FORMAT_FRACTAL_NZ)) return error;
  const int64_t width = kStripBytes / sim::element_size(static_cast<aclDataType>(tile_dtype));
  const auto shape =
      format == ACL_FORMAT_FRACTAL_NZ ? fractal_shape(from->shape, width) : from->shape;
  *storage_shape = new int64_t[shape.size()];
  std::ranges::copy(shape, *storage_shape);
  *storage_rank = shape.size();
  *actual_format = format;
  return ACL_SUCCESS;
}

aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor* from, aclTensor* to,
                                               uint64_t* workspace_size, aclOpExecutor** executor) {
  if (const aclnnStatus error = check(*from, to->format == ACL_FORMAT_FRACTAL_NZ)) return error;
  return sim::plan(workspace_size, executor, std::bind(cast, *from, *to));
}

aclnnStatus aclnnNpuFormatCast(void*, uint64_t, aclOpExecutor* executor, aclrtStream stream) {
  return sim::launch(executor, stream);
}
}
