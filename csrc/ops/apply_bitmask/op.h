// The rules of apply_bitmask that hold on every device.
#pragma once

#include <cmath>

#include "common/bit_rows.h"
#include "common/operator.h"

namespace torch_ascend_ops::apply_bitmask {

using Value = std::optional<double>;  // A schema cannot spell its default, -inf.
using Rows = const std::optional<at::Tensor>&;

inline RoundedNumber fill_value(Value value, const at::Tensor& input) {
  return RoundedNumber(value.value_or(-INFINITY), input.scalar_type());
}

struct ApplyBitmask
    : Operator<ApplyBitmask, const at::Tensor&, const at::Tensor&, Value, Rows, bool> {
  static constexpr char kName[] = "apply_bitmask";
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input, const at::Tensor& bitmask, Value, Rows rows,
                      bool compact) {
    check_tensor(kName, {input, "input"}, kFloats);
    check_tensor(kName, {bitmask, "bitmask"}, kIntegers);
    check_same_device(kName, {bitmask, "bitmask"}, {input, "input"});
    if (is_given(rows)) {
      check_tensor(kName, {*rows, "rows"}, Dtypes<int32_t, int64_t>());
      check_same_device(kName, {*rows, "rows"}, {input, "input"});
      TORCH_CHECK_VALUE(rows->dim() == 1, kName, ": rows has shape ", rows->sym_sizes(),
                        ", but must have one dimension");
      TORCH_CHECK_VALUE(input.dim() == 2 && bitmask.dim() == 2, kName, ": input has shape ",
                        input.sym_sizes(), " and bitmask ", bitmask.sym_sizes(),
                        ", but with rows each must have two dimensions");
      TORCH_CHECK_VALUE(!compact || are_same(bitmask.sym_size(0), rows->sym_size(0)), kName,
                        ": bitmask has shape ", bitmask.sym_sizes(),
                        ", but with compact=True must have a row for each of the ",
                        rows->sym_size(0), " entries of rows");
    } else {
      TORCH_CHECK_VALUE(!compact, kName, ": compact=True needs rows");
      check_mask_broadcasts(kName, bitmask, {input, "input"});
    }
    return {input, input.scalar_type()};
  }

  static at::Tensor& call_with_out(const at::Tensor& input, const at::Tensor& bitmask, Value value,
                                   Rows rows, at::Tensor& out, bool compact) {
    return OperatorReturning::call_with_out(input, bitmask, value, rows, compact, out);
  }

  // The kernels also work in place on a non-dense tensor, such as a slice of a padded vocabulary.
  // Only `input` may alias `out`: each element of bitmask or rows is read for many outputs.
  static bool can_fill(const Result& result, const Inputs& inputs, const at::Tensor& out) {
    const auto overlaps = [&](const at::Tensor* other) { return may_overlap(out, *other); };
    if (std::any_of(inputs.begin() + 1, inputs.end(), overlaps)) return false;
    return (out.scalar_type() == result.dtype && are_same_elements(out, *inputs[0])) ||
           torch_ascend_ops::can_fill(result, inputs, out);
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& input,
                                 const at::Tensor& bitmask, Value value, Rows rows, bool compact);
};

}  // namespace torch_ascend_ops::apply_bitmask
