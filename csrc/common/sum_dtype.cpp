#include "common/sum_dtype.h"

#include "common/checks.h"

namespace torch_ascend_ops {
namespace {

bool can_widen(c10::ScalarType from, c10::ScalarType to) {
  const size_t before = c10::elementSize(from), after = c10::elementSize(to);
  if (kIntegers.contains(from))
    return kFloats.contains(to) || (kIntegers.contains(to) && after >= before);
  return after > before && (kFloats.contains(from) ? kFloats.contains(to) : kComplex.contains(to));
}

}  // namespace

c10::ScalarType sum_dtype(const char* op, c10::ScalarType natural, Dtype wanted) {
  TORCH_CHECK_TYPE(!wanted || wanted == natural || can_widen(natural, *wanted), op, ": dtype is ",
                   dtype_name(*wanted), ", but must be ", dtype_name(natural), " or a wider ",
                   c10::isComplexType(natural) ? "complex" : "real", " dtype");
  return wanted.value_or(natural);
}

c10::ScalarType sum_dtype_for(const char* op, c10::ScalarType natural, Dtype wanted,
                              const at::Tensor& out) {
  check_dense(op, {out, "out"});
  const c10::ScalarType stored = out.scalar_type();
  TORCH_CHECK_TYPE(!wanted || wanted == stored, op, ": out has dtype ", dtype_name(stored),
                   ", but dtype is ", dtype_name(*wanted));
  if (wanted) return *wanted;
  const auto alike = c10::isComplexType(natural) ? stored : c10::toRealValueType(stored);
  if (can_widen(natural, alike)) return alike;
  return kHalves.contains(natural) && alike != natural ? at::kFloat : natural;
}

bool sums_in_float64(c10::ScalarType added, c10::ScalarType result) {
  return result == at::kDouble || (kFloats.contains(result) && c10::elementSize(added) == 8);
}

FallbackReason float64_sum_limit(c10::Device device, c10::ScalarType added, Dtype result) {
  if (result && c10::isComplexType(*result)) return float64_limit(device, *result);
  if (!result || !sums_in_float64(added, *result)) return std::nullopt;
  const FallbackReason reason = float64_limit(device, at::kDouble);
  if (!reason || result == at::kDouble) return reason;
  return c10::str(*reason, ", in which float sums of ", dtype_name(added), " are added");
}

}  // namespace torch_ascend_ops
