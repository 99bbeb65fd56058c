// Orders a formula's instructions, and splits them into loops that each fit the registers and keep
// the issue queue moving. A value that a later loop needs waits in a plane of scratch memory in UB.
#pragma once

#include <algorithm>

#include "special/generator/register_loop.h"

namespace torch_ascend_ops::special::recorded {

const std::string kScratch = "scratch";

class Schedule {
 public:
  explicit Schedule(const Result& result) {
    add(result);
    last_uses_[result] = order_.size();
    addresses_[result] = "out + i * kStep";
    for (size_t begin = 0; begin < order_.size();) {
      const size_t end = best_end(begin);
      assign_planes(begin, end);
      loops.emplace_back(instructions(begin, end));
      begin = end;
    }
  }

  std::vector<RegisterLoop> loops;
  size_t planes() const { return planes_.size(); }

 private:
  // One of the 32 is left for the compiler.
  static constexpr int kRegisters = 31;
  // A longer chain fills the queue with instructions that cannot issue for a long time.
  static constexpr int kLongestChain = 32;
  // A loop's branch is reported to reach 512 instructions, and the compiler adds some of its own.
  static constexpr int kStatements = 320;

  // Constants, masks and inputs are made again where they are used, so that they do not wait in
  // registers. The values are all the rest.
  static std::vector<Result> values_read_by(const Result& instruction) {
    std::vector<Result> values;
    for (const Result& source : instruction->sources) {
      for (const Result& value : source->is_mask() ? source->sources : std::vector{source}) {
        if (!value->is_constant() && value->name != kLoad) values.push_back(value);
      }
    }
    return values;
  }

  // Depth first from the result, which drops dead code. The order of recording would depend on
  // the host compiler's order of evaluation. Long chains go first, so that few values wait.
  void add(const Result& instruction) {
    if (!last_uses_.try_emplace(instruction).second) return;
    std::vector<Result> values = values_read_by(instruction);
    std::stable_sort(values.begin(), values.end(),
                     [](const Result& a, const Result& b) { return a->chain > b->chain; });
    for (const Result& value : values) add(value);
    for (const Result& value : values) last_uses_[value] = order_.size();
    order_.push_back(instruction);
  }

  // The loop that computes order_[begin, end), with its loads and stores.
  std::vector<Result> instructions(size_t begin, size_t end) {
    std::vector<Result> loop;
    std::map<Result, Result> in_registers;
    for (size_t at = begin; at < end; ++at) {
      const Result value = in_registers[order_[at]] = copy(order_[at], loop, in_registers);
      if (last_uses_.at(order_[at]) >= end)
        loop.push_back(record({kStore, {value}, addresses_[order_[at]]}));
    }
    return loop;
  }

  // Appends an instruction to a loop, after whatever brings its sources into registers.
  Result copy(const Result& instruction, std::vector<Result>& loop,
              std::map<Result, Result>& in_registers) {
    Instruction copied = *instruction;
    for (Result& source : copied.sources) {
      if (source->is_constant() || source->is_mask()) {
        source = copy(source, loop, in_registers);
        continue;
      }
      Result& loaded = in_registers[source];
      if (loaded == nullptr) {
        loaded = source->name == kLoad ? source : record({kLoad, {}, addresses_[source]});
        loop.push_back(loaded);
      }
      source = loaded;
    }
    return loop.emplace_back(record(copied));
  }

  bool fits(size_t begin, size_t end) {
    const std::vector<Result> loop = instructions(begin, end);
    const auto is_short = [](const Result& last) { return last->chain <= kLongestChain; };
    const RegisterLoop printed(loop);
    return std::all_of(loop.begin(), loop.end(), is_short) && printed.registers() <= kRegisters &&
           printed.statements() <= kStatements;
  }

  int values_alive_at(size_t at) const {
    return std::count_if(order_.begin(), order_.begin() + at,
                         [&](const Result& value) { return last_uses_.at(value) >= at; });
  }

  // As far as the loop fits, or up to a quarter less if fewer values then go through UB.
  size_t best_end(size_t begin) {
    if (fits(begin, order_.size())) return order_.size();
    size_t farthest = begin + 1;
    while (fits(begin, farthest + 1)) ++farthest;
    size_t best = farthest;
    for (size_t end = farthest; end > farthest - (farthest - begin) / 4; --end) {
      if (values_alive_at(end) < values_alive_at(best)) best = end;
    }
    return best;
  }

  void assign_planes(size_t begin, size_t end) {
    for (size_t at = begin; at < end && end < order_.size(); ++at) {
      const Result& value = order_[at];
      if (last_uses_.at(value) < end) continue;
      const auto is_free = [&](const Result& held) { return last_uses_.at(held) < begin; };
      const size_t plane = std::find_if(planes_.begin(), planes_.end(), is_free) - planes_.begin();
      planes_.resize(std::max(planes_.size(), plane + 1));
      planes_[plane] = value;
      addresses_[value] = kScratch + " + (i * Planes + " + std::to_string(plane) + ") * kStep";
    }
  }

  std::vector<Result> order_;
  std::map<Result, size_t> last_uses_;  // Positions in order_.
  std::map<Result, std::string> addresses_;
  std::vector<Result> planes_;  // The value that each holds.
};

}  // namespace torch_ascend_ops::special::recorded
