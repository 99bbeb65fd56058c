#include "cpu/block_reader.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace torch_ascend_ops {

at::DimVector memory_order(const at::TensorBase& tensor) {
  at::DimVector order(tensor.dim());
  std::iota(order.begin(), order.end(), 0);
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
const void* BlockReader::read_strided(int64_t begin, int64_t count, Block& spare) const {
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

  for (std::byte* to = spare.bytes;; column = 0) {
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
    if (count == 0) return spare.bytes;

    size_t d = 1;
    for (; ++index[d] == dimensions_[d].size; ++d) {
      row -= (index[d] - 1) * dimensions_[d].stride;
      index[d] = 0;
    }
    row += dimensions_[d].stride;
  }
}

const void* BlockReader::read_strided(int64_t begin, int64_t count, Block& spare) const {
  switch (element_size_) {
    case 1:
      return read_strided<1>(begin, count, spare);
    case 2:
      return read_strided<2>(begin, count, spare);
    case 4:
      return read_strided<4>(begin, count, spare);
    case 8:
      return read_strided<8>(begin, count, spare);
    default:
      TORCH_INTERNAL_ASSERT(element_size_ == 16);
      return read_strided<16>(begin, count, spare);
  }
}

}  // namespace torch_ascend_ops
