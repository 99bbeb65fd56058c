#include "common/warning.h"

#include <pybind11/pybind11.h>

namespace torch_ascend_ops {

void warn(const std::string& message) {
  const pybind11::gil_scoped_acquire gil;
  if (PyErr_WarnEx(PyExc_UserWarning, message.c_str(), 1) < 0) throw pybind11::error_already_set();
}

}  // namespace torch_ascend_ops
