// The unified buffer: allocation, copies, garbage, and the order of accesses.
#include <algorithm>
#include <cstring>
#include <memory>

#include "state.h"

namespace sim {
namespace {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kSpaceBytes = 256 << 10;
constexpr size_t kMostBuffers = 64;
constexpr uint32_t kLongestCopy = (1 << 21) - 1;
constexpr const char* kPipeNames[] = {"S", "MTE2", "V", "MTE3"};

struct LastAccess {
  uint32_t instruction[kPipes];
  uint32_t function;
  const Register* via;
};

struct BlockHistory {
  LastAccess read, write;
};

// The last SIMT access of a 32-bit word.
struct WordHistory {
  uint32_t function, thread;
  Access access;
};

struct Ub {
  alignas(kBlockBytes) uint8_t bytes[kSpaceBytes];
  uint8_t garbage[kSpaceBytes];
  BlockHistory blocks[kSpaceBytes / kBlockBytes];
  WordHistory words[kSpaceBytes / 4];
  std::vector<uint32_t> buffer_ends;
};

thread_local const std::unique_ptr<Ub> ub = std::make_unique<Ub>();

size_t offset_of(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(ub->bytes);
}

void check_order(const LastAccess& earlier, Pipe pipe, const Register* via) {
  for (int other = 0; other < kPipes; ++other) {
    if (earlier.instruction[other] != 0 &&
        !is_ordered_after(pipe, Pipe(other), earlier.instruction[other])) {
      fault("missing synchronisation: %s touches UB that %s may still be using", kPipeNames[pipe],
            kPipeNames[other]);
    }
  }
  if (via != nullptr && earlier.function == running->function && earlier.via != via) {
    fault(
        "missing synchronisation: a store and another access in one vector function need "
        "LocalMemBar");
  }
}

void check_copy(uint32_t bytes) {
  require_unit(Unit::kScalar, "DataCopyPad");
  if (bytes == 0 || bytes > kLongestCopy) fault("a copy of %u bytes is not allowed", bytes);
}

void require_initialised(const uint8_t* garbage, size_t bytes, const char* use) {
  uint8_t any = 0;
  for (size_t i = 0; i < bytes; ++i) any |= garbage[i];
  if (any != 0) fault("uninitialised UB is %s", use);
}

}  // namespace

void start_ub() {
  ub->buffer_ends.clear();
}

// Includes the neighbourhood, so that a stray index is reported as UB's.
bool is_ub(const void* address) {
  return offset_of(address) < sizeof(Ub);
}

uint32_t allocated_ub_bytes() {
  return ub->buffer_ends.empty() ? 0 : ub->buffer_ends.back();
}

Buffer allocate_ub(uint32_t bytes) {
  const uint64_t begin = allocated_ub_bytes();
  const uint64_t end = begin + (uint64_t{bytes} + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  if (end > chip().ub_bytes) fault("UB overflow: %lu bytes are allocated", end);
  if (bytes == 0 || ub->buffer_ends.size() == kMostBuffers)
    fault("an empty or a 65th UB buffer is not allowed");
  ub->buffer_ends.push_back(end);
  std::fill(ub->blocks + begin / kBlockBytes, ub->blocks + end / kBlockBytes, BlockHistory{});
  if (running->dynamic_ub_bytes > 0)
    std::fill(ub->words + begin / 4, ub->words + end / 4, WordHistory{});
  const Buffer buffer{ub->bytes + begin, static_cast<uint32_t>(end - begin)};
  mark_garbage(buffer);
  return buffer;
}

void mark_garbage(Buffer buffer) {
  std::memset(ub->garbage + offset_of(buffer.begin), 1, buffer.bytes);
}

uint8_t* access_ub(const void* address, size_t bytes, size_t alignment, Access access, Pipe pipe,
                   const Register* via) {
  Ub& memory = *ub;
  const size_t begin = offset_of(address);
  const auto buffer_end = std::ranges::upper_bound(memory.buffer_ends, begin);
  if (buffer_end == memory.buffer_ends.end() || begin + bytes > *buffer_end) {
    fault("UB overflow: %zu bytes at offset %zd are not within one buffer", bytes, begin);
  }
  if (begin % alignment != 0) fault("misaligned UB access at offset %zu", begin);

  const uint32_t instruction = issue(pipe);
  for (size_t block = begin / kBlockBytes; block * kBlockBytes < begin + bytes; ++block) {
    BlockHistory& history = memory.blocks[block];
    check_order(history.write, pipe, via);
    if (access != Access::kRead) check_order(history.read, pipe, via);
    LastAccess& last = access == Access::kRead ? history.read : history.write;
    last.instruction[pipe] = instruction;
    last.function = via != nullptr ? running->function : 0;
    last.via = via;
  }
  return memory.garbage + begin;
}

void access_ub_element(const void* address, size_t bytes, Access access) {
  const bool simt = running->unit == Unit::kSimt;
  uint8_t* const garbage = access_ub(address, bytes, bytes, access, simt ? kVector : kScalar);
  if (access == Access::kWrite) {
    std::memset(garbage, 0, bytes);
  } else {
    require_initialised(garbage, bytes, "read");
  }
  if (!simt) return;

  WordHistory& last = ub->words[offset_of(address) / 4];
  const bool compatible = last.access == access && access != Access::kWrite;
  if (last.function == running->function && last.thread != running->thread && !compatible) {
    fault("UB race: threads %u and %u share a word without atomics", last.thread, running->thread);
  }
  last = {running->function, running->thread, access};
}

void copy_in(uint8_t* to, const uint8_t* gm, uint32_t bytes) {
  check_copy(bytes);
  access_gm(gm, bytes, Access::kRead, false);
  // The copy fills up its last block with garbage.
  const uint32_t padded = (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  uint8_t* const garbage = access_ub(to, padded, kBlockBytes, Access::kWrite, kCopyIn);
  std::memcpy(to, gm, bytes);
  std::memset(garbage, 0, bytes);
  std::memset(garbage + bytes, 1, padded - bytes);
}

void copy_out(uint8_t* gm, const uint8_t* from, uint32_t bytes) {
  check_copy(bytes);
  access_gm(gm, bytes, Access::kWrite, false);
  require_initialised(access_ub(from, bytes, kBlockBytes, Access::kRead, kCopyOut), bytes,
                      "copied to GM");
  std::memcpy(gm, from, bytes);
}

}  // namespace sim
