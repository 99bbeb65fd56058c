// Accumulators for one window of the result (see windows.cpp). Each adds addends at element offsets
// within the window, whose lines are pitch() elements apart.
#pragma once

#include <bit>
#include <concepts>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/simd/kernel.h"
#include "ops/bincount/cpu/kernel.h"

namespace torch_ascend_ops::bincount {

// `count` lines of `width` elements of the result, which start `pitch` apart.
struct Lines {
  void zero(int64_t element_size) const {
    if (are_zero) return;
    each(element_size,
         [&](void* line, int64_t, int64_t size) { std::memset(line, 0, size * element_size); });
  }

  // Calls visit(pointer, elements visited so far, length) for each contiguous run.
  template <typename Visit>
  void each(int64_t element_size, Visit visit) const {
    if (width == pitch) return visit(data, 0, count * width);
    for (int64_t line = 0; line < count; ++line) {
      visit(static_cast<std::byte*>(data) + line * pitch * element_size, line * width, width);
    }
  }

  void* data;
  int64_t count, width, pitch;
  bool are_zero;
};

constexpr int64_t kBatchSize = 1024;   // The most ids that are added in one call.
constexpr int kPrefetchDistance = 16;  // Offset arrays need this much padding at the end.

template <typename Out, typename Sum>
[[gnu::noinline]] void scatter_add(Out* sums, int64_t count, const uint32_t* offsets,
                                   const Sum* addends) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) sums[offsets[i]] += addends[i];
}

template <typename Out, typename Sum>
void add_contiguous(Out* __restrict sums, int64_t count, const Sum* addends) {
  if constexpr (std::is_same_v<Out, double>) {
    CPU_KERNEL(add_doubles<Sum>)(count, sums, addends);
  } else {
    for (int64_t i = 0; i < count; ++i) sums[i] += addends[i];
  }
}

void add_one_by_one(auto& sums, uint32_t offset, int64_t count, const double* addends) {
  uint32_t offsets[kBatchSize + kPrefetchDistance];
  std::iota(offsets, offsets + count, offset);
  std::fill_n(offsets + count, kPrefetchDistance, 0);
  sums.add(count, offsets, addends);
}

// Accumulates directly in the result, for dtypes that need no wider accumulator.
template <typename Out, typename Addend>
class InPlaceAccumulator {
 public:
  using Sum = Addend;
  static int64_t pitch(const Lines& lines) { return lines.pitch; }

  void start(const Lines& lines) {
    lines.zero(sizeof(Out));
    out_ = static_cast<Out*>(lines.data);
  }
  void add(int64_t count, const uint32_t* offsets, const Sum* addends) {
    scatter_add(out_, count, offsets, addends);
  }
  void add_line(uint32_t offset, int64_t count, const Sum* addends) {
    add_contiguous(out_ + offset, count, addends);
  }
  void finish(const Lines&) {}

 private:
  Out* out_;
};

// Accumulates in a double for each element of the window, and rounds once at the end.
class DenseAccumulator {
 public:
  using Sum = double;
  static int64_t pitch(const Lines& lines) { return lines.width; }

  explicit DenseAccumulator(c10::ScalarType dtype) : dtype_(dtype) {}

  void start(const Lines& lines) { sums_.assign(lines.count * lines.width, 0); }
  void add(int64_t count, const uint32_t* offsets, const Sum* addends) {
    scatter_add(sums_.data(), count, offsets, addends);
  }
  void add_line(uint32_t offset, int64_t count, const std::floating_point auto* addends) {
    add_contiguous(&sums_[offset], count, addends);
  }
  void finish(const Lines& lines) {
    lines.each(c10::elementSize(dtype_), [&](void* line, int64_t before, int64_t size) {
      narrow(c10::kDouble, dtype_, size, line, 1, &sums_[before]);
    });
  }

 private:
  c10::ScalarType dtype_;
  std::vector<double> sums_;
};

// Keeps a list of doubles, one for each element that an id hits. Until finish(), that element of
// the result holds the 1-based index of its double. Word is an unsigned integer as wide as an
// element.
template <typename Word>
class SparseAccumulator {
  using Index [[gnu::may_alias]] = Word;

 public:
  using Sum = double;
  static int64_t pitch(const Lines& lines) { return lines.pitch; }

  // `most` bounds the length of the list, and must fit in Index.
  SparseAccumulator(c10::ScalarType dtype, int64_t most)
      : dtype_(dtype), sums_(new double[most + 2]), offsets_(new uint32_t[most + 2]) {}

  void start(const Lines& lines) {
    lines.zero(sizeof(Index));
    indices_ = static_cast<Index*>(lines.data);
    listed_ = 0;
  }

  [[gnu::noinline]] void add(int64_t count, const uint32_t* offsets, const Sum* addends) {
    double* const sums = sums_.get();
    uint32_t* const list = offsets_.get();
    Index* const indices = indices_;
    size_t listed = listed_;
    for (int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(indices + offsets[i + kPrefetchDistance], 1);
      // Branchless, because whether an offset is new is unpredictable.
      const size_t offset = offsets[i], known = indices[offset], is_new = known == 0;
      sums[listed + 1] = 0;
      list[listed + 1] = offset;
      listed += is_new;
      const size_t index = known | (listed & -is_new);
      indices[offset] = index;
      sums[index] += addends[i];
    }
    listed_ = listed;
  }

  void add_line(uint32_t offset, int64_t count, const Sum* addends) {
    add_one_by_one(*this, offset, count, addends);
  }

  void finish(const Lines&) {
    Index rounded[kBatchSize];
    for (size_t first = 1; first <= listed_; first += kBatchSize) {
      const int64_t count = std::min<int64_t>(kBatchSize, listed_ + 1 - first);
      narrow(c10::kDouble, dtype_, count, rounded, 1, &sums_[first]);
      for (int64_t i = 0; i < count; ++i) indices_[offsets_[first + i]] = rounded[i];
    }
  }

 private:
  c10::ScalarType dtype_;
  std::unique_ptr<double[]> sums_;
  std::unique_ptr<uint32_t[]> offsets_;
  Index* indices_;
  size_t listed_;
};

// For float32 results with few ids. Most elements get at most one id, so its weight is stored
// directly. Collisions, and weights that float32 cannot hold, go to a SparseAccumulator. If over a
// sixth of a window's first batch does, that batch and all later ones go there directly.
class SparseFloatAccumulator {
 public:
  using Sum = double;
  static int64_t pitch(const Lines& lines) { return lines.pitch; }

  explicit SparseFloatAccumulator(int64_t ids)
      : listed_(c10::kFloat, ids),
        offsets_(new uint32_t[ids + kPrefetchDistance]),
        addends_(new double[ids]) {}

  void start(const Lines& lines) {
    listed_.start(lines);
    out_ = static_cast<float*>(lines.data);
    seen_ = collisions_ = 0;
  }

  [[gnu::noinline]] void add(int64_t count, const uint32_t* offsets, const Sum* addends) {
    if (lists_all_) return listed_.add(count, offsets, addends);
    float* const out = out_;
    int64_t collisions = collisions_;
    for (int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(out + offsets[i + kPrefetchDistance], 1);
      const float rounded = addends[i] + 0.0;  // Turns -0 into 0, as a sum from 0 would.
      if (std::bit_cast<uint32_t>(out[offsets[i]]) == 0 && rounded == addends[i]) {
        out[offsets[i]] = rounded;
      } else {
        offsets_[collisions] = offsets[i];
        addends_[collisions++] = addends[i];
      }
    }
    collisions_ = collisions;
    if (std::exchange(seen_, seen_ + count) > 0 || 6 * collisions <= count) return;
    for (int64_t i = 0; i < count; ++i) out[offsets[i]] = 0;
    collisions_ = 0;
    lists_all_ = true;
    listed_.add(count, offsets, addends);
  }

  void add_line(uint32_t offset, int64_t count, const Sum* addends) {
    add_one_by_one(*this, offset, count, addends);
  }

  void finish(const Lines& lines) {
    for (int64_t i = 0; i < collisions_; ++i) addends_[i] += std::exchange(out_[offsets_[i]], 0);
    std::fill_n(&offsets_[collisions_], kPrefetchDistance, 0);
    listed_.add(collisions_, offsets_.get(), addends_.get());
    listed_.finish(lines);
  }

 private:
  SparseAccumulator<uint32_t> listed_;
  std::unique_ptr<uint32_t[]> offsets_;
  std::unique_ptr<double[]> addends_;
  float* out_;
  int64_t seen_, collisions_;
  bool lists_all_ = false;
};

}  // namespace torch_ascend_ops::bincount
