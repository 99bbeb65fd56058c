// The interface of a special function's struct. lanes/lanes.h says what its formulas may use.
//
//   value(arguments...)
//   gradient(By<i>, grad, arguments...)          grad times the derivative with respect to tensor
//                                                i. The caller returns 0 wherever grad is 0
//   curvature(By<i>, By<j>, a, b, arguments...)  the Factors of a b times the second derivative
//                                                with respect to tensors i <= j. It runs on
//                                                lanes/tensor.h, with a and b scaled to similar
//                                                sizes. If omitted, NotImplementedError is raised
#pragma once

#include "special/math/coefficients.h"
#include "special/traits.h"

namespace torch_ascend_ops::special {

struct Function {
  // Run on SIMT threads on the device: the formula loops, or has too many regions to compute all.
  // A function that takes an int must.
  static constexpr bool kUseSimt = false;
  // The CPU computes in double for every dtype.
  static constexpr bool kInDouble = false;
  // The formula iterates, and its first argument is the precision to converge to, in bits.
  static constexpr bool kConverges = false;
};

template <int Tensor>
struct By {};

// The product first * (second * third), in which 0 times infinity is 0.
template <typename V>
struct Factors {
  V first, second, third;
};

}  // namespace torch_ascend_ops::special
