#pragma once

#include <c10/core/ScalarType.h>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops {

// The CPU kernels of a real function, for map_elements. real_loops.h makes them.
struct RealKernels {
  void (*values)(c10::ScalarType dtype, int64_t count, void* out, const void* input);
  void (*gradients)(c10::ScalarType dtype, int64_t count, void* out, const void* grad,
                    const void* input);
};

}  // namespace torch_ascend_ops
