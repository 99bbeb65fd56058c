// Reading and writing the elements of a tensor of any dtype and strides.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "nnopbase/descriptors.h"

namespace sim {

// Holds any element exactly, 64-bit integers included.
using Number = std::complex<long double>;

Number load(aclDataType dtype, const std::byte* element);

// Converts as PyTorch does: integers wrap, and 16-bit floats are rounded from float32.
void store(aclDataType dtype, std::byte* element, Number value);

// Visits a tensor's elements in row-major order.
class Cursor {
 public:
  explicit Cursor(const aclTensor& tensor)
      : tensor_(tensor),
        element_size_(element_size(tensor.dtype)),
        index_(tensor.shape.size()),
        offset_(tensor.offset) {}

  std::byte* next() {
    std::byte* const element = tensor_.storage + offset_ * element_size_;
    for (size_t axis = index_.size(); axis-- > 0;) {
      offset_ += tensor_.strides[axis];
      if (++index_[axis] < tensor_.shape[axis]) break;
      offset_ -= tensor_.strides[axis] * tensor_.shape[axis];
      index_[axis] = 0;
    }
    return element;
  }

 private:
  const aclTensor& tensor_;
  int64_t element_size_;
  std::vector<int64_t> index_;
  int64_t offset_;
};

}  // namespace sim
