#include "cpu/block_reader.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace torch_ascend_ops {

at::DimVector logical_order(const at::TensorBase& tensor) {
  at::DimVector order(tensor.dim());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

at::DimVector memory_order(const at::TensorBase& tensor) {
  at::DimVector order = logical_order(tensor);
  const auto strides = tensor.strides();
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return strides[a] != strides[b] ? strides[a] > strides[b] : a < b;
  });
  return order;
}

BlockReader::BlockReader(const at::TensorBase& tensor, at::IntArrayRef order)
    : data_(static_cast<const std::byte*>(tensor.const_data_ptr())),
      element_size_(tensor.element_size()) {
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    const Dimension next{tensor.size(*dim), tensor.stride(*dim) * element_size_};
    if (next.size == 1) continue;
    if (!dimensions_.empty() &&
        next.stride == dimensions_.back().size * dimensions_.back().stride) {
      dimensions_.back().size *= next.size;
    } else {
      dimensions_.push_back(next);
    }
  }
  adjacent_ =
      dimensions_.empty() || (dimensions_.size() == 1 && dimensions_[0].stride == element_size_);
}

template <int ElementSize>
const void* BlockReader::read_run(int64_t begin, int64_t count, std::byte* spare) const {
  const std::byte* row = data_;
  at::DimVector index;
  for (size_t d = 0; d < dimensions_.size(); ++d) {
    index.push_back(begin % dimensions_[d].size);
    begin /= dimensions_[d].size;
    if (d > 0) row += index[d] * dimensions_[d].stride;
  }

  const auto [row_size, step] = dimensions_[0];
  int64_t column = index[0];
  if (step == ElementSize && column + count <= row_size) return row + column * step;

  for (std::byte* to = spare;; column = 0) {
    const int64_t run = std::min(count, row_size - column);
    const std::byte* from = row + column * step;
    if (step == ElementSize) {
      std::memcpy(to, from, run * ElementSize);
    } else {
      for (int64_t i = 0; i < run; ++i) {
        std::memcpy(to + i * ElementSize, from + i * step, ElementSize);
      }
    }
    to += run * ElementSize;
    count -= run;
    if (count == 0) return spare;

    size_t d = 1;
    for (; ++index[d] == dimensions_[d].size; ++d) {
      row -= (index[d] - 1) * dimensions_[d].stride;
      index[d] = 0;
    }
    row += dimensions_[d].stride;
  }
}

template <int ElementSize>
const void* BlockReader::read_tile(const Tile& tile, std::byte* spare) const {
  const auto [begin, width, rows, pitch] = tile;
  if (rows == 1) return read_run<ElementSize>(begin, width, spare);

  if (transposed_row_length() == pitch &&
      begin / pitch % dimensions_[1].size + rows <= dimensions_[1].size) {
    const std::byte* from = data_;
    int64_t rest = begin;
    for (const auto [size, stride] : dimensions_) {
      from += rest % size * stride;
      rest /= size;
    }
    const int64_t across = dimensions_[0].stride, down = dimensions_[1].stride;
    for (int64_t column = 0; column < width; ++column, from += across) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < rows; ++row) {
        std::memcpy(spare + (row * width + column) * ElementSize, from + row * down, ElementSize);
      }
    }
    return spare;
  }
  for (int64_t row = 0; row < rows; ++row) {
    std::byte* const to = spare + row * width * ElementSize;
    const void* const run = read_run<ElementSize>(begin + row * pitch, width, to);
    if (run != to) std::memcpy(to, run, width * ElementSize);
  }
  return spare;
}

const void* BlockReader::read_strided(const Tile& tile, Block& spare) const {
  switch (element_size_) {
    case 1:
      return read_tile<1>(tile, spare.bytes);
    case 2:
      return read_tile<2>(tile, spare.bytes);
    case 4:
      return read_tile<4>(tile, spare.bytes);
    case 8:
      return read_tile<8>(tile, spare.bytes);
    default:
      TORCH_INTERNAL_ASSERT(element_size_ == 16);
      return read_tile<16>(tile, spare.bytes);
  }
}

}  // namespace torch_ascend_ops
