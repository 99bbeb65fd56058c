// A search for many neighbours writes all distances to GM, and then sorts each query's by counting.
// One pass sorts by one digit, lowest first. Unless the codes are long, a distance is one digit.
#pragma once

#include "ops/hamming/ascend/tiling.h"

namespace torch_ascend_ops::hamming {

// Picking takes time in proportion to k, and counting does not, but it costs more for each query.
inline bool searches_by_counting(uint64_t k, uint64_t rows) {
  return k > 256 || (k >= 128 && rows >= 8192);
}

// A pass splits each query's distances into parts. It first makes a histogram of every part, and
// those tell each part where its codes go. Codes that are filtered out are dropped.
struct Pass {
  uint64_t queries;
  uint32_t rows;  // Distances per query.
  uint32_t parts;
  uint32_t part;   // Distances per part.
  uint32_t limit;  // Every distance that qualifies is below this.
  uint32_t shift, digit_mask;
  uint32_t bins;        // Every digit is below this. A code that is dropped gets this as its digit.
  uint32_t pitch;       // Words of a histogram: whole registers, with room for the digit `bins`.
  uint64_t mask_pitch;  // 0 if the queries share one mask.
  bool has_mask;
};

// What a pass writes for each query: the first `kept` codes in order, and padding if it has fewer.
struct Placing {
  uint64_t first_index;  // Of the first distance, if the pass is not given indices.
  uint64_t pitch;        // Of the output, which is keys if this exceeds `kept`: see write_key.
  uint32_t kept;
  uint32_t index_bits;
  uint32_t table_words;
  bool has_indices;
};

// A tile also carries histograms, so it has room for the longest.
constexpr uint32_t kLargestDigit = 4096, kPassTile = 7168;
static_assert(kPassTile >= kLargestDigit + kCodesPerRegister);

// How the distances to `rows` codes are split into digits.
struct Digits {
  Digits(uint64_t rows, uint32_t code_bytes, uint32_t max_distance)
      : largest(std::min(8 * code_bytes, max_distance)) {
    // The more different digits a part has, the fewer threads have room for their counters. Few
    // rows cannot have many, even if a digit is long.
    constexpr uint32_t kDigitBits = 10, kMostDifferent = 1 << kDigitBits;
    const uint32_t width = 32 - __builtin_clz(largest | 1);
    const bool is_one = largest <= (rows <= kMostDifferent ? kLargestDigit : kMostDifferent);
    passes = is_one ? 1 : ceil_div(width, kDigitBits);
    bits = ceil_div(width, passes);
    bins = passes == 1 ? largest + 1 : 1 << bits;
    pitch = round_up(bins + 1, kCodesPerRegister);
  }

  // More parts would spend longer on each other's histograms than on their own distances.
  uint64_t most_parts(uint64_t rows) const { return rows / (kWordBytes * pitch); }

  // Passes alternate between two arrays. One starts with the distances, and a pass adds indices.
  bool has_indices(uint32_t array) const { return passes > (array == 0 ? 2 : 1); }
  uint64_t pair_bytes(uint32_t array) const {
    return has_indices(array) ? kWordBytes + sizeof(int64_t) : array == 0 ? kWordBytes : 0;
  }

  // The most workspace for each pair of query and code. By most_parts, histograms add one byte.
  uint64_t workspace_bytes() const { return pair_bytes(0) + pair_bytes(1) + 1; }

  static constexpr uint64_t kWordBytes = sizeof(uint32_t);
  uint32_t largest;  // Of the distances that can qualify.
  uint32_t passes, bits, bins, pitch;
};

}  // namespace torch_ascend_ops::hamming
