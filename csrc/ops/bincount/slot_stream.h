// Feeds bincount's CPU loops with range-checked ids and widened weights, whatever their dtypes and
// strides.
#pragma once

#include <algorithm>
#include <optional>

#include "cpu/block_reader.h"
#include "ops/bincount/cpu_kernel.h"

namespace torch_ascend_ops::bincount {

// The Sum type of plain counts. It is narrow so that more bins fit in cache.
using Count = uint32_t;

// The inputs as `rows` runs of `length` elements. Each run makes one histogram.
struct Rows {
  BlockReader ids;
  c10::ScalarType id_dtype;
  std::optional<BlockReader> weights;
  c10::ScalarType weight_dtype;
  int64_t rows;
  int64_t length;
  int64_t bins;
};

// Where the next block of an input lies, if the input is contiguous.
struct Upcoming {
  const void* at(int64_t i) const { return reinterpret_cast<const void*>(begin + i * step); }

  uintptr_t begin = 0;
  uintptr_t step = 0;
};

// Word is uint32_t for ids that are already slots. 64-bit ids are checked as they are used, which
// hides the time that memory takes to deliver them.
template <typename Sum, typename Word>
struct Chunk {
  // A bin, or the number of bins for a skipped id.
  size_t slot(int64_t i) const { return sizeof(Word) == 8 ? std::min(words[i], bins) : words[i]; }

  Sum addend(int64_t i) const {
    if constexpr (std::is_same_v<Sum, Count>) {
      return 1;
    } else {
      return weights[i];
    }
  }

  // Brings element i of the next block near while this one is counted. A wrong guess is harmless.
  void prefetch(int64_t i) const {
    if constexpr (sizeof(Word) < 8) __builtin_prefetch(next_ids.at(i));
    if constexpr (!std::is_same_v<Sum, Count>) __builtin_prefetch(next_weights.at(i));
  }

  const Word* words;
  Word bins;
  const Sum* weights;
  int64_t size;
  Upcoming next_ids;
  Upcoming next_weights;
};

// Reads elements [begin, end) in order. Short rows share one conversion.
template <typename Sum>
class SlotStream {
 public:
  SlotStream(const Rows& source, int64_t begin, int64_t end)
      : source_(source), position_(begin), end_(end), loaded_begin_(begin), loaded_end_(begin) {}

  // Calls visit(chunk) for the next `count` elements. How they are cut depends on `count` alone,
  // which keeps float sums the same on any number of threads.
  template <typename Visit>
  void take(int64_t count, Visit visit) {
    while (count > 0) {
      const int64_t size = std::min(count, kCapacity);
      if (position_ + size > loaded_end_) load();
      const int64_t offset = position_ - loaded_begin_;
      const auto bins = static_cast<uint32_t>(source_.bins);
      if (wide_ids_) {
        visit(Chunk<Sum, uint64_t>{wide_ids_ + offset, bins, weights_ + offset, size, next_ids_,
                                   next_weights_});
      } else {
        visit(Chunk<Sum, uint32_t>{slots_ + offset, bins, weights_ + offset, size, next_ids_,
                                   next_weights_});
      }
      position_ += size;
      count -= size;
    }
  }

 private:
  static constexpr int64_t kCapacity = kBlockBytes / sizeof(int64_t);

  static Upcoming after(const void* block, uintptr_t count, uintptr_t element_size) {
    return {reinterpret_cast<uintptr_t>(block) + count * element_size, element_size};
  }

  void load() {
    const int64_t count = std::min(kCapacity, end_ - position_);
    const void* const ids = source_.ids.read(position_, count, spare_for_ids_);
    if (c10::elementSize(source_.id_dtype) == 8) {
      wide_ids_ = static_cast<const uint64_t*>(ids);
    } else {
      CPU_KERNEL(to_slots)(source_.id_dtype, count, slots_, ids, source_.bins);
    }
    if (source_.weights) {
      Block spare;
      const void* const weights = source_.weights->read(position_, count, spare);
      CPU_KERNEL(widen)(source_.weight_dtype, count, weights_, weights);
      next_weights_ = after(weights, count, source_.weights->element_size());
    }
    next_ids_ = after(ids, count, source_.ids.element_size());
    loaded_begin_ = position_;
    loaded_end_ = position_ + count;
  }

  Block spare_for_ids_;
  alignas(64) uint32_t slots_[kCapacity];
  alignas(64) Sum weights_[kCapacity];
  const uint64_t* wide_ids_ = nullptr;
  Upcoming next_ids_;
  Upcoming next_weights_;
  const Rows& source_;
  int64_t position_;
  int64_t end_;
  int64_t loaded_begin_;
  int64_t loaded_end_;
};

}  // namespace torch_ascend_ops::bincount
