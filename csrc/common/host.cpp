#include "common/host.h"

#include <c10/util/Exception.h>

namespace torch_ascend_ops {

Host& host() {
  static Host current{
      .warn = [](const std::string& message) { TORCH_WARN(message); },
      .is_capturing = [](c10::Device) { return false; },
      .npu_name = [](c10::Device) { return std::string(); },
      .check_interrupt = [] {},
      .npu_problem = "the NPU kernels are loaded by the Python package",
  };
  return current;
}

}  // namespace torch_ascend_ops
