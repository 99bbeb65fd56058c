#pragma once

#include <cstdint>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops::hamming {

// `count` codes of `bytes` bytes, one after another.
struct Codes {
  const uint8_t* operator[](int64_t row) const { return data + row * bytes; }

  const uint8_t* data;
  int64_t count;
  int64_t bytes;
};

DECLARE_CPU_KERNELS(
    // out[i * pitch + j] is the distance from queries[i] to codes[j].
    void distances(int32_t* out, int64_t pitch, const Codes& queries, const Codes& codes);
    // The first position of a value below `limit`, or `count` if there is none. None is negative.
    int64_t find_below(const int32_t* values, int64_t count, int32_t limit);)

}  // namespace torch_ascend_ops::hamming
