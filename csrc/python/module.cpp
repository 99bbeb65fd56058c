// The Python layer above the library that registers the operators.
#include <c10/core/DeviceGuard.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <torch/version.h>
#include <unistd.h>

#include "common/fallback.h"
#include "common/formats.h"
#include "common/host.h"
#include "cpu/instruction_set.h"
#include "python/direct_call.h"

namespace torch_ascend_ops {
namespace {

// Under torch.ops, TORCH_WARN would go straight to stderr, past Python's filters.
void warn_in_python(const std::string& message) {
  const pybind11::gil_scoped_acquire gil;
  pybind11::module_::import("torch_ascend_ops._warnings").attr("warn")(message);
}

// Goes through Python, because a build without the NPU module does not link torch_npu.
bool is_capturing(c10::Device device) {
  if (!is_npu(device)) return false;
  const c10::DeviceGuard guard(device);
  const pybind11::gil_scoped_acquire gil;
  return pybind11::module_::import("torch_npu.npu")
      .attr("is_current_stream_capturing")()
      .cast<bool>();
}

std::string npu_name(c10::Device device) {
  if (!is_npu(device)) return "";
  const pybind11::gil_scoped_acquire gil;
  const auto name = pybind11::module_::import("torch_npu.npu").attr("get_device_name");
  return name(int{device.index()}).cast<std::string>();
}

void run_signal_handlers() {
  if (gettid() != getpid()) return;  // Python runs them only on the main thread.
  const pybind11::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() < 0) throw pybind11::error_already_set();
}

}  // namespace
}  // namespace torch_ascend_ops

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  using namespace torch_ascend_ops;
  host().warn = warn_in_python;
  host().is_capturing = is_capturing;
  host().npu_name = npu_name;
  host().check_interrupt = run_signal_handlers;
  module.attr("torch_version") = TORCH_VERSION;
  module.attr("composed_operators") = composed_operators();
  module.def("direct_call", make_direct_call);
  module.def("set_npu_problem", [](const std::string& problem) { host().npu_problem = problem; });
  module.def("instruction_set", instruction_set_name);
}
