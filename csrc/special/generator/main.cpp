// Prints the Ascend C source of the special function that its argument names. The build runs this,
// so that bisheng gets register code as flat as the vendor's own, and not the formulas' templates.
#include <iostream>

#include "special/generator/register_loop.h"
// After the lane type.
#include "special/apply.h"

namespace torch_ascend_ops::special::recorded {
namespace {

// The vector function of F's value or of one gradient, and the plan_map operator that calls it.
template <typename F, int Wrt, size_t... I>
void print_formula(const std::string& type, std::index_sequence<I...>) {
  static_assert(!Traits<F>::kHasInt && !F::kConverges, "only a kUseSimt formula can take an int");
  using V = Lanes<std::conditional_t<Wrt == kValue, typename F::ValuePolynomials,
                                     typename F::GradientPolynomials>>;
  const V result = apply<F, Wrt>(0, V::load("x" + std::to_string(I))...);
  const std::string name =
      Traits<F>::kName + (Wrt == kValue ? "_value" : "_gradient_" + std::to_string(Wrt));
  std::cout << "template <typename T>\n"
            << "__simd_vf__ inline void " << name << "(__ubuf__ T* out"
            << ((", __ubuf__ T* x" + std::to_string(I)) + ...) << ", uint16_t steps) {\n"
            << RegisterLoop(result.result).text() << "}\n\n"
            << "template <typename T>\n"
            << "struct OnRegisters<" << type << ", " << Wrt << ", T> : RegisterOp<T, "
            << sizeof...(I) << "> {\n"
            << "  __aicore__ static inline void start(__ubuf__ T* out, __ubuf__ T** inputs, "
            << "uint16_t steps, int32_t) {\n"
            << "    asc_vf_call<" << name << "<T>>(out"
            << ((", inputs[" + std::to_string(I) + "]") + ...) << ", steps);\n"
            << "  }\n};\n\n";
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
