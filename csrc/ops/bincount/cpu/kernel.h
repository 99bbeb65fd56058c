// The vectorised parts of bincount. They also convert the many id dtypes to a few.
#pragma once

#include <c10/core/ScalarType.h>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops::bincount {

// Id `i` maps to the offset origins[i] + (id - first_bin) * pitch, if 0 <= id - first_bin < bins.
struct OffsetMap {
  const uint32_t* origins;
  uint32_t first_bin, bins, pitch;
};
constexpr uint32_t kOutside = UINT32_MAX;

DECLARE_CPU_KERNELS(
    // The largest id when read as unsigned, so that a negative id compares above all others.
    uint64_t max_as_unsigned(c10::ScalarType dtype, int64_t count, const void* ids);
    // Widens ids of up to 16 bits to table indices. An id outside [0, bins) becomes `bins`.
    void to_slots(c10::ScalarType dtype, int64_t count, uint32_t* slots, const void* ids,
                  uint32_t bins);
    // Maps each id to its offset in a window, or to kOutside. Returns whether all are inside.
    bool to_offsets(c10::ScalarType dtype, int64_t count, uint32_t* offsets, const void* ids,
                    const OffsetMap& mapping);
    // The addends are floats or doubles.
    template <typename Addend> void add_doubles(int64_t count, double* sums, const Addend* addends);
    // Compacts `offsets` by removing each kOutside, and writes the matching 8-byte addends to
    // `kept`, which may alias `addends`. Returns how many remain.
    int64_t drop_outside(int64_t count, uint32_t* offsets, void* kept, const void* addends);)

}  // namespace torch_ascend_ops::bincount
