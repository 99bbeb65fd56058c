// Samples of the gamma distribution, by the method of Marsaglia and Tsang, ACM TOMS 26 (2000).
#pragma once

#include "samplers/ascend/philox.h"

namespace torch_ascend_ops::samplers {

// The sample base * exp(kLogUnit * log_scale). With a small concentration the sample itself would
// underflow, and with a large one its logarithm would lose the digits that vary.
struct GammaSample {
  static constexpr float kLogUnit = 0x1p40f;

  // The sample divided by exp(kLogUnit * other).
  LANES Lane relative_to(Lane other) const {
    return log_scale == other ? base : special::times_exp(base, (log_scale - other) * kLogUnit);
  }

  Lane base, log_scale;
};

// For finite d >= 2/3. The concentration is d + 1/3.
LANES Lane draw_large_gamma(Lane d, Random& random) {
  const Lane width = 1 / (3 * sqrt(d));
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    const Lane x = random.normal(), t = width * x, root = t + 1, allowed = random.exponential();
    if (!(root > 0)) continue;
    // The paper's test, with the terms that would cancel taken out.
    const Lane excess =
        t > -0.5f && t < 1 ? special::x_minus_log1p<special::AtanhWide>(t) : t - log(root);
    if (allowed < fma(3 * excess, d, x * x * fma(t, 1.0f / 9, -1.0f / 6))) continue;
    return t > -0.25f ? fma(d, t * fma(t, t + 3, 3), d) : d * root * root * root;
  }
  return d;
}

LANES GammaSample draw_gamma(Lane concentration, Random& random) {
  if (concentration < 0) return {special::kNaN<Lane>, 0};
  if (!(concentration < special::kInfinity<Lane>)) return {concentration, 0};
  // Gamma(a) is Gamma(a + 1) times a uniform number to the power 1 / a.
  const bool is_small = concentration < 1;
  const Lane wait = random.exponential();
  const Lane log_scale = is_small ? -wait / (abs(concentration) * GammaSample::kLogUnit) : 0;
  return {draw_large_gamma(concentration + (is_small ? 2.0f / 3 : -1.0f / 3), random),
          max(log_scale, -special::kLargest<Lane>)};
}

}  // namespace torch_ascend_ops::samplers
