#include "npu/routing.h"

#include <algorithm>

#include "common/dtypes.h"
#include "npu/tensors.h"

namespace torch_ascend_ops::npu {

const std::string& chip_name() {
  static const std::string name = [] {
    const char* const reported = aclrtGetSocName();
    return reported != nullptr ? reported : "an unknown chip";
  }();
  return name;
}

Obstacle dtype_obstacle(c10::ScalarType dtype, std::span<const aclDataType> accepted) {
  if (std::ranges::count(accepted, acl_dtype(dtype)) > 0) return std::nullopt;
  return "there is no NPU kernel for " + dtype_name(dtype);
}

Obstacle obstacle(c10::ScalarType dtype, std::span<const aclDataType> accepted) {
  if (chip_name().starts_with("Ascend950")) return dtype_obstacle(dtype, accepted);
  return "the NPU kernel needs an Ascend950, but this is " + chip_name();
}

}  // namespace torch_ascend_ops::npu
