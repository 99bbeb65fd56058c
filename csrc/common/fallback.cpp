#include "common/fallback.h"

#include <c10/util/env.h>

#include <mutex>
#include <set>

#include "common/host.h"

namespace torch_ascend_ops {

std::string why_no_kernel(c10::Device device) {
  const std::string type = c10::DeviceTypeName(device.type(), /*lower_case=*/true);
  return type == "npu" ? host().npu_problem : "there is no kernel for " + type + " tensors";
}

void announce_cpu_fallback(const char* op, const std::string& reason, c10::Device device) {
  TORCH_CHECK(!host().is_capturing(device), op, ": ", reason,
              ", and running on the CPU instead is impossible during graph capture. Move the call "
              "out of the graph, or use a dtype, chip and build that have an NPU kernel.");
  TORCH_CHECK(c10::utils::check_env("TORCH_ASCEND_OPS_STRICT") != true, op, ": ", reason,
              ", and TORCH_ASCEND_OPS_STRICT=1 forbids running on the CPU instead");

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
