// coefficients.h defines t, Q and D. Loops have no branches, so every lane gets both the centre and
// the tail, and then the one that applies.
#pragma once

#include "ascend/registers.h"
#include "ops/ndtri/scale.h"

namespace torch_ascend_ops::ndtri {

namespace Reg = AscendC::Reg;
using AscendC::CMPMODE;
using Floats = Reg::RegTensor<float>;
using Words = Reg::RegTensor<uint32_t>;

constexpr float kCentreOrigin = Fit<float>::kCentre.origin;
constexpr float kTailOrigin = Fit<float>::kTails[0].origin;
constexpr float kLog2e = 1.44269504f;
constexpr float kDeviceScale = kScale;
constexpr float kCentreVariance = kSmallestCentreVariance<float>;

struct CentreQuantile {
  static constexpr auto& kValues = Fit<float>::kCentre.quantile;
};
struct TailQuantile {
  static constexpr auto& kValues = Fit<float>::kTails[0].quantile;
};
struct CentreDensity {
  static constexpr auto& kValues = Fit<float>::kCentre.density;
};
struct TailDensity {
  static constexpr auto& kValues = Fit<float>::kTails[0].density;
};

// Device code cannot read host arrays, so each coefficient becomes a constant of its own.
template <typename Polynomial>
constexpr int kTerms = sizeof(Polynomial::kValues) / sizeof(float);
template <typename Polynomial, int FromTop>
constexpr float kCoefficient = Polynomial::kValues[kTerms<Polynomial> - 1 - FromTop];

// The two highest terms need no register.
template <typename Polynomial>
__simd_callee__ inline void start_horner(Floats& sum, Floats& x, Reg::MaskReg& mask) {
  Reg::Muls(sum, x, kCoefficient<Polynomial, 0>, mask);
  Reg::Adds(sum, sum, kCoefficient<Polynomial, 1>, mask);
}

// Puts the other coefficients into registers, for `horner`.
template <typename Polynomial, int FromTop = 2, typename... Rest>
__simd_callee__ inline void broadcast(Floats& first, Rest&... rest) {
  static_assert(FromTop + 1 + sizeof...(Rest) == kTerms<Polynomial>);
  Reg::Duplicate(first, kCoefficient<Polynomial, FromTop>);
  if constexpr (sizeof...(Rest) > 0) broadcast<Polynomial, FromTop + 1>(rest...);
}

// One cycle a term.
template <typename Polynomial, typename... Coefficients>
__simd_callee__ inline void horner(Floats& sum, Floats& x, Reg::MaskReg& mask,
                                   Coefficients&... coefficients) {
  start_horner<Polynomial>(sum, x, mask);
  (Reg::MulDstAdd(sum, x, coefficients, mask), ...);
}

// Two cycles a term, for polynomials that do not fit in the registers.
template <typename Polynomial, int FromTop = kTerms<Polynomial> - 1>
__simd_callee__ inline void horner_from_constants(Floats& sum, Floats& x, Reg::MaskReg& mask) {
  if constexpr (FromTop == 1) {
    start_horner<Polynomial>(sum, x, mask);
  } else {
    horner_from_constants<Polynomial, FromTop - 1>(sum, x, mask);
    Floats coefficient;
    Reg::Duplicate(coefficient, kCoefficient<Polynomial, FromTop>);
    Reg::MulDstAdd(sum, x, coefficient, mask);
  }
}

// The constants of `locate`. A small integer put into the low bits of 2^23 is added to it.
__simd_callee__ inline void broadcast_constants(Floats& one, Words& fraction_bits,
                                                Floats& two_to_23, Floats& bias) {
  Reg::Duplicate(one, 1.0f);
  Reg::Duplicate(fraction_bits, 0x007fffffu);
  Reg::Duplicate(two_to_23, 0x1p23f);
  Reg::Duplicate(bias, 0x1p23f + (127 + kScaleBits - 2));
}

// Sets variance = p (1 - p) kScale, and t. Ln sees only the mantissa, so subnormals survive and its
// error stays small. Where p is 0 or 1, `nonzero` is clear and t is infinite. Where p is no
// probability, the sign bit or a full exponent makes t negative, and so its square root NaN.
__simd_callee__ inline void locate(Floats& variance, Floats& t, Reg::MaskReg& nonzero, Floats& p,
                                   Floats& one, Words& fraction_bits, Floats& two_to_23,
                                   Floats& bias, Reg::MaskReg& all) {
  Reg::Sub(t, one, p, all);
  Reg::Muls(variance, p, kDeviceScale, all);
  Reg::Mul(variance, variance, t, all);
  Reg::Compares<float, CMPMODE::NE>(nonzero, variance, 0.0f, all);

  Reg::ShiftRights((Words&)t, (Words&)variance, static_cast<int16_t>(23), all);
  Reg::Or((Words&)t, (Words&)t, (Words&)two_to_23, all);
  Reg::Sub(t, bias, t, all);

  Floats mantissa;
  Reg::And((Words&)mantissa, (Words&)variance, fraction_bits, all);
  Reg::Or((Words&)mantissa, (Words&)mantissa, (Words&)one, nonzero);
  Reg::Ln(mantissa, mantissa, all);
  Reg::Axpy(t, mantissa, -kLog2e, all);
}

template <typename T>
struct Quantile {
  using In = T;
  using Out = T;
  static constexpr int kInputs = 1;
  static constexpr uint32_t kStep = ascend::kLanes<float>;

  __simd_vf__ static inline void compute(__ubuf__ T* out, __ubuf__ T* input, uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats one, two_to_23, bias;
    Words fraction_bits, sign_bit;
    broadcast_constants(one, fraction_bits, two_to_23, bias);
    Reg::Duplicate(sign_bit, 0x80000000u);
    Floats c0, c1, c2, c3, c4, c5, c6, c7, c8;
    Floats t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10;
    broadcast<CentreQuantile>(c0, c1, c2, c3, c4, c5, c6, c7, c8);
    broadcast<TailQuantile>(t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10);

    for (uint16_t i = 0; i < steps; ++i) {
      Floats p, t, x, centre, tail;
      Reg::MaskReg nonzero, in_centre;
      ascend::load(p, input + i * kStep, all);
      locate(x, t, nonzero, p, one, fraction_bits, two_to_23, bias, all);
      Reg::Compares<float, CMPMODE::GT>(in_centre, x, kCentreVariance, all);
      Reg::Adds(p, p, -0.5f, all);

      Reg::Adds(x, t, -kCentreOrigin, all);
      horner<CentreQuantile>(centre, x, all, c0, c1, c2, c3, c4, c5, c6, c7, c8);
      Reg::Axpy(centre, t, kCentreSlope, all);
      Reg::Adds(centre, centre, kCentreOffset, all);
      Reg::Mul(centre, centre, p, all);

      Reg::Sqrt(x, t, all);
      Reg::Adds(x, x, -kTailOrigin, all);
      // Masked lanes become 0, so an infinite t gives an infinite result.
      horner<TailQuantile>(tail, x, nonzero, t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10);
      Reg::Axpy(tail, t, kTailSlope, all);
      Reg::Sqrt(tail, tail, all);
      Reg::And((Words&)p, (Words&)p, sign_bit, all);
      Reg::Or((Words&)tail, (Words&)tail, (Words&)p, all);

      Reg::Select(centre, centre, tail, in_centre);
      ascend::store(out + i * kStep, centre, all);
    }
  }
};

template <typename T>
struct Gradient {
  using In = T;
  using Out = T;
  static constexpr int kInputs = 2;
  static constexpr uint32_t kStep = ascend::kLanes<float>;

  __simd_vf__ static inline void compute(__ubuf__ T* out, __ubuf__ T* grads, __ubuf__ T* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats one, two_to_23, bias;
    Words fraction_bits;
    broadcast_constants(one, fraction_bits, two_to_23, bias);

    for (uint16_t i = 0; i < steps; ++i) {
      Floats p, grad, variance, t, x, centre, tail, slope, scaled;
      Reg::MaskReg nonzero, in_centre, steep, masked;
      ascend::load(p, input + i * kStep, all);
      ascend::load(grad, grads + i * kStep, all);
      locate(variance, t, nonzero, p, one, fraction_bits, two_to_23, bias, all);
      Reg::Compares<float, CMPMODE::GT>(in_centre, variance, kCentreVariance, all);

      Reg::Adds(x, t, -kCentreOrigin, all);
      horner_from_constants<CentreDensity>(centre, x, all);
      Reg::Sqrt(t, t, all);
      Reg::Adds(x, t, -kTailOrigin, all);
      horner_from_constants<TailDensity>(tail, x, all);
      Reg::Axpy(tail, t, kDensitySlope, all);
      Reg::Select(slope, centre, tail, in_centre);

      // Div flushes subnormals, so it sees only the scaled density, which is 0 in masked lanes.
      Reg::Mul(slope, slope, variance, nonzero);
      Reg::Div(slope, one, slope, all);
      // Put the scale on whichever factor can take it, so that only the true product overflows.
      Reg::Compares<float, CMPMODE::GT>(steep, slope, 1.0f, all);
      Reg::Muls(scaled, grad, kDeviceScale, all);
      Reg::Select(x, scaled, grad, steep);
      Reg::Muls(scaled, slope, kDeviceScale, all);
      Reg::Select(slope, slope, scaled, steep);
      Reg::Mul(x, x, slope, all);

      Reg::Compares<float, CMPMODE::EQ>(masked, grad, 0.0f, all);
      Reg::Select(x, grad, x, masked);
      ascend::store(out + i * kStep, x, all);
    }
  }
};

}  // namespace torch_ascend_ops::ndtri
