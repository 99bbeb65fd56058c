// Horner's rule in registers. A Polynomial gives kValues, lowest order first, and how many of them
// to use as kTerms.
#pragma once

#include "ascend/registers.h"

namespace torch_ascend_ops::ascend {

// Device code cannot read host arrays, so each coefficient becomes a constant of its own.
template <typename Polynomial, int FromTop>
constexpr float kCoefficient = Polynomial::kValues[Polynomial::kTerms - 1 - FromTop];

// Puts all but the two highest coefficients into registers, for `horner`.
template <typename Polynomial, int FromTop = 2, typename... Rest>
__simd_callee__ inline void broadcast(Floats& first, Rest&... rest) {
  static_assert(FromTop + 1 + sizeof...(Rest) == Polynomial::kTerms);
  Reg::Duplicate(first, kCoefficient<Polynomial, FromTop>);
  if constexpr (sizeof...(Rest) > 0) broadcast<Polynomial, FromTop + 1>(rest...);
}

template <typename Polynomial, int FromTop>
__simd_callee__ inline void horner_from_constants(Floats& sum, Floats& x, Reg::MaskReg& mask) {
  if constexpr (FromTop < Polynomial::kTerms) {
    {
      Floats coefficient;
      Reg::Duplicate(coefficient, kCoefficient<Polynomial, FromTop>);
      Reg::MulDstAdd(sum, x, coefficient, mask);
    }
    horner_from_constants<Polynomial, FromTop + 1>(sum, x, mask);
  }
}

// One cycle a term if given the registers that `broadcast` has filled, and two without them.
template <typename Polynomial, typename... Coefficients>
__simd_callee__ inline void horner(Floats& sum, Floats& x, Reg::MaskReg& mask,
                                   Coefficients&... coefficients) {
  Reg::Muls(sum, x, kCoefficient<Polynomial, 0>, mask);
  Reg::Adds(sum, sum, kCoefficient<Polynomial, 1>, mask);
  if constexpr (sizeof...(Coefficients) > 0) {
    (Reg::MulDstAdd(sum, x, coefficients, mask), ...);
  } else {
    horner_from_constants<Polynomial, 2>(sum, x, mask);
  }
}

}  // namespace torch_ascend_ops::ascend
