// One thread's running histogram.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "ops/bincount/slot_stream.h"

namespace torch_ascend_ops::bincount {

// An add to a bin has to wait for the last add to that bin. So a small table is kept in several
// copies that are used in turn, and a run of one id is summed before it is added.
template <typename Sum>
class Table {
 public:
  Table(int64_t bins, int64_t addends)
      : bins_(bins),
        capacity_((bins <= kMostBinsToPad ? std::bit_ceil<uint64_t>(bins) : bins) + 1),
        copy_stride_(bins <= kMostBinsToCopy && addends >= 4 * kCopies * bins ? capacity_ : 0),
        sums_(capacity_ + (kCopies - 1) * copy_stride_) {}

  template <typename Word>
  [[gnu::noinline]] void add(const Chunk<Sum, Word> chunk) {
    Sum* const sums = sums_.data();
    const uint64_t capacity = capacity_;
    Sum* copies[kCopies];
    for (int c = 0; c < kCopies; ++c) copies[c] = sums + c * copy_stride_;

    int64_t i = 0;
    for (; i + kRun <= chunk.size; i += kRun) {
      if (is_one_id(chunk.words + i)) {
        sums[chunk.slot(i)] += run_total(chunk, i);
        continue;
      }
      for (int64_t j = i; j < i + kRun; j += kBatch) {
        chunk.prefetch(j);
        // Loading a batch first keeps the loads from waiting on the stores.
        size_t slots[kBatch];
        size_t set_bits = 0;
        for (int k = 0; k < kBatch; ++k) set_bits |= slots[k] = chunk.words[j + k];
        // One comparison usually shows that the whole batch lies within the table.
        if (sizeof(Word) == 8 && set_bits >= capacity) [[unlikely]] {
          for (int k = 0; k < kBatch; ++k) slots[k] = chunk.slot(j + k);
        }
        for (int k = 0; k < kBatch; ++k) copies[k % kCopies][slots[k]] += chunk.addend(j + k);
      }
    }
    for (; i < chunk.size; ++i) sums[chunk.slot(i)] += chunk.addend(i);
  }

  // Calls write(bin, sum) for every bin, and empties the table.
  template <typename Write>
  void drain(Write write) {
    Sum* const sums = sums_.data();
    const int64_t bins = bins_;
    for (int c = 1; copy_stride_ > 0 && c < kCopies; ++c) {
      const Sum* const copy = sums + c * copy_stride_;
      for (int64_t bin = 0; bin < bins; ++bin) sums[bin] += copy[bin];
    }
    for (int64_t bin = 0; bin < bins; ++bin) write(bin, sums[bin]);
    std::fill(sums_.begin(), sums_.end(), 0);
  }

 private:
  static constexpr int kCopies = 4;
  static constexpr int kBatch = 8;
  static constexpr int kRun = 64;
  // The bitwise or of ids below a power of two is below it too, so tables are padded up to one.
  static constexpr int64_t kMostBinsToPad = 1 << 16;
  // All copies together fit the first-level cache.
  static constexpr int64_t kMostBinsToCopy = (16 << 10) / (kCopies * sizeof(Sum));

  template <typename Word>
  static bool is_one_id(const Word* words) {
    if ((words[0] ^ words[kRun / 2]) | (words[0] ^ words[kRun - 1])) return false;
    Word differences = 0;
    for (int j = 0; j < kRun; ++j) differences |= words[j] ^ words[0];
    return differences == 0;
  }

  template <typename Word>
  static Sum run_total(const Chunk<Sum, Word>& chunk, int64_t begin) {
    Sum totals[4] = {};
    for (int j = 0; j < kRun; j += 4) {
      for (int k = 0; k < 4; ++k) totals[k] += chunk.addend(begin + j + k);
    }
    return (totals[0] + totals[1]) + (totals[2] + totals[3]);
  }

  int64_t bins_;
  int64_t capacity_;     // Of one copy. The slots past the bins take the skipped ids.
  int64_t copy_stride_;  // 0 if there is one copy.
  std::vector<Sum> sums_;
};

}  // namespace torch_ascend_ops::bincount
