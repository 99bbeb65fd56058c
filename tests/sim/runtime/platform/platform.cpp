#include "runtime.h"
#include "tiling/platform/platform_ascendc.h"

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAiv() const {
  return sim::chip().vector_cores;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType&, uint64_t& size) const {
  size = sim::chip().ub_bytes;
}

NpuArch PlatformAscendC::GetCurNpuArch() const {
  return static_cast<NpuArch>(sim::chip().arch);
}

PlatformAscendC* PlatformAscendCManager::GetInstance() {
  static PlatformAscendC platform;
  return &platform;
}

}  // namespace platform_ascendc
