#include "npu/routing.h"

#include <algorithm>
#include <atomic>

#include "acl/acl_rt.h"
#include "ascend/target.h"
#include "common/dtypes.h"
#include "npu/tensors.h"

namespace torch_ascend_ops::npu {
namespace {

std::map<std::string, std::string, std::less<>> left_out;

}  // namespace

int64_t chip_architecture() {
  static std::atomic<int64_t> architecture = 0;
  // A failure is not remembered, since this may be asked before torch_npu has initialised.
  if (int64_t value = 0; architecture == 0) {
    // ACL_DEV_ATTR_NPU_ARCH, which torch_npu 2.10.0's copy of the acl headers lacks.
    aclrtGetDeviceInfo(0, static_cast<aclrtDevAttr>(601), &value);
    architecture = value;
  }
  return architecture;
}

void set_left_out_kernels(std::map<std::string, std::string, std::less<>> reasons) {
  left_out = std::move(reasons);
}

FallbackReason left_out_reason(std::string_view kernel) {
  const auto found = left_out.find(kernel);
  if (found == left_out.end()) return std::nullopt;
  return found->second;
}

FallbackReason chip_fallback_reason() {
  if (chip_architecture() == ascend::kArchitecture) return std::nullopt;
  const char* const name = aclrtGetSocName();
  return c10::str("the NPU kernel needs an Ascend950, but this is ",
                  name ? name : "an unknown chip", " (architecture ", chip_architecture(), ", not ",
                  ascend::kArchitecture, ")");
}

FallbackReason dtype_fallback_reason(c10::ScalarType dtype, std::span<const aclDataType> accepted) {
  if (std::ranges::count(accepted, acl_dtype(dtype)) > 0) return std::nullopt;
  return "there is no NPU kernel for " + dtype_name(dtype);
}

FallbackReason fallback_reason(c10::ScalarType dtype, std::span<const aclDataType> accepted) {
  if (FallbackReason reason = chip_fallback_reason()) return reason;
  return dtype_fallback_reason(dtype, accepted);
}

}  // namespace torch_ascend_ops::npu
