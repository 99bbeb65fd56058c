// The rules of pack_bits and unpack_bits that hold on every device.
#pragma once

#include <string_view>

#include "common/bit_rows.h"
#include "common/operator.h"

namespace torch_ascend_ops::pack_bits {

using Threshold = std::optional<double>;
using WordDtype = std::optional<c10::ScalarType>;
using Count = std::optional<c10::SymInt>;

inline void check_bitorder(const char* op, std::string_view bitorder) {
  TORCH_CHECK_VALUE(bitorder == "big" || bitorder == "little", op, ": bitorder is '", bitorder,
                    "', but must be 'big' or 'little'");
}

inline c10::SymDimVector shape_of_rows(const at::Tensor& input) {
  return input.dim() == 0 ? c10::SymDimVector{1} : c10::SymDimVector(input.sym_sizes());
}

struct PackBits : Operator<PackBits, const at::Tensor&, Threshold, std::string_view, WordDtype> {
  static constexpr char kName[] = "pack_bits";
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input, Threshold threshold, std::string_view bitorder,
                      WordDtype wanted) {
    check_dense(kName, {input, "input"});
    const auto given = input.scalar_type(), dtype = wanted.value_or(at::kByte);
    TORCH_CHECK_TYPE(threshold ? kFloats.contains(given) : given == at::kBool, kName,
                     ": input has dtype ", dtype_name(given),
                     ", but must be bool, or with a threshold one of ", kFloats.names());
    TORCH_CHECK_TYPE(kIntegers.contains(dtype), kName, ": dtype is ", dtype_name(dtype),
                     ", but must be one of ", kIntegers.names());
    check_bitorder(kName, bitorder);
    const int64_t bits = 8 * c10::elementSize(dtype);
    c10::SymDimVector shape = shape_of_rows(input);
    shape.back() = (shape.back() + (bits - 1)) / bits;
    return {input, dtype, std::move(shape)};
  }

  static at::Tensor& call_with_out(const at::Tensor& input, at::Tensor& out, Threshold threshold,
                                   std::string_view bitorder, WordDtype dtype) {
    return OperatorReturning::call_with_out(input, threshold, bitorder, dtype, out);
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& input,
                                 Threshold threshold, std::string_view bitorder, WordDtype dtype);
};

struct UnpackBits : Operator<UnpackBits, const at::Tensor&, Count, std::string_view> {
  static constexpr char kName[] = "unpack_bits";
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& input, const Count& count, std::string_view bitorder) {
    check_tensor(kName, {input, "input"}, kIntegers);
    check_bitorder(kName, bitorder);
    c10::SymDimVector shape = shape_of_rows(input);
    const int64_t size = input.element_size();
    TORCH_CHECK_VALUE(shape.back().maybe_as_int().value_or(0) <= INT64_MAX / 8 / size, kName,
                      ": input has shape ", shape, ", but a row must have fewer than 2^63 bits");
    const c10::SymInt bits = shape.back() * (8 * size);
    TORCH_CHECK_VALUE(!count || is_within(*count, 0, bits), kName, ": count is ", *count,
                      ", but must be in [0, ", bits, "], as a row of input has that many bits");
    shape.back() = count.value_or(bits);
    return {input, at::kBool, std::move(shape)};
  }

  static at::Tensor& call_with_out(const at::Tensor& input, Count count, at::Tensor& out,
                                   std::string_view bitorder) {
    return OperatorReturning::call_with_out(input, count, bitorder, out);
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& input, Count count,
                                 std::string_view bitorder);
};

}  // namespace torch_ascend_ops::pack_bits
