// For operators that pair the elements of a row with bits. A 0-d tensor counts as a row of one.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstring>

#include "common/checks.h"

namespace torch_ascend_ops {

inline int64_t row_length(const at::Tensor& tensor) {
  return tensor.dim() == 0 ? 1 : tensor.size(-1);
}

inline int64_t row_bytes(const at::Tensor& tensor) {
  return row_length(tensor) * tensor.element_size();
}

inline void check_mask_broadcasts(const char* op, const at::Tensor& bitmask,
                                  const Argument& elements) {
  bool fits = bitmask.dim() <= std::max<int64_t>(elements.tensor.dim(), 1);
  for (int64_t d = -bitmask.dim(); fits && d < -1; ++d) {
    const c10::SymInt size = bitmask.sym_size(d);
    fits = TORCH_GUARD_OR_FALSE(size.sym_eq(1)) || are_same(size, elements.tensor.sym_size(d));
  }
  TORCH_CHECK_VALUE(fits, op, ": bitmask has shape ", bitmask.sym_sizes(),
                    ", but all its dimensions before the last must broadcast to those of ",
                    elements, ", ", elements.tensor.sym_sizes());
}

// The words of each row of the mask that have a bit for one of `length` elements.
inline at::Tensor needed_words(const at::Tensor& bitmask, int64_t length) {
  const int64_t word_bits = 8 * bitmask.element_size();
  const at::Tensor rows = bitmask.dim() == 0 ? bitmask.view(1) : bitmask;
  return rows.slice(-1, 0, (length + word_bits - 1) / word_bits);
}

// The mask, or if its rows are not contiguous a copy of its needed words.
inline at::Tensor with_contiguous_rows(const at::Tensor& bitmask, int64_t length) {
  const bool is_contiguous = row_length(bitmask) == 1 || bitmask.stride(-1) == 1;
  return is_contiguous ? bitmask : needed_words(bitmask, length).contiguous();
}

// A view of the mask, which has at least one dimension, with a row for each row of `elements`.
inline at::Tensor expand_rows(const at::Tensor& bitmask, const at::Tensor& elements) {
  at::DimVector shape(elements.sizes());
  shape.back() = bitmask.size(-1);
  return bitmask.expand(shape);
}

// A scalar rounded to a float tensor's dtype, as torch does before it combines the two.
class RoundedNumber {
 public:
  RoundedNumber(double number, c10::ScalarType dtype) {
    kFloats.dispatch(dtype, [&]<typename T>() {
      const auto rounded = static_cast<T>(number);
      value = static_cast<double>(rounded);
      std::memcpy(&bits, &rounded, sizeof(T));
    });
  }

  double value = 0;
  uint64_t bits = 0;
};

}  // namespace torch_ascend_ops
