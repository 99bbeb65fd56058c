// Presents a tensor of any strides as contiguous blocks, so that kernels see only pointers and
// lengths, and no input is ever copied whole.
#pragma once

#include <ATen/core/DimVector.h>
#include <ATen/core/TensorBase.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace torch_ascend_ops {

// Small enough that a few blocks fit in L1.
constexpr int64_t kBlockBytes = 8192;

struct alignas(64) Block {
  std::byte bytes[kBlockBytes];
};

// `rows` runs of `width` elements, which start `pitch` elements apart.
struct Tile {
  int64_t count() const { return rows * width; }

  int64_t begin;
  int64_t width;
  int64_t rows = 1;
  int64_t pitch = 0;
};

// Throws if the tensor's storage has been freed.
void check_has_memory(const at::TensorBase& tensor);

// The dimensions of `tensor`, from the largest stride to the smallest.
at::DimVector memory_order(const at::TensorBase& tensor);
// 0, 1, 2 and so on.
at::DimVector logical_order(const at::TensorBase& tensor);

class BlockReader {
 public:
  // Elements are numbered as if the dimensions were laid out in `order`, outermost first.
  BlockReader(const at::TensorBase& tensor, at::IntArrayRef order);

  // Returns elements [begin, begin + count): in place if the tensor is contiguous in `order`, or
  // else possibly copied into `scratch`, which must be large enough.
  const void* read(int64_t begin, int64_t count, Block& scratch) const {
    return read(begin, count, scratch.bytes);
  }

  const void* read(const Tile& tile, Block& scratch) const { return read(tile, scratch.bytes); }

  // For a tile that may be larger than a Block.
  const void* read(const Tile& tile, std::byte* scratch) const {
    return tile.rows == 1 ? read(tile.begin, tile.width, scratch) : read_tile(tile, scratch);
  }

  int64_t element_size() const { return element_size_; }
  bool is_contiguous() const { return contiguous_; }

  // How many consecutive times each element repeats, if the innermost stride is 0; else 1.
  int64_t repeats() const {
    return contiguous_ || dimensions_[0].stride != 0 ? 1 : dimensions_[0].size;
  }

  // The distance between runs of `length` elements, if each is contiguous and all are evenly
  // spaced.
  std::optional<int64_t> pitch(int64_t length) const {
    if (contiguous_) return length;
    const bool has_rows =
        dimensions_.size() == 2 && dimensions_[0].size == length && dimensions_[0].stride == 1;
    return has_rows ? std::optional(dimensions_[1].stride) : std::nullopt;
  }

  // The row length, if rows are long and transposed (a cache line or more per element); else 0.
  int64_t transposed_row_length() const {
    const bool transposed = dimensions_.size() > 1 && dimensions_[1].stride < dimensions_[0].stride;
    return transposed && dimensions_[0].stride * element_size_ >= 64 && dimensions_[0].size >= 64
               ? dimensions_[0].size
               : 0;
  }

 private:
  struct Dimension {
    int64_t size;
    int64_t stride;
  };

  const void* read(int64_t begin, int64_t count, std::byte* scratch) const {
    return contiguous_ ? data_ + begin * element_size_ : read_run(begin, count, scratch);
  }
  const void* read_run(int64_t begin, int64_t count, std::byte* scratch) const;
  const void* read_tile(const Tile& tile, std::byte* scratch) const;

  const std::byte* data_;
  int64_t element_size_;
  c10::SmallVector<Dimension, 4> dimensions_;  // Innermost first, merged where strides allow.
  bool contiguous_;
};

}  // namespace torch_ascend_ops
