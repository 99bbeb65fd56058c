#pragma once

#include <c10/core/ScalarType.h>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops::ndtri {

DECLARE_CPU_KERNELS(void quantiles(c10::ScalarType dtype, int64_t count, void* out,
                                   const void* input);
                    void gradients(c10::ScalarType dtype, int64_t count, void* out,
                                   const void* grad, const void* input);)

}  // namespace torch_ascend_ops::ndtri
