// The parts of bincount that vectorise. They also reduce its many dtypes to a few.
#pragma once

#include <c10/core/ScalarType.h>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops::bincount {

DECLARE_CPU_KERNELS(
    // The largest id when read as unsigned, so that a negative one beats all others.
    uint64_t largest_word(c10::ScalarType dtype, int64_t count, const void* ids);
    // Each id of up to 16 bits as a slot: itself if it is in [0, bins), else `bins`.
    void to_slots(c10::ScalarType dtype, int64_t count, uint32_t* slots, const void* ids,
                  uint32_t bins);
    // Each weight as its SumOf type, for the dtypes that are narrower than that.
    void widen(c10::ScalarType dtype, int64_t count, void* out, const void* weights);)

}  // namespace torch_ascend_ops::bincount
