// Argument checks. They read only metadata, so real, meta and fake tensors share them.
#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <ostream>

#include "common/dtypes.h"

namespace torch_ascend_ops {

// A tensor and its name in messages. `position` is its place in a list argument.
struct Argument {
  const at::Tensor& tensor;
  const char* name;
  int64_t position = -1;
};

inline std::ostream& operator<<(std::ostream& stream, const Argument& argument) {
  stream << argument.name;
  return argument.position < 0 ? stream : stream << '[' << argument.position << ']';
}

inline bool is_given(const std::optional<at::Tensor>& tensor) {
  return tensor && tensor->defined();
}

inline void check_dense(const char* op, const Argument& argument) {
  const at::Tensor& tensor = argument.tensor;
  TORCH_CHECK_TYPE(tensor.defined(), op, ": ", argument, " must be a tensor, but got None");
  TORCH_CHECK_TYPE(!tensor.is_nested(), op, ": ", argument,
                   " must be a dense tensor, but got a nested one");
  TORCH_CHECK_TYPE(tensor.layout() == at::kStrided, op, ": ", argument,
                   " must be a dense tensor, but got layout ", tensor.layout());
}

template <typename... Ts>
void check_tensor(const char* op, const Argument& argument, Dtypes<Ts...> accepted) {
  check_dense(op, argument);
  const auto dtype = argument.tensor.scalar_type();
  TORCH_CHECK_TYPE(accepted.contains(dtype), op, ": ", argument, " has dtype ", dtype_name(dtype),
                   ", but must be one of ", accepted.names());
}

inline void check_same_dtype(const char* op, const Argument& argument, const Argument& model) {
  const auto given = argument.tensor.scalar_type();
  const auto wanted = model.tensor.scalar_type();
  TORCH_CHECK_TYPE(given == wanted, op, ": ", argument, " has dtype ", dtype_name(given),
                   ", but must have the dtype of ", model, ", ", dtype_name(wanted));
}

inline void check_same_device(const char* op, const Argument& argument, const Argument& model) {
  TORCH_CHECK_VALUE(argument.tensor.device() == model.tensor.device(), op, ": ", argument,
                    " is on ", argument.tensor.device(), ", but must be on the device of ", model,
                    ", ", model.tensor.device());
}

inline bool are_same(c10::SymIntArrayRef given, c10::SymIntArrayRef wanted) {
  // A size that depends on data cannot be compared while tracing: this checks it at run time.
  return std::ranges::equal(given, wanted, [](const c10::SymInt& a, const c10::SymInt& b) {
    return a.sym_eq(b).expect_true(__FILE__, __LINE__);
  });
}

inline void check_not_negative(const char* op, const char* name, const c10::SymInt& number) {
  TORCH_CHECK_VALUE(number.sym_ge(0).expect_true(__FILE__, __LINE__), op, ": ", name, " is ",
                    number, ", but must not be negative");
}

inline bool is_within(const c10::SymInt& number, const c10::SymInt& least,
                      const c10::SymInt& most) {
  return number.sym_ge(least).expect_true(__FILE__, __LINE__) &&
         number.sym_le(most).expect_true(__FILE__, __LINE__);
}

inline void check_same_device_and_shape(const char* op, const Argument& argument,
                                        const Argument& model) {
  check_same_device(op, argument, model);
  const auto given = argument.tensor.sym_sizes();
  const auto wanted = model.tensor.sym_sizes();
  TORCH_CHECK_VALUE(are_same(given, wanted), op, ": ", argument, " has shape ", given,
                    ", but must have the shape of ", model, ", ", wanted);
}

}  // namespace torch_ascend_ops
