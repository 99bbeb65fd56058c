#pragma once

#include "cpu/real_kernels.h"

namespace torch_ascend_ops::ndtri {

DECLARE_CPU_KERNELS(RealKernels kernels();)

}  // namespace torch_ascend_ops::ndtri
