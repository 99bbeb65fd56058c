// The part of CANN's chip query that the simulator provides.
#pragma once

#include <cstdint>

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3510 = 3510
};

#pragma GCC visibility push(default)
namespace platform_ascendc {

enum class CoreMemType { UB = 5 };

class PlatformAscendC {
 public:
  uint32_t GetCoreNumAiv() const;
  void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const;
  NpuArch GetCurNpuArch() const;
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance();
};

}  // namespace platform_ascendc
#pragma GCC visibility pop
