// The normal quantile and its slope, from the variance p (1 - p) kScale. coefficients.h defines t,
// Q and D. Loops have no branches, so every lane gets both the centre and the tail.
#pragma once

#include "ascend/polynomial.h"
#include "ops/ndtri/scale.h"

namespace torch_ascend_ops::ndtri {

namespace Reg = AscendC::Reg;
using ascend::Floats;
using ascend::horner;
using ascend::Words;
using AscendC::CMPMODE;

constexpr uint32_t kLanes = ascend::kLanes<float>;
constexpr float kCentreOrigin = Fit<float>::kCentre.origin;
constexpr float kTailOrigin = Fit<float>::kTails[0].origin;
constexpr float kLog2e = 1.44269504f;
constexpr float kDeviceScale = kScale;
constexpr float kCentreVariance = kSmallestCentreVariance<float>;

struct CentreQuantile {
  static constexpr auto& kValues = Fit<float>::kCentre.quantile;
  static constexpr int kTerms = sizeof(kValues) / sizeof(float);
};
struct TailQuantile {
  static constexpr auto& kValues = Fit<float>::kTails[0].quantile;
  static constexpr int kTerms = sizeof(kValues) / sizeof(float);
};
struct CentreDensity {
  static constexpr auto& kValues = Fit<float>::kCentre.density;
  static constexpr int kTerms = sizeof(kValues) / sizeof(float);
};
struct TailDensity {
  static constexpr auto& kValues = Fit<float>::kTails[0].density;
  static constexpr int kTerms = sizeof(kValues) / sizeof(float);
};

// The constants of `locate`. A small integer put into the low bits of 2^23 is added to it.
__simd_callee__ inline void broadcast_constants(Floats& one, Words& fraction_bits,
                                                Floats& two_to_23, Floats& bias) {
  Reg::Duplicate(one, 1.0f);
  Reg::Duplicate(fraction_bits, 0x007fffffu);
  Reg::Duplicate(two_to_23, 0x1p23f);
  Reg::Duplicate(bias, 0x1p23f + (127 + kScaleBits - 2));
}

// Sets t and the masks. Ln sees only the mantissa, so its error stays small. Where p is 0 or 1,
// `nonzero` is clear and t is infinite. Where p is no probability, the sign bit or a full exponent
// makes t negative, and so its square root NaN.
__simd_callee__ inline void locate(Floats& t, Reg::MaskReg& nonzero, Reg::MaskReg& in_centre,
                                   Floats& variance, Floats& one, Words& fraction_bits,
                                   Floats& two_to_23, Floats& bias, Reg::MaskReg& all) {
  Reg::Compares<float, CMPMODE::NE>(nonzero, variance, 0.0f, all);
  Reg::Compares<float, CMPMODE::GT>(in_centre, variance, kCentreVariance, all);

  Reg::ShiftRights((Words&)t, (Words&)variance, static_cast<int16_t>(23), all);
  Reg::Or((Words&)t, (Words&)t, (Words&)two_to_23, all);
  Reg::Sub(t, bias, t, all);

  Floats mantissa;
  Reg::And((Words&)mantissa, (Words&)variance, fraction_bits, all);
  Reg::Or((Words&)mantissa, (Words&)mantissa, (Words&)one, nonzero);
  Reg::Ln(mantissa, mantissa, all);
  Reg::Axpy(t, mantissa, -kLog2e, all);
}

// `distance` is p - 1/2. `coefficients`, if any, are as for `horner`.
template <typename... Coefficients>
__simd_callee__ inline void centre_quantile(Floats& y, Floats& t, Floats& distance,
                                            Reg::MaskReg& all, Coefficients&... coefficients) {
  Floats x;
  Reg::Adds(x, t, -kCentreOrigin, all);
  horner<CentreQuantile>(y, x, all, coefficients...);
  Reg::Axpy(y, t, kCentreSlope, all);
  Reg::Adds(y, y, kCentreOffset, all);
  Reg::Mul(y, y, distance, all);
}

template <typename... Coefficients>
__simd_callee__ inline void tail_quantile(Floats& y, Floats& t, Floats& distance, Words& sign_bit,
                                          Reg::MaskReg& nonzero, Reg::MaskReg& all,
                                          Coefficients&... coefficients) {
  Floats x;
  Reg::Sqrt(x, t, all);
  Reg::Adds(x, x, -kTailOrigin, all);
  // Masked lanes become 0, so an infinite t gives an infinite result.
  horner<TailQuantile>(y, x, nonzero, coefficients...);
  Reg::Axpy(y, t, kTailSlope, all);
  Reg::Sqrt(y, y, all);
  Reg::And((Words&)x, (Words&)distance, sign_bit, all);
  Reg::Or((Words&)y, (Words&)y, (Words&)x, all);
}

// weight D, and 0 where p is 0 or 1.
__simd_callee__ inline void weighted_density(Floats& density, Floats& t, Floats& weight,
                                             Reg::MaskReg& nonzero, Reg::MaskReg& in_centre,
                                             Reg::MaskReg& all) {
  Floats x, root, tail;
  Reg::Adds(x, t, -kCentreOrigin, all);
  horner<CentreDensity>(density, x, all);
  Reg::Sqrt(root, t, all);
  Reg::Adds(x, root, -kTailOrigin, all);
  horner<TailDensity>(tail, x, all);
  Reg::Axpy(tail, root, kDensitySlope, all);
  Reg::Select(density, density, tail, in_centre);
  Reg::Mul(density, density, weight, nonzero);
}

// Divides all of `grad` but its zeros by a density, given times kScale: Div flushes subnormals.
__simd_callee__ inline void divide(Floats& grad, Floats& density, Floats& one, Reg::MaskReg& all) {
  Floats slope, scaled, product;
  Reg::MaskReg steep, masked;
  Reg::Div(slope, one, density, all);
  // Put the scale on whichever factor can take it, so that only the true product overflows.
  Reg::Compares<float, CMPMODE::GT>(steep, slope, 1.0f, all);
  Reg::Muls(scaled, grad, kDeviceScale, all);
  Reg::Select(product, scaled, grad, steep);
  Reg::Muls(scaled, slope, kDeviceScale, all);
  Reg::Select(slope, slope, scaled, steep);
  Reg::Mul(product, product, slope, all);

  Reg::Compares<float, CMPMODE::EQ>(masked, grad, 0.0f, all);
  Reg::Select(grad, grad, product, masked);
}

}  // namespace torch_ascend_ops::ndtri
