// Register instructions enter a queue in program order, and leave it out of order: each in the
// first cycle in which its operands are ready and its port is free. A full queue holds up all that
// follow.
#include <algorithm>
#include <vector>

#include "timing.h"

namespace sim {
namespace {

// The arithmetic unit and UB have two ports each.
constexpr int kPorts = 2;

struct Cycle {
  uint8_t issued = 0;
  uint8_t busy_ports[2] = {};  // Of the arithmetic unit, and of UB.
};

class IssueQueue {
 public:
  // Empties the queue. Nothing issues before cycle `begin`.
  void restart(int begin) {
    cycles_.clear();
    begin_ = now_ = end_ = first_free_[0] = first_free_[1] = begin;
    waiting_ = 0;
  }

  int add(cost::Instruction instruction, int ready) {
    using enum cost::Port;
    while (waiting_ == cost::kIssueQueue) waiting_ -= at(now_++).issued;
    const int unit = instruction.port == kUbRead || instruction.port == kUbAlone;
    const int ports = instruction.port == kBoth || instruction.port == kUbAlone ? kPorts : 1;
    const int held = instruction.cycles - instruction.pipelined_cycles;
    while (at(first_free_[unit]).busy_ports[unit] == kPorts) ++first_free_[unit];

    int start = std::max({ready, now_, first_free_[unit]});
    for (int cycle = start; cycle < start + held; ++cycle) {
      if (at(start).issued == cost::kIssuedPerCycle || at(cycle).busy_ports[unit] + ports > kPorts)
        start = cycle + 1;
    }
    for (int cycle = start; cycle < start + held; ++cycle) at(cycle).busy_ports[unit] += ports;
    ++at(start).issued;
    ++waiting_;
    const int done = start + instruction.cycles + cost::kResultLatencyCycles;
    end_ = std::max(end_, done);
    return done;
  }

  // The cycle at which the last result is ready.
  int end() const { return end_; }

 private:
  Cycle& at(int cycle) {
    const size_t index = cycle - begin_;
    if (index >= cycles_.size()) cycles_.resize(index + 256);
    return cycles_[index];
  }

  std::vector<Cycle> cycles_;
  int begin_ = 0, end_ = 0;
  int now_ = 0;      // When the next instruction enters.
  int waiting_ = 0;  // Instructions that have entered, and issue now or later.
  int first_free_[2] = {};
};

thread_local IssueQueue queue;

}  // namespace

int execute(cost::Instruction instruction, int ready) {
  require_unit(Unit::kSimd, "a register instruction");
  running->vector_cycles += instruction.cycles;
  return queue.add(instruction, ready);
}

void memory_barrier() {
  require_unit(Unit::kSimd, "LocalMemBar");
  queue.restart(queue.end() + cost::kMemoryBarrierCycles);
  ++running->function;  // What follows is ordered as if it were another function.
}

double finish_simd_cycles() {
  const int end = queue.end();
  queue.restart(0);
  return cost::kSimdStartCycles + end;
}

int bank_cycles(std::span<const uintptr_t> addresses) {
  uintptr_t rows[cost::kBankGroups][kRegisterBytes];
  int counts[cost::kBankGroups] = {};
  for (const uintptr_t address : addresses) {
    const uintptr_t row = address / cost::kBankRowBytes, group = row % cost::kBankGroups;
    uintptr_t* const end = rows[group] + counts[group];
    if (std::find(rows[group], end, row) == end) rows[group][counts[group]++] = row;
  }
  return std::ranges::max(counts);
}

}  // namespace sim
