// A graph records work without running it, so a call that waits for the device cannot be captured.
#pragma once

#include <c10/core/Device.h>

namespace torch_ascend_ops {

// Whether `device` is an NPU whose current stream is being captured.
bool is_capturing(c10::Device device);

}  // namespace torch_ascend_ops
