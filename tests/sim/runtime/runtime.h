// The stand-in CANN runtime's interface to the simulated cores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace sim {

struct Chip {
  std::string name;
  int arch;  // 3510 on an Ascend950, 2201 on an Ascend910B or 910_93.
  uint32_t vector_cores;
  uint64_t ub_bytes;  // Available to a kernel without SIMT code.
};
const Chip& chip();

struct Range {
  std::byte* begin;
  size_t size;
};

// The address space that all device memory comes from.
Range device_address_space();

// The memory of the stream's device that a kernel launched now may touch: the bytes of each live
// aclTensor, and each block from plain aclrtMalloc. torch_npu's pools do not count.
std::vector<Range> reachable_memory(void* stream);

// Queues work, which runs only when something waits for it. If it throws, that wait fails with the
// exception's text. Throws std::invalid_argument unless `stream` belongs to the current device.
void enqueue(void* stream, std::function<void()> work);

// Adds to a named counter, such as "launches". Tests read these.
void count(const char* counter, int64_t amount);
int64_t counter(const char* name);

// A named setting that tests can change while running. It is 0 until they do.
int64_t setting(const char* name);

}  // namespace sim
#pragma GCC visibility pop
