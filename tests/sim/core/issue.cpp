// Between barriers, register instructions run out of order. They take as long as the busiest of
// the arithmetic ports, the UB ports and the register file, or as their longest dependent chain.
#include <algorithm>
#include <utility>

#include "timing.h"

namespace sim {
namespace {

struct Stretch {
  int begin = 0;
  int last_result = 0;
  double arithmetic = 0, ub = 0, results = 0;

  int end() const {
    const double busiest = std::max({arithmetic, ub, results / cost::kRegisterWritesPerCycle});
    return std::max<double>(begin + busiest, last_result);
  }
};

thread_local constinit Stretch stretch;

}  // namespace

int execute(cost::Instruction instruction, int ready) {
  using enum cost::Port;
  require_unit(Unit::kSimd, "a register instruction");
  const auto [cycles, port] = instruction;
  running->vector_cycles += cycles;
  (port == kEitherOfTwo || port == kBoth ? stretch.arithmetic : stretch.ub) +=
      port == kEitherOfTwo || port == kUbRead ? cycles / 2.0 : cycles;
  ++stretch.results;
  const int done = std::max(ready, stretch.begin) + cycles + cost::kResultLatencyCycles;
  stretch.last_result = std::max(stretch.last_result, done);
  return done;
}

void memory_barrier() {
  require_unit(Unit::kSimd, "LocalMemBar");
  stretch = {stretch.end() + cost::kMemoryBarrierCycles};
  ++running->function;  // What follows is ordered as if it were another function.
}

double finish_simd_cycles() {
  return cost::kSimdStartCycles + std::exchange(stretch, {}).end();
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
