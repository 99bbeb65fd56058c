// How a sample moves with its concentration while its quantile stays put: minus the derivative of
// the distribution function, over the density. Both hold the weight of special/incomplete.h, so it
// is never formed. See Figurnov and others, "Implicit reparameterization gradients" (2018).
#pragma once

#include "special/thread_kernel.h"
// After the lane type.
#include "special/betainc.h"
#include "special/gammainc.h"

namespace torch_ascend_ops::samplers {

using special::device::Lane;

struct GammaGradient {
  static constexpr int kInputs = 2;

  static LANES Lane apply(int32_t, Lane a, Lane x) {
    if (!special::Gammainc::is_inside(a, x)) return special::Gammainc::outside(a, x) * 0;
    return -x * special::gamma_drift(special::gamma_point(a, x), special::kDigits<Lane>);
  }
};

// That of Beta(a, total - a), over 1 - x, which is what torch's _dirichlet_grad gives.
struct DirichletGradient {
  static constexpr int kInputs = 3;
  static constexpr float kLargestFloat16 = 65504, kLargestBfloat16 = 0x1.fep127f;

  static LANES Lane apply(int32_t dtype, Lane x, Lane a, Lane total) {
    const Lane b = max(total - a, total * 0x1p-25f);  // The total may have swallowed the others.
    if (!special::Betainc::is_inside(a, b, x)) return special::Betainc::outside(a, b, x) * 0;
    const special::BetaPoint<Lane> at = special::beta_point(a, b, x);
    const Lane slope = -x * special::beta_drift(at, true, a, b, x, special::kDigits<Lane>);
    // Next to 1 it may overflow, though the gradient that torch makes of it would not.
    return min(slope, dtype == ACL_FLOAT16 ? kLargestFloat16 : kLargestBfloat16);
  }
};

}  // namespace torch_ascend_ops::samplers
