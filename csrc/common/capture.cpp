#include "common/capture.h"

#include <c10/core/DeviceGuard.h>
#include <pybind11/pybind11.h>

namespace torch_ascend_ops {

// It asks through Python, because a build without the NPU module does not link torch_npu.
bool is_capturing(c10::Device device) {
  if (c10::DeviceTypeName(device.type(), /*lower_case=*/true) != "npu") return false;
  const c10::DeviceGuard guard(device);
  const pybind11::gil_scoped_acquire gil;
  return pybind11::module_::import("torch_npu.npu")
      .attr("is_current_stream_capturing")()
      .cast<bool>();
}

}  // namespace torch_ascend_ops
