// The unified buffer: allocation, copies, uninitialised bytes, and access ordering.
#include <algorithm>
#include <cstring>
#include <memory>

#include "timing.h"

namespace sim {
namespace {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kSpaceBytes = 256 << 10;
constexpr size_t kMaxBuffers = 64;
constexpr uint32_t kLongestCopy = (1 << 21) - 1;
constexpr uint32_t kMaxRows = 4095;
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

// A raw pointer avoids the thread_local initialisation check on each access.
thread_local constinit Ub* ub = nullptr;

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

uint32_t whole_blocks(uint32_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

uint32_t end_of_buffer(size_t begin, size_t bytes) {
  const auto end = std::ranges::upper_bound(ub->buffer_ends, begin);
  if (end == ub->buffer_ends.end() || begin + bytes > *end)
    fault("UB overflow: %zu bytes at offset %zd are not within one buffer", bytes, begin);
  return *end;
}

void record(BlockHistory& history, Access access, Pipe pipe, uint32_t instruction,
            const Register* via) {
  check_order(history.write, pipe, via);
  if (access != Access::kRead) check_order(history.read, pipe, via);
  LastAccess& last = access == Access::kRead ? history.read : history.write;
  last.instruction[pipe] = instruction;
  last.function = via != nullptr ? running->function : 0;
  last.via = via;
}

// Calls move(GM offset, UB offset) for each row.
template <typename Move>
void copy_rows(Pipe pipe, const uint8_t* gm, const uint8_t* local, const Rows& rows, Move move) {
  require_unit(Unit::kScalar, "DataCopyPad");
  if (rows.bytes == 0 || rows.bytes > kLongestCopy)
    fault("a copy of %u bytes is not allowed", rows.bytes);
  if (rows.count == 0 || rows.count > kMaxRows || rows.gm_gap < 0 || rows.gm_gap >> 40 != 0 ||
      rows.ub_gap < 0 || rows.ub_gap > UINT16_MAX || rows.zeros > kBlockBytes) {
    fault("a copy of %u rows with these gaps is not allowed", rows.count);
  }
  const size_t padded = whole_blocks(rows.bytes + rows.zeros);
  const size_t ub_pitch = padded + rows.ub_gap * kBlockBytes;
  end_of_buffer(offset_of(local), (rows.count - 1) * ub_pitch + padded);
  uint64_t lines = 0;
  for (size_t row = 0; row < rows.count; ++row) {
    const size_t offset = row * (rows.bytes + rows.gm_gap);
    const Access writing = running->copy_atomic ? Access::kAtomic : Access::kWrite;
    access_gm(gm + offset, rows.bytes, pipe == kCopyIn ? Access::kRead : writing, false);
    move(offset, row * ub_pitch);
    lines += (reinterpret_cast<uintptr_t>(gm + offset) % cost::kLineBytes + rows.bytes - 1) /
                 cost::kLineBytes +
             1;
  }
  move_lines(gm, lines);
  spend_on_copy(pipe, lines);
}

template <typename T>
void add_elements(uint8_t* to, const uint8_t* from, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(T); ++i)
    reinterpret_cast<T*>(to)[i] += reinterpret_cast<const T*>(from)[i];
}

void require_initialised(const uint8_t* garbage, size_t bytes, const char* use) {
  uint8_t any = 0;
  for (size_t i = 0; i < bytes; ++i) any |= garbage[i];
  if (any != 0) fault("uninitialised UB is %s", use);
}

}  // namespace

void start_ub() {
  thread_local const auto owner = std::make_unique<Ub>();
  ub = owner.get();
  ub->buffer_ends.clear();
}

// Includes the bookkeeping after the bytes, so that an overrun is reported as a UB overflow.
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
  if (bytes == 0 || ub->buffer_ends.size() == kMaxBuffers)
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
  end_of_buffer(begin, bytes);
  if (begin % alignment != 0) fault("misaligned UB access at offset %zu", begin);

  const uint32_t instruction = issue(pipe);
  for (size_t block = begin / kBlockBytes; block * kBlockBytes < begin + bytes; ++block)
    record(memory.blocks[block], access, pipe, instruction, via);
  return memory.garbage + begin;
}

uint8_t* access_ub_lanes(const void* base, std::span<const uintptr_t> addresses, Access access,
                         const Register* via) {
  Ub& memory = *ub;
  const size_t begin = offset_of(base);
  if (begin % kBlockBytes != 0) fault("misaligned UB access at offset %zu", begin);
  const uint32_t instruction = issue(kVector), end = end_of_buffer(begin, 0);
  for (const uintptr_t address : addresses) {
    const size_t offset = address - reinterpret_cast<uintptr_t>(memory.bytes);
    if (offset >= end) fault("UB overflow: a lane's index leaves its buffer");
    record(memory.blocks[offset / kBlockBytes], access, kVector, instruction, via);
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

void copy_in(uint8_t* to, const uint8_t* gm, const Rows& rows, bool bypasses_l2) {
  if (bypasses_l2) running->gm_bytes_past_l2 += uint64_t{rows.count} * rows.bytes;
  copy_rows(kCopyIn, gm, to, rows, [&](size_t gm_offset, size_t ub_offset) {
    // The copy pads each row's last block with garbage.
    const uint32_t filled = rows.bytes + rows.zeros, padded = whole_blocks(filled);
    uint8_t* const row = to + ub_offset;
    uint8_t* const garbage = access_ub(row, padded, kBlockBytes, Access::kWrite, kCopyIn);
    std::memcpy(row, gm + gm_offset, rows.bytes);
    std::memset(row + rows.bytes, 0, rows.zeros);
    std::memset(garbage, 0, filled);
    std::memset(garbage + filled, 1, padded - filled);
  });
}

void copy_out(uint8_t* gm, const uint8_t* from, const Rows& rows) {
  copy_rows(kCopyOut, gm, from, rows, [&](size_t gm_offset, size_t ub_offset) {
    const uint8_t* const row = from + ub_offset;
    require_initialised(access_ub(row, rows.bytes, kBlockBytes, Access::kRead, kCopyOut),
                        rows.bytes, "copied to GM");
    if (!running->copy_atomic) {
      std::memcpy(gm + gm_offset, row, rows.bytes);
    } else if (running->copy_atomic == Type::kFloat) {
      add_elements<float>(gm + gm_offset, row, rows.bytes);
    } else {
      add_elements<uint32_t>(gm + gm_offset, row, rows.bytes);
    }
  });
}

void set_copy_atomic(Type type) {
  require_unit(Unit::kScalar, "SetAtomicAdd");
  if (type != Type::kFloat && type != Type::kI32) fault("this atomic copy is not simulated");
  running->copy_atomic = type;
}

void clear_copy_atomic() {
  running->copy_atomic.reset();
}

}  // namespace sim
