// Checks and output shapes of hamming_distance and hamming_topk, for every device.
#pragma once

#include "common/operator.h"

namespace torch_ascend_ops::hamming {

inline void check_codes(const char* op, const Argument& a, const Argument& b) {
  for (const Argument& codes : {a, b}) {
    check_tensor(op, codes, kIntegers);
    TORCH_CHECK_VALUE(codes.tensor.dim() == 2, op, ": ", codes, " has shape ",
                      codes.tensor.sym_sizes(),
                      ", but must have two dimensions, with a code in each row");
  }
  check_same_dtype(op, b, a);
  check_same_device(op, b, a);
  const c10::SymInt words = a.tensor.sym_size(1);
  TORCH_CHECK_VALUE(are_same(b.tensor.sym_size(1), words), op, ": ", b, " has shape ",
                    b.tensor.sym_sizes(), ", but must have as many columns as ", a, ", ", words);
  // A symbolic size is checked when the graph runs.
  const int64_t most = INT32_MAX / 8 / a.tensor.element_size();
  TORCH_CHECK_VALUE(words.maybe_as_int().value_or(0) <= most, op, ": ", a, " has ", words,
                    " columns, but may have at most ", most, ", so that a distance fits in int32");
}

struct Distance : Operator<Distance, const at::Tensor&, const at::Tensor&> {
  static constexpr char kName[] = "hamming_distance";
  static constexpr bool kHasOut = true;

  static Result check(const at::Tensor& a, const at::Tensor& b) {
    check_codes(kName, {a, "a"}, {b, "b"});
    return {a, at::kInt, c10::SymDimVector{a.sym_size(0), b.sym_size(0)}};
  }

  C10_EXPORT static void compose(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b);
};

using Mask = const std::optional<at::Tensor>&;
using MaxDistance = std::optional<c10::SymInt>;

inline int32_t largest_distance(const MaxDistance& max_distance) {
  return max_distance ? std::min<int64_t>(max_distance->expect_int(), INT32_MAX) : INT32_MAX;
}

struct TopK : OperatorReturning<TopK, TwoTensors, const at::Tensor&, const at::Tensor&, c10::SymInt,
                                Mask, MaxDistance> {
  static constexpr char kName[] = "hamming_topk";
  static constexpr char kReturns[] = "(Tensor distances, Tensor indices)";

  static std::tuple<Result, Result> check(const at::Tensor& queries, const at::Tensor& database,
                                          const c10::SymInt& k, Mask mask,
                                          const MaxDistance& max_distance) {
    check_codes(kName, {queries, "queries"}, {database, "database"});
    const c10::SymInt rows = database.sym_size(0);
    if (is_given(mask)) {
      check_tensor(kName, {*mask, "mask"}, kBool);
      check_same_device(kName, {*mask, "mask"}, {queries, "queries"});
      const c10::SymDimVector each{queries.sym_size(0), rows};
      TORCH_CHECK_VALUE(
          are_same(mask->sym_sizes(), mask->dim() == 1 ? c10::SymIntArrayRef(rows) : each), kName,
          ": mask has shape ", mask->sym_sizes(), ", but must have shape [", rows, "] or ",
          c10::SymIntArrayRef(each));
    }
    if (max_distance) check_not_negative(kName, "max_distance", *max_distance);
    if (is_given(mask) || max_distance) {
      check_not_negative(kName, "k", k);
    } else {
      TORCH_CHECK_VALUE(is_within(k, 0, rows), kName, ": k is ", k, ", but must be in [0, ", rows,
                        "], as database has that many rows");
    }
    const c10::SymDimVector shape{queries.sym_size(0), k};
    return {{queries, at::kInt, shape}, {queries, at::kLong, shape}};
  }

  C10_EXPORT static FallbackReason composed_limit(const at::Tensor& queries,
                                                  const at::Tensor& database, c10::SymInt k,
                                                  Mask mask, MaxDistance max_distance);
  C10_EXPORT static void compose(const TwoTensors& out, const at::Tensor& queries,
                                 const at::Tensor& database, c10::SymInt k, Mask mask,
                                 MaxDistance max_distance);
};

}  // namespace torch_ascend_ops::hamming
