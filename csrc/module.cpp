// Loading this module registers the operators.
#include <pybind11/pybind11.h>
#include <torch/version.h>

#include "common/fallback.h"
#include "cpu/instruction_set.h"
#include "direct_call.h"

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  using namespace torch_ascend_ops;
  module.attr("torch_version") = TORCH_VERSION;
  module.def("direct_call", make_direct_call);
  module.def("set_npu_problem", set_npu_problem);
  module.def("instruction_set", instruction_set_name);
}
