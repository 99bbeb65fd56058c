// Prints a list of instructions as a loop of Reg:: calls on local registers.
//
// A result takes several cycles, and only 64 instructions can wait for theirs. So an iteration
// interleaves the same work on kInterleaved registers, which also share its constants.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "ascend/tiling.h"
#include "lanes/recorded.h"

namespace torch_ascend_ops::special::recorded {

using ascend::kInterleaved;

class RegisterLoop {
 public:
  explicit RegisterLoop(const std::vector<Result>& instructions) {
    for (const Result& instruction : instructions) {
      for (const Result& source : instruction->sources) ++uses_left_[source];
    }
    for (const Result& instruction : instructions) print(instruction);
  }

  int statements() const { return std::count(loop_.begin(), loop_.end(), ';'); }
  const std::set<std::string>& pointers() const { return pointers_; }
  int registers() const { return values_.count * kInterleaved + constants_.count; }

  // The body of a vector function, whose parameters are the pointers and `steps`.
  std::string text() const {
    return "  Reg::MaskReg all = Reg::CreateMask<float>();\n" + declarations_ +
           "  for (uint16_t i = 0; i < steps; ++i) {\n" + loop_ + "  }\n";
  }

 private:
  // The variables of one type. One that is no longer needed is reused.
  struct Variables {
    std::string type, prefix;
    int count = 0;
    std::set<std::string> unused = {};
  };

  // Appends a statement once for each interleaved register, whose number replaces every @.
  static void append(std::string& code, const std::string& statement) {
    const bool is_shared = statement.find('@') == std::string::npos;
    for (uint32_t copy = 0; copy < (is_shared ? 1 : kInterleaved); ++copy) {
      for (const char letter : statement) code += letter == '@' ? '0' + copy : letter;
      code += ";\n";
    }
  }

  Variables& variables_for(const Result& result) {
    return result->is_constant() ? constants_ : result->is_mask() ? masks_ : values_;
  }

  std::string allocate(const Result& result) {
    Variables& variables = variables_for(result);
    if (!variables.unused.empty())
      return variables.unused.extract(variables.unused.begin()).value();
    const std::string name =
        variables.prefix + std::to_string(variables.count++) + (result->is_constant() ? "" : "_@");
    append(declarations_, "  " + variables.type + " " + name);
    return name;
  }

  bool may_overwrite(const Result& source) const {
    return uses_left_.at(source) == 1 && !source->is_constant();
  }

  void release(const Result& source) {
    if (--uses_left_.at(source) == 0) variables_for(source).unused.insert(names_.at(source));
  }

  void print(const Result& instruction) {
    std::string name = instruction->name;
    std::vector<Result> sources = instruction->sources;
    if (name == "MulDstAdd" && !may_overwrite(sources[0])) {
      // Overwrite an operand that is not needed again, which saves a move.
      if (may_overwrite(sources[1])) {
        std::swap(sources[0], sources[1]);
      } else if (may_overwrite(sources[2])) {
        name = "MulAddDst";
        std::swap(sources[0], sources[2]);
      }
    }
    if (instruction->name == "MulDstAdd" || name == "Axpy") {
      names_[instruction] = overwritable(sources[0], instruction);
      sources.erase(sources.begin());
    }
    for (const Result& source : sources) release(source);
    if (name == kLoad || name == kStore)
      pointers_.insert(instruction->scalar.substr(0, instruction->scalar.find(' ')));
    if (name != kStore && names_.count(instruction) == 0)
      names_[instruction] = allocate(instruction);
    append(loop_, "    " + call(instruction, name, sources));
  }

  // The register of `source`, or a copy if it is needed again.
  std::string overwritable(const Result& source, const Result& result) {
    if (may_overwrite(source)) return names_.at(source);
    const std::string copy = allocate(result);
    append(loop_, "    " + copy + " = " + names_.at(source));
    release(source);
    return copy;
  }

  std::string call(const Result& instruction, const std::string& name,
                   const std::vector<Result>& sources) const {
    const auto operand = [&](const Result& result) {
      const bool is_word = instruction->flags & Instruction::kOnWords && !result->is_mask();
      return (is_word ? "(ascend::Words&)" : "") + names_.at(result);
    };
    const std::string address = instruction->scalar + " + @ * ascend::kLanes<float>";
    if (name == kLoad) return "ascend::load(" + operand(instruction) + ", " + address + ", all)";
    if (name == kStore) return "ascend::store(" + address + ", " + operand(sources[0]) + ", all)";
    std::string arguments = operand(instruction);
    for (const Result& source : sources) arguments += ", " + operand(source);
    if (!instruction->scalar.empty()) arguments += ", " + instruction->scalar;
    if (!instruction->is_constant() && !(instruction->flags & Instruction::kHasMask))
      arguments += ", all";
    return "Reg::" + name + "(" + arguments + ")";
  }

  std::map<Result, int> uses_left_;
  std::map<Result, std::string> names_;
  Variables constants_{"ascend::Floats", "c"}, values_{"ascend::Floats", "r"};
  Variables masks_{"Reg::MaskReg", "m"};
  std::set<std::string> pointers_;
  std::string declarations_, loop_;
};

}  // namespace torch_ascend_ops::special::recorded
