#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace torch_ascend_ops::hamming {

// A distance above an index in one integer, so that a tie goes to the lower index. They fit unless
// the database has 2^58 bytes.
class Keys {
 public:
  explicit Keys(int64_t rows) : shift_(std::bit_width(static_cast<uint64_t>(rows))) {}

  int64_t make(int64_t distance, int64_t index) const { return distance << shift_ | index; }
  int32_t distance(int64_t key) const { return key >> shift_; }
  int64_t index(int64_t key) const { return key & ((int64_t{1} << shift_) - 1); }

 private:
  int shift_;
};

// The k smallest keys so far, kept as a heap in the caller's memory.
class Nearest {
 public:
  Nearest(int64_t* keys, int64_t k, int64_t size) : keys_(keys), k_(k), size_(size) {}

  // Codes come in order, so a later one gets in only if its distance is below this.
  int32_t limit(const Keys& keys) const { return size_ < k_ ? INT32_MAX : keys.distance(keys_[0]); }

  void offer(int64_t key) {
    if (size_ < k_) {
      keys_[size_++] = key;
      if (size_ == k_) std::make_heap(keys_, keys_ + k_);
    } else if (key < keys_[0]) {
      replace_largest(key);
    }
  }

 private:
  // One pass, where pop_heap and push_heap take two.
  void replace_largest(int64_t key) {
    int64_t hole = 0;
    for (int64_t child = 1; child < k_; child = 2 * hole + 1) {
      child += keys_[std::min(child + 1, k_ - 1)] > keys_[child];
      if (keys_[child] < key) break;
      keys_[hole] = keys_[child];
      hole = child;
    }
    keys_[hole] = key;
  }

  int64_t* keys_;
  int64_t k_;
  int64_t size_;
};

}  // namespace torch_ascend_ops::hamming
