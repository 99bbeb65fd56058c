// The state of the launch that this thread is running, shared by the files of the simulated core.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <random>
#include <span>

#include "runtime.h"
#include "sim/core.h"

namespace sim {

enum class Unit { kScalar, kSimd, kSimt };

struct Launch {
  uint32_t blocks;
  uint32_t dynamic_ub_bytes;
  std::mt19937 random;
  // Injected error: the sign moves each correctly rounded result 1 ulp up or down.
  int64_t push_ln, push_sqrt, push_div;
  int64_t gm_bytes_read = 0, gm_bytes_written = 0, gm_bytes_past_l2 = 0, vector_cycles = 0;
  double vector_ns = 0;
  double cycles_per_ns = 0;
  std::vector<double> block_ns = {};

  // State of the running block.
  uint32_t block = 0;
  bool global_saturation = true;
  std::optional<Type> copy_atomic = {};
  Unit unit = Unit::kScalar;
  uint32_t function = 0;  // Serial number of the vector function call, from 1.
  uint32_t thread = 0;
};

// Null outside a kernel.
extern thread_local constinit Launch* running;

enum class Access { kRead, kWrite, kAtomic };

constexpr int size_of(Type type) {
  return type == Type::kFloat ? 4 : type >= Type::kHalf ? 2 : 1 << static_cast<int>(type) / 2;
}

void require_unit(Unit unit, const char* what);

// gm.cpp
void start_gm(const std::vector<Range>& memory);
bool is_gm(const void* address);
// `cached` is true for scalar and SIMT accesses, and false for DMA copies.
void access_gm(const void* address, size_t bytes, Access access, bool cached);
void check_gm_races();

// ub.cpp
void start_ub();
bool is_ub(const void* address);
uint32_t allocated_ub_bytes();
// Checks bounds and ordering, and returns the bytes' garbage (uninitialised) flags. `via` is the
// register that is loaded or stored.
uint8_t* access_ub(const void* address, size_t bytes, size_t alignment, Access access, Pipe pipe,
                   const Register* via = nullptr);
// The same for the active 32-bit lanes of a Gather or Scatter, which must stay in `base`'s buffer.
uint8_t* access_ub_lanes(const void* base, std::span<const uintptr_t> addresses, Access access,
                         const Register* via);
void access_ub_element(const void* address, size_t bytes, Access access);
void mark_garbage(Buffer buffer);

// pipes.cpp
void start_pipes();
void finish_pipes();
// Counts one more instruction on `pipe`, and returns its number.
uint32_t issue(Pipe pipe);
// Whether `pipe`'s next instruction is guaranteed to start after `instruction` of `other` ends.
bool is_ordered_after(Pipe pipe, Pipe other, uint32_t instruction);

}  // namespace sim
