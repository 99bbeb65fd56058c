// Decides whether a call can run on our kernels.
#pragma once

#include <c10/core/ScalarType.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "acl/acl_base.h"

namespace torch_ascend_ops::npu {

// Such as 3510, or 0 if the runtime does not report it. All chips of a process are of one kind.
// Call the functions in this file only after torch_npu has initialised.
int64_t chip_architecture();

// Why a call must fall back to the CPU, or nullopt if it need not.
using FallbackReason = std::optional<std::string>;

// The kernels that failed to build or are disabled, each with the reason. Set once, at import.
void set_left_out_kernels(std::map<std::string, std::string, std::less<>> reasons);
FallbackReason left_out_reason(std::string_view kernel);

FallbackReason chip_fallback_reason();
FallbackReason dtype_fallback_reason(c10::ScalarType dtype, std::span<const aclDataType> accepted);
FallbackReason fallback_reason(c10::ScalarType dtype, std::span<const aclDataType> accepted);
// For a sum whose requested dtype is wider than that of its addends.
FallbackReason widening_fallback_reason(c10::ScalarType added,
                                        std::optional<c10::ScalarType> result);

}  // namespace torch_ascend_ops::npu
