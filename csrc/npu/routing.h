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

// The reason why a call cannot, or nothing if it can.
using Obstacle = std::optional<std::string>;

Obstacle dtype_obstacle(c10::ScalarType dtype, std::span<const aclDataType> accepted);
Obstacle obstacle(c10::ScalarType dtype, std::span<const aclDataType> accepted);

}  // namespace torch_ascend_ops::npu
