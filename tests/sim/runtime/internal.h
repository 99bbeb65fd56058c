// What the parts of the stand-in CANN toolkit share with each other.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "acl/acl_rt.h"
#include "runtime.h"

#pragma GCC visibility push(default)
namespace sim {

constexpr int kDevices = 2;
constexpr int kNoDevice = -1;

// The calling thread's device, or kNoDevice. Using a device initialises it.
int use_current_device();

int device_of(aclrtStream stream);

// Keeps the message for aclGetRecentErrMsg, and returns `code`.
aclError fail(aclError code, std::string message);

// Runs what is queued without counting as a wait. Failures are kept for the next real wait.
void run_ahead(aclrtStream stream);

// Counts a blocking copy as a wait, or fails it if the wait just before it failed.
aclError begin_blocking_copy();

// Makes memory reachable by kernels until `owner` withdraws it.
void expose(const void* owner, Range range);
void withdraw(const void* owner);

// Turns an exception into a status, since none may leave a C function.
template <typename Body>
aclError guarded(aclError code, Body body) {
  try {
    body();
    return ACL_SUCCESS;
  } catch (const std::exception& error) {
    return fail(code, error.what());
  }
}

// State that must outlive static destructors, during which torch_npu still calls the runtime.
template <typename T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace sim
#pragma GCC visibility pop
