// Decides whether a call can run on our kernels.
#pragma once

#include <c10/core/ScalarType.h>

#include <optional>
#include <span>
#include <string>

#include "acl/acl_base.h"

namespace torch_ascend_ops::npu {

// Such as "Ascend950PR_9599". Call it only when an NPU tensor exists.
const std::string& chip_name();

// Each gives the reason why the call cannot, or nothing if it can.
std::optional<std::string> dtype_obstacle(c10::ScalarType dtype,
                                          std::span<const aclDataType> accepted);
std::optional<std::string> obstacle(c10::ScalarType dtype, std::span<const aclDataType> accepted);

}  // namespace torch_ascend_ops::npu
