// series.h describes the method. Every lane gets the far tail too, and keeps what applies.
#pragma once

#include "ops/ndtri/ascend_math.h"
#include "ops/ndtri_exp/series.h"

namespace torch_ascend_ops::ndtri_exp {

using namespace ndtri;

constexpr float kFarTail = Series<float>::kFarTail;
template <int Part>
constexpr float kMinusLogTwo = -Series<float>::kLogTwo[Part];
constexpr float kFarOffset = kHalfLogFourPi;
// Adding this rounds to a whole k, and leaves the exponent field of 2^k kScale in the low bits.
constexpr float kShifter = 0x1.8p23f + (127 + kScaleBits);

struct Expm1 {
  static constexpr auto& kValues = kExpm1;
  static constexpr int kTerms = Series<float>::kExpm1Terms;
};
struct Hazard {
  static constexpr auto& kValues = kHazard;
  static constexpr int kTerms = Series<float>::kHazardTerms;
};
template <int N>
struct Excess {
  static constexpr auto& kValues = kExcess[N];
  static constexpr int kTerms = N + 2;
};

// Sets p - 1/2, 1 - p and p (1 - p) kScale for p = exp(x). Above 0, k is 0 and the variance
// negative.
__simd_callee__ inline void exponentiate(Floats& distance, Floats& complement, Floats& variance,
                                         Floats& x, Floats& one, Reg::MaskReg& all) {
  Floats k, scaled_power, power, r, expm1;
  Reg::MaskReg negative;
  Reg::Compares<float, CMPMODE::LT>(negative, x, 0.0f, all);
  Reg::Muls(k, x, kLog2e, negative);
  Reg::Adds(k, k, kShifter, all);
  Reg::ShiftLefts((Words&)scaled_power, (Words&)k, static_cast<int16_t>(23), all);
  Reg::Muls(power, scaled_power, 1 / kDeviceScale, all);
  Reg::Adds(k, k, -kShifter, all);

  Reg::Muls(r, k, kMinusLogTwo<0>, all);
  Reg::Add(r, r, x, all);
  Reg::Axpy(r, k, kMinusLogTwo<1>, all);
  Reg::Axpy(r, k, kMinusLogTwo<2>, all);
  horner<Expm1>(expm1, r, all);
  Reg::Mul(expm1, expm1, r, all);
  Reg::MulDstAdd(expm1, r, r, all);

  Reg::Mul(r, power, expm1, all);
  Reg::Adds(distance, power, -0.5f, all);
  Reg::Add(distance, distance, r, all);
  Reg::Sub(complement, one, power, all);
  Reg::Sub(complement, complement, r, all);
  Reg::MulDstAdd(expm1, scaled_power, scaled_power, all);
  Reg::Mul(variance, expm1, complement, all);
}

// Sets y^2 / 4, which unlike y^2 cannot overflow, in the lanes that it marks as `far`.
__simd_callee__ inline void far_quarter_square(Floats& quarter, Reg::MaskReg& far, Floats& x,
                                               Floats& one, Reg::MaskReg& all) {
  static_assert(Series<float>::kExcessTerms == 2);
  Floats a, c, g, first, excess;
  Reg::MaskReg corrected;
  Reg::Compares<float, CMPMODE::LT>(far, x, kFarTail, all);
  Reg::Muls(a, x, -1.0f, all);
  Reg::Ln(c, a, all);
  Reg::Muls(c, c, 0.5f, all);
  Reg::Adds(c, c, kFarOffset, all);
  Reg::Div(g, one, a, all);
  Reg::Muls(g, g, 0.5f, all);

  horner<Excess<0>>(first, c, all);
  horner<Excess<1>>(excess, c, all);
  Reg::MulDstAdd(excess, g, first, all);
  Reg::Compares<float, CMPMODE::LT>(corrected, a, kLargestCorrected, all);
  Reg::MulDstAdd(excess, g, c, corrected);
  Reg::Sub(quarter, a, excess, all);
  Reg::Muls(quarter, quarter, 0.5f, all);
}

template <typename T>
struct Quantile : ascend::InFloats<T, 1> {
  __simd_vf__ static inline void compute(__ubuf__ T* out, __ubuf__ T* input, uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats one, two_to_23, bias;
    Words fraction_bits, sign_bit;
    broadcast_constants(one, fraction_bits, two_to_23, bias);
    Reg::Duplicate(sign_bit, 0x80000000u);
    Floats t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10;
    ascend::broadcast<TailQuantile>(t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10);

    for (uint16_t i = 0; i < steps; ++i) {
      Floats x, distance, complement, variance, t, y, tail;
      Reg::MaskReg nonzero, in_centre, far;
      ascend::load(x, input + i * kLanes, all);
      exponentiate(distance, complement, variance, x, one, all);
      locate(t, nonzero, in_centre, variance, one, fraction_bits, two_to_23, bias, all);
      centre_quantile(y, t, distance, all);
      tail_quantile(tail, t, distance, sign_bit, nonzero, all, t0, t1, t2, t3, t4, t5, t6, t7, t8,
                    t9, t10);
      Reg::Select(y, y, tail, in_centre);

      far_quarter_square(tail, far, x, one, all);
      Reg::Sqrt(tail, tail, all);
      Reg::Muls(tail, tail, -2.0f, all);
      Reg::Select(y, tail, y, far);
      ascend::store(out + i * kLanes, y, all);
    }
  }
};

// dx/dy = (dp/dy) / p = (1 - p) D.
template <typename T>
struct Gradient : ascend::InFloats<T, 2> {
  __simd_vf__ static inline void compute(__ubuf__ T* out, __ubuf__ T* grads, __ubuf__ T* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats one, two_to_23, bias;
    Words fraction_bits;
    broadcast_constants(one, fraction_bits, two_to_23, bias);

    for (uint16_t i = 0; i < steps; ++i) {
      Floats x, grad, distance, complement, variance, t, density, quarter, u, hazard;
      Reg::MaskReg nonzero, in_centre, far;
      ascend::load(x, input + i * kLanes, all);
      ascend::load(grad, grads + i * kLanes, all);
      exponentiate(distance, complement, variance, x, one, all);
      locate(t, nonzero, in_centre, variance, one, fraction_bits, two_to_23, bias, all);
      Reg::Muls(complement, complement, kDeviceScale, all);
      weighted_density(density, t, complement, nonzero, in_centre, all);

      far_quarter_square(quarter, far, x, one, all);
      Reg::Div(u, one, quarter, all);
      Reg::Muls(u, u, 0.25f, all);
      horner<Hazard>(hazard, u, all);
      Reg::Sqrt(quarter, quarter, all);
      Reg::Mul(hazard, hazard, quarter, all);
      Reg::Muls(hazard, hazard, 2 * kDeviceScale, all);
      Reg::Select(density, hazard, density, far);

      divide(grad, density, one, all);
      ascend::store(out + i * kLanes, grad, all);
    }
  }
};

}  // namespace torch_ascend_ops::ndtri_exp
