// Decides whether a call can run on our kernels.
#pragma once

#include <c10/core/ScalarType.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "acl/acl_base.h"
#include "common/fallback.h"

namespace torch_ascend_ops::npu {

// Such as 3510, or 0 if the runtime does not report it. All chips of a process are of one kind.
// Asking starts no device.
int64_t chip_architecture();

// The kernels that failed to build or are disabled, each with the reason. Set once, at import.
void set_left_out_kernels(std::map<std::string, std::string, std::less<>> reasons);
FallbackReason left_out_reason(std::string_view kernel);

FallbackReason chip_fallback_reason();
FallbackReason dtype_fallback_reason(c10::ScalarType dtype, std::span<const aclDataType> accepted);
FallbackReason fallback_reason(c10::ScalarType dtype, std::span<const aclDataType> accepted);

}  // namespace torch_ascend_ops::npu
