#include "npu/flat_call.h"
#include "special/aclnn.h"
#include "special/op.h"

namespace torch_ascend_ops::special {
namespace {

template <typename Op, const auto& Aclnn>
struct Binding;

template <typename F, bool IsGradient, typename... Arguments, const auto& Aclnn>
struct Binding<Formula<F, IsGradient, Arguments...>, Aclnn> {
  using Op = Formula<F, IsGradient, Arguments...>;

  static npu::Obstacle obstacle(Arguments... arguments) {
    // Several tensors are cast to the result's dtype on the device.
    const Operands operands = Op::operands(arguments...);
    const c10::ScalarType dtype = Listed<F>::kTensors == 1 ? operands.tensors[0]->scalar_type()
                                                           : Op::check(arguments...).dtype;
    return npu::obstacle(dtype, ascend::kRealDtypes);
  }

  static void fill(const at::Tensor& out, Arguments... arguments) {
    npu::call_flat(Aclnn, out, like(out, arguments)...);
  }

  static int64_t like(const at::Tensor&, int64_t value) { return value; }
  static at::Tensor like(const at::Tensor& out, const at::Tensor& input) {
    if (Listed<F>::kTensors == 1) return input;
    return npu::in_base_format(input).to(out.scalar_type()).expand_as(out);
  }

  static void register_in(torch::Library& library) {
    npu::Kernel<Op, obstacle, fill>::register_in(library);
  }
};

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
#define ENTRY(name, F, ...)                                  \
  static constexpr auto k##F = ACLNN(F);                     \
  static constexpr auto k##F##Backward = ACLNN(F##Backward); \
  Binding<Operators<F>::Value, k##F>::register_in(m);        \
  Binding<Operators<F>::Gradient, k##F##Backward>::register_in(m);
  SPECIAL_FUNCTIONS(ENTRY)
#undef ENTRY
}

}  // namespace torch_ascend_ops::special
