// The rules of token_logprobs that hold on every device. The public operator calls Forward, and
// drops its statistics.
#pragma once

#include <cmath>

#include "common/bit_rows.h"
#include "common/operator.h"
#include "ops/token_logprobs/statistics.h"

namespace torch_ascend_ops::token_logprobs {

using In = const at::Tensor&;
using Bitmask = const std::optional<at::Tensor>&;
using Outputs = std::tuple<at::Tensor, at::Tensor, at::Tensor>;

constexpr char kTokenLogprobs[] = "token_logprobs";

inline c10::ScalarType result_dtype(In logits) {
  return logits.scalar_type() == at::kDouble ? at::kDouble : at::kFloat;
}

inline c10::SymDimVector statistics_shape(In ids) {
  c10::SymDimVector shape(ids.sym_sizes());
  shape.push_back(kStatistics);
  return shape;
}

inline void check_inputs(In logits, In ids, double temperature, Bitmask bitmask) {
  constexpr const char* kOp = kTokenLogprobs;
  check_tensor(kOp, {logits, "logits"}, kFloats);
  check_tensor(kOp, {ids, "ids"}, Dtypes<int32_t, int64_t>());
  check_same_device(kOp, {ids, "ids"}, {logits, "logits"});
  TORCH_CHECK_VALUE(logits.dim() > 0, kOp,
                    ": logits has shape [], but must have a last dimension for the vocabulary");
  const c10::SymIntArrayRef rows = logits.sym_sizes().slice(0, logits.dim() - 1);
  TORCH_CHECK_VALUE(are_same(ids.sym_sizes(), rows), kOp, ": ids has shape ", ids.sym_sizes(),
                    ", but must have the shape of logits without its last dimension, ", rows);
  TORCH_CHECK_VALUE(temperature > 0 && std::isfinite(temperature), kOp, ": temperature is ",
                    temperature, ", but must be finite and above 0");
  if (!is_given(bitmask)) return;
  check_tensor(kOp, {*bitmask, "bitmask"}, kIntegers);
  check_same_device(kOp, {*bitmask, "bitmask"}, {logits, "logits"});
  check_mask_broadcasts(kOp, *bitmask, {logits, "logits"});
}

// Why a device that computes in float32 cannot take the call.
C10_EXPORT FallbackReason temperature_limit(double temperature);

// A row of no logits has no allowed token.
inline void fill_for_empty_rows(const Outputs& out, In ids) {
  std::get<0>(out).fill_(NAN).masked_fill_(ids.to(at::kLong).lt(0), 0);
  std::get<1>(out).fill_(NAN);
  std::get<2>(out).fill_(NAN);
}

struct Forward : OperatorReturning<Forward, Outputs, In, In, double, Bitmask> {
  static constexpr char kName[] = "_token_logprobs";
  static constexpr const char* kPublicName = kTokenLogprobs;
  static constexpr char kReturns[] = "(Tensor logprobs, Tensor entropy, Tensor statistics)";

  static std::tuple<Result, Result, Result> check(In logits, In ids, double temperature,
                                                  Bitmask bitmask) {
    check_inputs(logits, ids, temperature, bitmask);
    const Result of_rows{logits, result_dtype(logits), c10::SymDimVector(ids.sym_sizes())};
    return {of_rows, of_rows, {logits, of_rows.dtype, statistics_shape(ids)}};
  }

  static FallbackReason composed_limit(In, In, double temperature, Bitmask) {
    return temperature_limit(temperature);
  }
  C10_EXPORT static void compose(const Outputs& out, In logits, In ids, double temperature,
                                 Bitmask bitmask);
};

// `statistics` must be those that Forward gave for the other arguments.
struct Backward : Operator<Backward, In, In, In, In, In, double, Bitmask> {
  static constexpr char kName[] = "_token_logprobs_backward";
  static constexpr const char* kPublicName = kTokenLogprobs;

  static Result check(In grad_logprobs, In grad_entropy, In statistics, In logits, In ids,
                      double temperature, Bitmask bitmask) {
    check_inputs(logits, ids, temperature, bitmask);
    check_per_row({grad_logprobs, "grad_logprobs"}, logits, ids.sym_sizes());
    check_per_row({grad_entropy, "grad_entropy"}, logits, ids.sym_sizes());
    check_per_row({statistics, "statistics"}, logits, statistics_shape(ids));
    return {logits, logits.scalar_type(), c10::SymDimVector(logits.sym_sizes())};
  }

  static FallbackReason composed_limit(In, In, In, In, In, double temperature, Bitmask) {
    return temperature_limit(temperature);
  }
  C10_EXPORT static void compose(In out, In grad_logprobs, In grad_entropy, In statistics,
                                 In logits, In ids, double temperature, Bitmask bitmask);

 private:
  static void check_per_row(const Argument& argument, In logits, c10::SymIntArrayRef shape) {
    check_dense(kName, argument);
    check_same_device(kName, argument, {logits, "logits"});
    const at::Tensor& tensor = argument.tensor;
    TORCH_CHECK_TYPE(tensor.scalar_type() == result_dtype(logits), kName, ": ", argument,
                     " has dtype ", dtype_name(tensor.scalar_type()), ", but must have dtype ",
                     dtype_name(result_dtype(logits)));
    TORCH_CHECK_VALUE(are_same(tensor.sym_sizes(), shape), kName, ": ", argument, " has shape ",
                      tensor.sym_sizes(), ", but must have shape ", shape);
  }
};

}  // namespace torch_ascend_ops::token_logprobs
