// Poisson and binomial samplers. For a small mean they add up waiting times. Otherwise they use
// Hoermann's transformed rejection: Insurance: Mathematics and Economics 12 (1993) for Poisson, and
// Journal of Statistical Computation and Simulation 46 (1993) for binomial.
#pragma once

#include "samplers/ascend/philox.h"
#include "special/math/stirling.h"

namespace torch_ascend_ops::samplers {

constexpr float kSmallMean = 10;

// The log of the Poisson mass at k, given surplus = mean - k.
LANES Lane log_poisson(Lane k, Lane mean, Lane surplus) {
  if (!(k > 0)) return k == 0 ? -mean : -special::kInfinity<Lane>;
  const Lane spread = fma(log(k), 0.5f, special::kLogRootTwoPi<Lane>);
  return -(special::deviance(k, surplus, log(mean / k)) + special::stirling_error(k) + spread);
}

// The hat function: the papers' a and b, its shift and scale, and the squeeze for early acceptance.
struct Hat {
  Lane a, b, shift, scale, squeeze;
};

// Returns the count as an offset from floor(mean), so that a large mean loses no precision.
template <typename Distribution>
LANES Lane draw_offset(const Distribution& distribution, const Hat& hat, Random& random) {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    const Lane u = random.centred(), height = random.uniform(), edge = 0.5f - abs(u);
    const Lane inverse = 1 / edge;
    const Lane offset = floor(fma(fma(2 * hat.a, inverse, hat.b), u, hat.shift));
    if (edge > 0.07f && height < hat.squeeze) return offset;
    const Lane below = log(height * hat.scale / fma(hat.a * inverse, inverse, hat.b));
    if (below < distribution.log_mass(offset)) return offset;
  }
  return 0;
}

struct Poisson {
  LANES Lane log_mass(Lane offset) const {
    return log_poisson(whole + offset, mean, mean - whole - offset);
  }

  Lane mean, whole;
};

LANES Lane draw_poisson(Lane mean, Random& random) {
  if (mean < 0) return special::kNaN<Lane>;
  if (!(mean < special::kInfinity<Lane>)) return mean;
  if (mean < kSmallMean) {
    int count = 0;
    for (Lane time = 0; count < kMaxAttempts; ++count) {
      time = time + random.exponential();
      if (time > mean) break;
    }
    return count;
  }
  const Lane whole = floor(mean), b = fma(sqrt(mean), 2.53f, 0.931f);
  const Hat hat{fma(b, 0.02483f, -0.059f), b, mean - whole + 0.43f, 1.1239f + 1.1328f / (b - 3.4f),
                0.9277f - 3.6224f / (b - 2)};
  return whole + draw_offset(Poisson{mean, whole}, hat, random);
}

// The binomial mass is proportional to the product of the Poisson masses of successes and failures.
struct Binomial {
  LANES Lane log_mass(Lane offset) const {
    const Lane k = whole + offset, surplus = rest - offset;
    return log_poisson(k, mean, surplus) + log_poisson(trials - k, trials - mean, -surplus) - peak;
  }

  Lane trials, mean, whole, rest, peak;
};

// For 0 < p <= 1/2.
LANES Lane draw_successes(Lane trials, Lane p, Random& random) {
  const special::Wide<Lane> mean = special::exact_product(trials, p);
  if (mean.high < kSmallMean) {
    const Lane wait = -1 / special::log1p(-p);
    int count = 0;
    for (Lane used = 0; count < kMaxAttempts; ++count) {
      used = used + (floor(random.exponential() * wait) + 1);
      if (used > trials) break;
    }
    return count;
  }
  const Lane whole = floor(mean.high), rest = mean.high - whole + mean.low;
  Binomial binomial{trials, mean.high, whole, rest, 0};
  binomial.peak = binomial.log_mass(floor(rest + p));
  const Lane spread = sqrt(mean.high * (1 - p)), b = fma(spread, 2.53f, 1.15f);
  const Hat hat{fma(b, 0.0248f, fma(p, 0.01f, -0.0873f)), b, rest + 0.5f,
                (2.83f + 5.1f / b) * spread, 0.92f - 4.2f / b};
  return whole + draw_offset(binomial, hat, random);
}

// As in torch, a count or probability that is out of range is clamped.
LANES Lane draw_binomial(Lane count, Lane p, Random& random) {
  if (!(count == count && p == p)) return special::kNaN<Lane>;
  if (!(count > 0 && p > 0)) return 0;
  if (!(p < 1 && count < special::kInfinity<Lane>)) return count;
  const Lane trials = floor(count), fewer = draw_successes(trials, p > 0.5f ? 1 - p : p, random);
  return p > 0.5f ? trials - fewer : fewer;
}

}  // namespace torch_ascend_ops::samplers
