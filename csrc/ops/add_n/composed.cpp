// Adds from left to right in the dtype that the CPU uses, so the bits are the same.
#include <ATen/ops/add.h>
#include <ATen/ops/view_as_real.h>

#include "composed/integers.h"
#include "composed/pieces.h"
#include "ops/add_n/op.h"

namespace torch_ascend_ops::add_n {
namespace {

at::Tensor as_real(const at::Tensor& tensor) {
  return tensor.is_complex() ? at::view_as_real(tensor) : tensor;
}

c10::ScalarType accumulator_dtype(const at::Tensor& input, const at::Tensor& out) {
  if (!out.is_floating_point()) return composed::int32_or_int64(out);
  if (sums_in_float64(input.scalar_type(), out.scalar_type())) return at::kDouble;
  return input.is_floating_point() ? at::kFloat : at::kLong;
}

}  // namespace

FallbackReason AddN::composed_limit(at::TensorList tensors, Dtype dtype) {
  return float64_sum_limit(tensors[0].device(), tensors[0].scalar_type(), dtype);
}

void AddN::compose(const at::Tensor& out, at::TensorList tensors, Dtype) {
  using namespace composed;
  const at::Tensor model = as_real(out), result = flat(model);
  const c10::ScalarType dtype = accumulator_dtype(as_real(tensors[0]), result);
  const auto elements = [&](size_t i) { return flat(laid_out_like(as_real(tensors[i]), model)); };
  at::Tensor sum = widen(elements(0), dtype);
  for (size_t i = 1; i < tensors.size(); ++i) {
    // `out` may be any input, so only the last add may write it.
    const bool ends = i + 1 == tensors.size() && result.scalar_type() == dtype;
    at::Tensor to = ends ? result : i == 1 ? at::empty_like(sum) : sum;
    const at::Tensor addend = elements(i);
    sum = at::add_out(to, sum, addend.is_floating_point() ? addend : widen(addend, dtype));
  }
  if (!sum.is_same(result)) narrow_into(result, sum);
}

}  // namespace torch_ascend_ops::add_n
