#pragma once

#include <cstdint>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops::pack_bits {

// Any byte but 0 is true, as in torch's own operators.
DECLARE_CPU_KERNELS(void pack_rows(int64_t rows, int64_t length, uint8_t* out, const void* input);)

}  // namespace torch_ascend_ops::pack_bits
