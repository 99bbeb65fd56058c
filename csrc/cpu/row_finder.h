#pragma once

#include "cpu/block_reader.h"

namespace torch_ascend_ops {

// Finds the rows of a tensor whose leading dimensions broadcast to those of `model`.
class RowFinder {
 public:
  RowFinder(const at::TensorBase& tensor, const at::TensorBase& model)
      : data_(static_cast<uint8_t*>(const_cast<void*>(tensor.const_data_ptr()))) {
    check_has_memory(tensor);
    for (int64_t d = -2; d >= -model.dim(); --d) {
      if (model.size(d) == 1) continue;
      const bool spans = d >= -tensor.dim() && tensor.size(d) > 1;
      dimensions_.push_back({model.size(d), spans ? tensor.stride(d) * tensor.element_size() : 0});
    }
    if (dimensions_.empty()) dimensions_.push_back({1, 0});
  }

  // Rows come in groups of this many, which lie pitch() bytes apart.
  int64_t group() const { return dimensions_[0].size; }
  int64_t pitch() const { return dimensions_[0].bytes; }

  uint8_t* operator[](int64_t row) const {
    uint8_t* start = data_;
    for (size_t d = 0; d + 1 < dimensions_.size(); ++d) {
      start += row % dimensions_[d].size * dimensions_[d].bytes;
      row /= dimensions_[d].size;
    }
    return start + row * dimensions_.back().bytes;
  }

 private:
  struct Dimension {
    int64_t size, bytes;
  };

  uint8_t* data_;
  c10::SmallVector<Dimension, 4> dimensions_;  // Innermost first.
};

}  // namespace torch_ascend_ops
