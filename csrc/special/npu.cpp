// Binds each special function's operators to its aclnn functions.
#include "include/special/aclnn.h"
#include "npu/kernel.h"
#include "special/op.h"

namespace torch_ascend_ops::special {
namespace {

template <typename Op, const auto& Aclnn>
struct Binding;

template <typename F, bool IsGradient, typename... Arguments, const auto& Aclnn>
struct Binding<SpecialOp<F, IsGradient, Arguments...>, Aclnn> {
  using Op = SpecialOp<F, IsGradient, Arguments...>;

  static FallbackReason fallback_reason(Arguments... arguments) {
    return npu::fallback_reason(result_dtype(Op::operands(arguments...).tensors),
                                ascend::kRealDtypes);
  }

  static void fill(const at::Tensor& out, Arguments... arguments) {
    const auto dtype = working_dtype(Op::operands(arguments...).tensors, out.scalar_type());
    const at::Tensor unrounded = dtype == out.scalar_type() ? out : at::empty_like(out, dtype);
    npu::call_flat(Aclnn, unrounded, like(unrounded, arguments)...);
    if (!unrounded.is_same(out)) out.copy_(unrounded);
  }

  static int64_t like(const at::Tensor&, int64_t value) { return value; }
  static at::Tensor like(const at::Tensor& out, const at::Tensor& input) {
    if (input.scalar_type() == out.scalar_type() && input.sizes() == out.sizes()) return input;
    return in_base_format(input).to(out.scalar_type()).expand_as(out);
  }

  static void register_in(torch::Library& library) {
    npu::Kernel<Op, fallback_reason, fill>::register_in(library);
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
