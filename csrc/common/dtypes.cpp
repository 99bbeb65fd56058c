#include "common/dtypes.h"

namespace torch_ascend_ops {

std::string dtype_name(c10::ScalarType dtype) {
  return std::string(c10::getDtypeNames(dtype).first);
}

}  // namespace torch_ascend_ops
