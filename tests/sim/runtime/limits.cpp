// Limits on the cores of a device, a stream or a thread. As on a chip, it is up to each launch to
// respect them.
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "internal.h"

namespace {

using Limits = std::map<aclrtDevResLimitType, uint32_t>;

struct AllLimits {
  std::mutex mutex;
  std::map<int, Limits> of_device;
  std::map<aclrtStream, Limits> of_stream;
};

AllLimits& limits() {
  return sim::immortal<AllLimits>();
}

thread_local std::optional<aclrtStream> stream_of_thread;

uint32_t all_cores(aclrtDevResLimitType type) {
  return sim::chip().vector_cores / (type == ACL_RT_DEV_RES_CUBE_CORE ? 2 : 1);
}

void set(Limits& owner, aclrtDevResLimitType type, uint32_t value) {
  if (value > all_cores(type)) throw std::invalid_argument("the chip has fewer cores");
  owner[type] = value;
}

uint32_t limit_of(int device, std::optional<aclrtStream> stream, aclrtDevResLimitType type) {
  if (stream && limits().of_stream[*stream].contains(type))
    return limits().of_stream[*stream][type];
  Limits& of_device = limits().of_device[device];
  return of_device.contains(type) ? of_device[type] : all_cores(type);
}

template <typename Body>
aclError locked(Body body) {
  const std::lock_guard lock(limits().mutex);
  return sim::guarded(ACL_ERROR_RT_PARAM_INVALID, body);
}

}  // namespace

aclError aclrtSetDeviceResLimit(int32_t device, aclrtDevResLimitType type, uint32_t value) {
  return locked([&] { set(limits().of_device[device], type, value); });
}

aclError aclrtGetDeviceResLimit(int32_t device, aclrtDevResLimitType type, uint32_t* value) {
  return locked([&] { *value = limit_of(device, std::nullopt, type); });
}

aclError aclrtResetDeviceResLimit(int32_t device) {
  return locked([&] { limits().of_device.erase(device); });
}

aclError aclrtSetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t value) {
  return locked([&] { set(limits().of_stream[stream], type, value); });
}

aclError aclrtGetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t* value) {
  return locked([&] { *value = limit_of(sim::device_of(stream), stream, type); });
}

aclError aclrtResetStreamResLimit(aclrtStream stream) {
  return locked([&] { limits().of_stream.erase(stream); });
}

aclError aclrtUseStreamResInCurrentThread(aclrtStream stream) {
  stream_of_thread = stream;
  return ACL_SUCCESS;
}

aclError aclrtUnuseStreamResInCurrentThread(aclrtStream stream) {
  if (stream_of_thread == stream) stream_of_thread.reset();
  return ACL_SUCCESS;
}

aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t* value) {
  const int device = sim::use_current_device();
  if (device == sim::kNoDevice) return sim::fail(ACL_ERROR_RT_CONTEXT_NULL, "no device is set");
  return locked([&] { *value = limit_of(device, stream_of_thread, type); });
}
