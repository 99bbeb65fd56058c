// Prints the Ascend C source of the special function that its argument names. The build runs this,
// so that bisheng gets register code as flat as the vendor's own, and not the formulas' templates.
#include <iostream>

#include "special/generator/schedule.h"
// After the lane type.
#include "special/apply.h"

namespace torch_ascend_ops::special::recorded {
namespace {

// The vector functions of F's value or of one gradient, and the plan_map operator that calls them.
template <typename F, int Wrt, size_t... I>
void print_formula(const std::string& type, std::index_sequence<I...>) {
  static_assert(!Traits<F>::kHasInt && !F::kConverges, "only a kUseSimt formula can take an int");
  const Schedule schedule(
      apply<F, Wrt>(0, Lanes::load("x" + std::to_string(I) + " + i * kStep")...).result);
  const std::string planes = std::to_string(schedule.planes());
  const std::string stem =
      Traits<F>::kName + (Wrt == kValue ? "_value" : "_gradient_" + std::to_string(Wrt));
  std::string calls;
  for (size_t i = 0; i < schedule.loops.size(); ++i) {
    const std::string name = stem + "_loop_" + std::to_string(i);
    std::string parameters, arguments;
    for (const std::string& pointer : schedule.loops[i].pointers()) {
      parameters += (pointer == kScratch ? "__ubuf__ float* " : "__ubuf__ T* ") + pointer + ", ";
      arguments += (pointer[0] == 'x' ? "inputs[" + pointer.substr(1) + "]" : pointer) + ", ";
    }
    std::cout << "template <typename T, uint32_t Planes>\n"
              << "__simd_vf__ inline void " << name << "(" << parameters << "uint16_t steps) {\n"
              << schedule.loops[i].text() << "}\n\n";
    calls += "    asc_vf_call<" + name + "<T, " + planes + ">>(" + arguments + "steps);\n";
  }
  std::cout << "template <typename T>\n"
            << "struct OnRegisters<" << type << ", " << Wrt << ", T> : RegisterOp<T, "
            << sizeof...(I) << ", " << planes << "> {\n"
            << "  __aicore__ static inline void start(__ubuf__ T* out, __ubuf__ T** inputs, "
            << "__ubuf__ float* " << (schedule.planes() > 0 ? kScratch : "")
            << ", uint16_t steps, int32_t) {\n"
            << calls << "  }\n};\n\n";
}

template <typename F>
void print_source(const std::string& type, const std::string& kind) {
  const char* const unit = F::kUseSimt ? "simt" : "register";
  std::cout << "// Written by csrc/special/generator.\n"
            << "#include \"special/ascend/" << unit << "_formula.h\"\n\n";
  if constexpr (!F::kUseSimt) {
    std::cout << "namespace torch_ascend_ops::special::device {\n\n";
    for (int wrt = kValue; wrt < Traits<F>::kTensors; ++wrt) {
      with_wrt<F>(wrt, [&](auto number) {
        constexpr int kWrt = decltype(number)::value;
        print_formula<F, kWrt>(type, std::make_index_sequence<kInputs<F, kWrt>>());
      });
    }
    std::cout << "}  // namespace torch_ascend_ops::special::device\n\n";
  }
  std::cout << "DEFINE_SPECIAL_FUNCTION(" << type << ", " << kind << ")\n";
}

}  // namespace
}  // namespace torch_ascend_ops::special::recorded

int main(int count, char** arguments) {
  using namespace torch_ascend_ops::special;
  const std::string wanted = count == 2 ? arguments[1] : "";
#define ENTRY(name, F, kind, ...)            \
  if (wanted == #name) {                     \
    recorded::print_source<F>(#F, #kind);    \
    return std::cout.flush().good() ? 0 : 1; \
  }
  SPECIAL_FUNCTIONS(ENTRY)
  std::cerr << "Give the name of one special function\n";
  return 2;
}
