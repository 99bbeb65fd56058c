// Gives stock operators our kernels, for NPU tensors.
#pragma once

namespace torch_ascend_ops::npu {

// The caller holds the GIL, which keeps two calls apart.
void accelerate_torch(bool enabled);

}  // namespace torch_ascend_ops::npu
