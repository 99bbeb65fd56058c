// Loading this module registers the NPU kernels. It touches no device.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "npu/accelerate.h"
#include "npu/routing.h"

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.doc() = "The NPU kernels of torch_ascend_ops";
  module.def("accelerate_torch", torch_ascend_ops::npu::accelerate_torch);
  module.def("set_left_out_kernels", torch_ascend_ops::npu::set_left_out_kernels);
  module.def("chip_fallback_reason",
             [] { return torch_ascend_ops::npu::chip_fallback_reason().value_or(""); });
}
