// The chip, its two devices, and which of them each thread is using.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "costs.h"
#include "internal.h"

namespace {

// A device has one context, so this struct's address serves as the context handle.
struct Device {
  std::atomic<bool> initialised;
};

std::array<Device, sim::kDevices> devices;
std::atomic<int> default_device = sim::kNoDevice;
thread_local int chosen_device = sim::kNoDevice;

int current_device() {
  return chosen_device == sim::kNoDevice ? default_device.load() : chosen_device;
}

aclError check_device(int device) {
  if (device >= 0 && device < sim::kDevices) return ACL_SUCCESS;
  return sim::fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device " + std::to_string(device));
}

sim::Chip chip_from_environment() {
  const char* description = std::getenv("ASCEND_SIM_CHIP");
  std::istringstream fields(description ? description : "");
  sim::Chip chip;
  if (fields >> chip.name >> chip.arch >> chip.vector_cores >> chip.ub_bytes) return chip;
  throw std::runtime_error("the simulated runtime works only under tests/sim/run.py");
}

}  // namespace

const sim::Chip& sim::chip() {
  static const Chip* const chip = new Chip(chip_from_environment());
  return *chip;
}

int sim::use_current_device() {
  const int device = current_device();
  if (device != kNoDevice) devices[device].initialised = true;
  return device;
}

extern "C" bool sim_any_device_initialised() {
  return std::ranges::any_of(devices, [](const Device& each) { return each.initialised.load(); });
}

aclError aclInit(const char* config_path) {
  static std::atomic<bool> called;
  if (called.exchange(true)) return ACL_ERROR_REPEAT_INITIALIZE;
  // torch_npu names device 0 as the default, for threads that never choose one.
  std::ostringstream config;
  if (config_path) config << std::ifstream(config_path).rdbuf();
  if (config.str().find("defaultDevice") != std::string::npos) default_device = 0;
  return ACL_SUCCESS;
}

aclError aclFinalize() {
  return ACL_SUCCESS;
}

aclError aclsysGetCANNVersion(aclCANNPackageName, aclCANNPackageVersion* version) {
  *version = {};
  std::strcpy(version->version, "9.1.0");
  return ACL_SUCCESS;
}

const char* aclrtGetSocName() {
  return sim::chip().name.c_str();
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  *count = sim::kDevices;
  return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t device) {
  if (const aclError error = check_device(device)) return error;
  chosen_device = device;
  sim::use_current_device();
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t device) {
  if (device == chosen_device) chosen_device = sim::kNoDevice;
  return check_device(device);
}

aclError aclrtGetDevice(int32_t* device) {
  if (current_device() == sim::kNoDevice) return ACL_ERROR_RT_CONTEXT_NULL;
  *device = current_device();
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  const int device = sim::use_current_device();
  if (device == sim::kNoDevice) return ACL_ERROR_RT_CONTEXT_NULL;
  *context = &devices[device];
  return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  if (!context) return ACL_ERROR_RT_CONTEXT_NULL;
  return aclrtSetDevice(static_cast<Device*>(context) - devices.data());
}

aclError aclrtGetPrimaryCtxState(int32_t device, uint32_t*, int32_t* active) {
  if (const aclError error = check_device(device)) return error;
  *active = devices[device].initialised;
  return ACL_SUCCESS;
}

aclError aclrtDeviceCanAccessPeer(int32_t* can_access, int32_t device, int32_t peer) {
  *can_access = device != peer;
  return ACL_SUCCESS;
}

aclError aclrtDeviceEnablePeerAccess(int32_t peer, uint32_t) {
  return check_device(peer);
}

aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value) {
  constexpr int64_t kSmallestCacheBytes = 32 << 10;
  const sim::Chip& chip = sim::chip();
  switch (attribute) {
    case ACL_DEV_ATTR_NPU_ARCH:
      *value = chip.arch;
      break;
    case ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE:  // Available to a kernel with SIMT code.
      *value = chip.arch == 3510 ? chip.ub_bytes - kSmallestCacheBytes : 0;
      break;
    case ACL_DEV_ATTR_VECTOR_CORE_NUM:
      *value = chip.vector_cores;
      break;
    case ACL_DEV_ATTR_L2_CACHE_SIZE:
      *value = sim::setting("l2_bytes") > 0 ? sim::setting("l2_bytes") : sim::cost::kL2Bytes;
      break;
    case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
      *value = sim::device_address_space().size / sim::kDevices;
      break;
    default:
      return sim::fail(ACL_ERROR_RT_PARAM_INVALID, "this attribute is not simulated");
  }
  return check_device(device);
}

aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo info, int64_t* value) {
  switch (info) {
    case ACL_DEVICE_INFO_AI_CORE_NUM:
      *value = sim::chip().vector_cores / 2;
      break;
    case ACL_DEVICE_INFO_VECTOR_CORE_NUM:
      *value = sim::chip().vector_cores;
      break;
    default:  // There is no L2 cache to report.
      *value = 0;
  }
  return check_device(device);
}
