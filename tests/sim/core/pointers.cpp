// Checks what device code does through raw pointers. Kernels are compiled with
// -fsanitize=kernel-address, which only inserts a call before each load and store; the linker
// sends those here.
#include <algorithm>
#include <bit>
#include <utility>

#include "timing.h"

namespace sim {
namespace {

bool is_on_stack(const void* address) {
  // A thread's stack can end just below GM or UB.
  if (is_gm(address) || is_ub(address)) return false;
  constexpr uintptr_t kDeepestFrames = 64 << 10;
  return reinterpret_cast<uintptr_t>(address) -
             reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) <
         kDeepestFrames;
}

// Returns whether the address is in device memory (UB or GM).
bool check(const void* address, size_t bytes, Access access) {
  if (running == nullptr || is_on_stack(address)) return false;
  if (is_ub(address)) {
    if (running->unit == Unit::kSimd) fault("a SIMD vector function dereferences a pointer");
    access_ub_element(address, bytes, access);
  } else if (is_gm(address) || running->unit == Unit::kSimt) {
    // Scalar code also reads its arguments, which are on the host's heap.
    if (running->unit == Unit::kScalar && access != Access::kRead)
      fault("a scalar write to GM would stay in the cache");
    access_gm(address, bytes, access, true);
  } else {
    return false;
  }
  return true;
}

[[gnu::flatten, gnu::noinline]] void check_and_note(const void* site, const void* address,
                                                    size_t bytes, Access access) {
  if (check(address, bytes, access)) note_access(site, address, access);
}

[[gnu::always_inline]] inline void hook(const void* address, size_t bytes, Access access) {
  check_and_note(__builtin_return_address(0), address, bytes, access);
}

template <typename T>
uint64_t update(Atomic operation, void* address, T value) {
  T& target = *static_cast<T*>(address);
  const T before = target;
  target = operation == Atomic::kAdd   ? before + value
           : operation == Atomic::kMax ? std::max(before, value)
                                       : value;
  return before;
}

}  // namespace

[[gnu::flatten]] uint64_t atomic(Atomic operation, Type type, void* address, uint64_t value) {
  require_unit(Unit::kSimt, "an atomic");
  const bool adds_floats = type == Type::kFloat && operation == Atomic::kAdd;
  if (type != Type::kU32 && type != Type::kU64 && !adds_floats)
    fault("illegal atomic, or one that is not simulated");
  if (type == Type::kU64 && is_ub(address)) fault("illegal atomic: UB has none of 64 bits");
  if (is_on_stack(address)) fault("illegal atomic: on a local variable");
  check(address, size_of(type), Access::kAtomic);
  note_atomic(__builtin_return_address(0), address, size_of(type));
  if (adds_floats) {
    float& sum = *static_cast<float*>(address);
    return std::bit_cast<uint32_t>(std::exchange(sum, sum + std::bit_cast<float>(uint32_t(value))));
  }
  return type == Type::kU32 ? update<uint32_t>(operation, address, value)
                            : update(operation, address, value);
}

}  // namespace sim

#pragma GCC visibility push(default)
#define SIM_ACCESS_HOOKS(bytes)                                    \
  void __wrap___asan_load##bytes##_noabort(const void* address) {  \
    sim::hook(address, bytes, sim::Access::kRead);                 \
  }                                                                \
  void __wrap___asan_store##bytes##_noabort(const void* address) { \
    sim::hook(address, bytes, sim::Access::kWrite);                \
  }

extern "C" {
SIM_ACCESS_HOOKS(1)
SIM_ACCESS_HOOKS(2)
SIM_ACCESS_HOOKS(4)
SIM_ACCESS_HOOKS(8)
SIM_ACCESS_HOOKS(16)

void __wrap___asan_loadN_noabort(const void* address, size_t bytes) {
  sim::hook(address, bytes, sim::Access::kRead);
}
void __wrap___asan_storeN_noabort(const void* address, size_t bytes) {
  sim::hook(address, bytes, sim::Access::kWrite);
}
void __wrap___asan_handle_no_return() {}
}
#pragma GCC visibility pop
