// Prints recorded instructions as a loop of Reg:: calls on local registers.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "lanes/recorded.h"

namespace torch_ascend_ops::special::recorded {

class RegisterLoop {
 public:
  explicit RegisterLoop(const Result& result) {
    schedule(result);
    for (const Result& instruction : order_) {
      if (instruction->flags & Instruction::kBeforeLoop) hoist(instruction);
    }
    for (const Result& instruction : order_) {
      if (!(instruction->flags & Instruction::kBeforeLoop)) print(instruction);
    }
    loop_ += "    ascend::store(out + i * kStep, " + names_.at(result) + ", all);\n";
  }

  // The body of a vector function, which has the parameters `out`, `steps` and each loaded pointer.
  std::string text() const {
    return "  constexpr uint32_t kStep = ascend::kLanes<float>;\n"
           "  Reg::MaskReg all = Reg::CreateMask<float>();\n" +
           declarations_ + "  for (uint16_t i = 0; i < steps; ++i) {\n" + loop_ + "  }\n";
  }

 private:
  // The variables of one type. One that is no longer needed is reused.
  struct Variables {
    std::string type, prefix;
    int count = 0;
    std::set<std::string> unused = {};
  };

  // Depth first from the result, which drops dead code. The order of recording would depend on
  // the host compiler's order of evaluation. Masks and long chains go first, so that few other
  // values wait in registers meanwhile.
  void schedule(const Result& instruction) {
    if (uses_left_[instruction]++ > 0) return;
    std::vector<Result> sources = instruction->sources;
    std::stable_sort(sources.begin(), sources.end(), [&](const Result& a, const Result& b) {
      return std::pair(a->flags & Instruction::kMakesMask, depth(a)) >
             std::pair(b->flags & Instruction::kMakesMask, depth(b));
    });
    for (const Result& source : sources) schedule(source);
    order_.push_back(instruction);
  }

  // The length of the longest chain of instructions that ends with this one.
  int depth(const Result& instruction) {
    int& longest = depths_[instruction];
    if (longest > 0) return longest;
    for (const Result& source : instruction->sources) longest = std::max(longest, depth(source));
    return ++longest;
  }

  Variables& variables_for(const Result& result) {
    if (result->flags & Instruction::kBeforeLoop) return constants_;
    return result->flags & Instruction::kMakesMask ? masks_ : registers_;
  }

  std::string allocate(const Result& result) {
    Variables& variables = variables_for(result);
    if (!variables.unused.empty())
      return variables.unused.extract(variables.unused.begin()).value();
    const std::string name = variables.prefix + std::to_string(variables.count++);
    declarations_ += "  " + variables.type + " " + name + ";\n";
    return name;
  }

  bool is_last_use(const Result& source) {
    return uses_left_.at(source) == 1 && &variables_for(source) != &constants_;
  }

  void release(const Result& source) {
    if (is_last_use(source)) variables_for(source).unused.insert(names_.at(source));
    --uses_left_.at(source);
  }

  void hoist(const Result& constant) {
    const auto [entry, is_new] = hoisted_.try_emplace(constant->scalar);
    if (is_new) entry->second = allocate(constant);
    names_[constant] = entry->second;
    if (is_new) declarations_ += "  " + call(constant, constant->name, {});
  }

  void print(const Result& instruction) {
    std::string name = instruction->name;
    std::vector<Result> sources = instruction->sources;
    if (name == "MulDstAdd" && !is_last_use(sources[0])) {
      // Overwrite an operand that is not needed again, which saves a move.
      if (is_last_use(sources[1])) {
        std::swap(sources[0], sources[1]);
      } else if (is_last_use(sources[2])) {
        name = "MulAddDst";
        std::swap(sources[0], sources[2]);
      }
    }
    if (instruction->name == "MulDstAdd" || name == "Axpy") {
      names_[instruction] = overwritable(sources[0], instruction);
      sources.erase(sources.begin());
    }
    for (const Result& source : sources) release(source);
    if (names_.count(instruction) == 0) names_[instruction] = allocate(instruction);
    loop_ += "    " + call(instruction, name, sources);
  }

  // The register of `source`, or a copy if it is needed again.
  std::string overwritable(const Result& source, const Result& result) {
    const bool copies = !is_last_use(source);
    --uses_left_.at(source);
    if (!copies) return names_.at(source);
    const std::string copy = allocate(result);
    loop_ += "    " + copy + " = " + names_.at(source) + ";\n";
    return copy;
  }

  std::string call(const Result& instruction, const std::string& name,
                   const std::vector<Result>& sources) const {
    const auto operand = [&](const Result& result) {
      const bool is_word =
          instruction->flags & Instruction::kOnWords && !(result->flags & Instruction::kMakesMask);
      return (is_word ? "(ascend::Words&)" : "") + names_.at(result);
    };
    std::string arguments = operand(instruction);
    for (const Result& source : sources) arguments += ", " + operand(source);
    if (!instruction->scalar.empty()) arguments += ", " + instruction->scalar;
    if (name == kLoad) return "ascend::load(" + arguments + " + i * kStep, all);\n";
    if (name != "Duplicate" && !(instruction->flags & Instruction::kHasMask)) arguments += ", all";
    return "Reg::" + name + "(" + arguments + ");\n";
  }

  std::vector<Result> order_;
  std::map<Result, int> depths_, uses_left_;
  std::map<Result, std::string> names_;
  std::map<std::string, std::string> hoisted_;  // The register that holds each literal.
  Variables constants_{"ascend::Floats", "c"}, registers_{"ascend::Floats", "r"};
  Variables masks_{"Reg::MaskReg", "m"};
  std::string declarations_, loop_;
};

}  // namespace torch_ascend_ops::special::recorded
