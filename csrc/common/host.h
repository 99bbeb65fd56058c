// Callbacks into the program that loaded the library. The defaults suit a C++ program, and the
// Python module replaces them.
#pragma once

#include <c10/core/Device.h>

#include <string>

namespace torch_ascend_ops {

struct Host {
  void (*warn)(const std::string& message);
  // Whether `device` is an NPU whose current stream is being captured. A graph records work without
  // running it, so a call that waits for the device cannot be captured.
  bool (*is_capturing)(c10::Device device);
  // Such as "Ascend910B1", or "" for another kind of device.
  std::string (*npu_name)(c10::Device device);
  // Throws if the user has interrupted the call on this thread, as with Ctrl-C.
  void (*check_interrupt)();
  // Why there are no NPU kernels, if there are none.
  std::string npu_problem;
};

C10_EXPORT Host& host();

}  // namespace torch_ascend_ops
