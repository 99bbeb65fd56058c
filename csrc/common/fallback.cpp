#include "common/fallback.h"

#include <c10/util/env.h>

#include <cstdlib>
#include <mutex>

#include "common/dtypes.h"
#include "common/formats.h"
#include "common/host.h"

namespace torch_ascend_ops {

std::string why_no_kernel(c10::Device device) {
  const std::string type = c10::DeviceTypeName(device.type(), /*lower_case=*/true);
  return is_npu(device) ? host().npu_problem : "there is no kernel for " + type + " tensors";
}

FallbackReason float64_limit(c10::Device device, c10::ScalarType dtype) {
  if (c10::toRealValueType(dtype) != at::kDouble || !(is_npu(device) || device.is_mps()))
    return std::nullopt;
  return c10::str("there is no ", device.is_mps() ? "MPS" : "NPU", " kernel for ",
                  dtype_name(dtype));
}

std::set<std::string>& composed_operators() {
  static std::set<std::string> names;
  return names;
}

void announce_cpu_fallback(const char* op, const std::string& reason, c10::Device device) {
  TORCH_CHECK(!host().is_capturing(device), op, ": ", reason,
              ", and running on the CPU instead is impossible during graph capture. Move the call "
              "out of the graph, or use a dtype, chip and build that have an NPU kernel.");
  TORCH_CHECK(c10::utils::check_env("TORCH_ASCEND_OPS_STRICT") != true, op, ": ", reason,
              ", and TORCH_ASCEND_OPS_STRICT=1 forbids running on the CPU instead");
  // torch_npu's own switch, which it reads as a number.
  const std::string disabled = c10::utils::get_env("TORCH_NPU_FALLBACK_CPU_DISABLE").value_or("");
  TORCH_CHECK(!is_npu(device) || std::strtol(disabled.c_str(), nullptr, 10) == 0, op, ": ", reason,
              ", and TORCH_NPU_FALLBACK_CPU_DISABLE=1 forbids running on the CPU instead");

  static std::mutex mutex;
  static std::set<std::pair<std::string, std::string>> announced;
  std::unique_lock lock(mutex);
  const bool first_time = announced.emplace(op, reason).second;
  lock.unlock();
  if (!first_time) return;

  host().warn(c10::str(op, ": ", reason,
                       ", so this runs on the CPU and the result is copied back. ",
                       "Set TORCH_ASCEND_OPS_STRICT=1 to make this an error."));
}

}  // namespace torch_ascend_ops
