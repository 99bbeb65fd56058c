// The derivative of a sample by its concentration at a fixed quantile: minus the CDF's derivative,
// over the density. Both contain the prefactor of special/math/incomplete.h, which cancels and is
// never applied. See Figurnov and others, "Implicit reparameterization gradients" (2018).
#pragma once

#include "special/ascend/simt_kernel.h"
// After the lane type.
#include "special/math/betainc.h"
#include "special/math/gammainc.h"

namespace torch_ascend_ops::samplers {

using special::device::Lane;

// factor x / a, in an order that neither overflows for a huge x nor underflows for a tiny one.
LANES Lane times_ratio(Lane factor, Lane x, Lane a) {
  return x > 1 ? factor * (x / a) : factor * x / a;
}

struct GammaGradient {
  static constexpr int kInputs = 2;

  static LANES Lane apply(int32_t, Lane a, Lane x) {
    if (!special::Gammainc::is_inside(a, x)) return special::Gammainc::outside(a, x) * 0;
    return -times_ratio(
        special::scaled_gamma_cdf_derivative(special::gamma_point(a, x), special::kDigits<Lane>), x,
        a);
  }
};

// The gradient of a Beta(a, total - a) sample, divided by 1 - x, as in torch's _dirichlet_grad.
struct DirichletGradient {
  static constexpr int kInputs = 3;

  static LANES Lane apply(int32_t, Lane x, Lane a, Lane total) {
    const Lane b = max(total - a, total * 0x1p-25f);  // total may have rounded to a.
    if (!special::Betainc::is_inside(a, b, x)) return special::Betainc::outside(a, b, x) * 0;
    const Lane scaled = special::scaled_beta_cdf_derivative(special::beta_point(a, b, x), true, x,
                                                            special::kDigits<Lane>);
    // Near x = 1 this may overflow, although the gradient that torch computes from it would not.
    return min(-times_ratio(scaled, x, a), special::kLargest<Lane>);
  }
};

}  // namespace torch_ascend_ops::samplers
