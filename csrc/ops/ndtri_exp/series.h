// Series for y = ndtri(exp(x)). Plain data, so that device code can share it. Coefficients start
// from the lowest order.
//
// From kFarTail up, p = 2^k (1 + expm1(r)) with x = k log 2 + r. That gives p - 1/2 and 1 - p
// without cancellation, and ndtri's polynomials do the rest.
//
// Below it, log ndtr(y) = -y^2 / 2 - log(2 pi y^2) / 2 + log(1 - 1 / y^2 + 3 / y^4 - ...) is solved
// in powers of g = -1 / 2x. With c = log(-4 pi x) / 2,
//
//   y^2 / 2 = -x - c - sum over n of g^(n + 1) kExcess[n](c)
//   dx/dy = -y kHazard(1 / y^2)
#pragma once

namespace torch_ascend_ops::ndtri_exp {

// (expm1(r) - r) / r^2.
constexpr double kExpm1[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                             1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                             1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
constexpr double kExcess[][6] = {{1, -1},
                                 {-7. / 2, 3, -1},
                                 {107. / 6, -17, 7, -4. / 3},
                                 {-1489. / 12, 124, -58, 46. / 3, -2},
                                 {21919. / 20, -3350. / 3, 554, -170, 98. / 3, -16. / 5}};
constexpr double kHazard[] = {1, 1, -2, 10, -74, 706, -8162};
constexpr double kHalfLogFourPi = 1.2655121234846454;

// Past this, -x alone is y^2 / 2 to the last bit.
constexpr float kLargestCorrected = 0x1p62f;

// kFarTail is just above where p kScale would be subnormal. The parts of kLogTwo sum to log 2, and
// the first two are short enough that their products with k are exact.
template <typename T>
struct Series;

template <>
struct Series<float> {
  static constexpr float kFarTail = -100;
  static constexpr float kLogTwo[] = {0x1.62ep-1f, 0x1.0cp-15f, -0x1.05c61p-29f};
  static constexpr int kExpm1Terms = 7, kExcessTerms = 2, kHazardTerms = 5;
};

template <>
struct Series<double> {
  static constexpr double kFarTail = -740;
  static constexpr double kLogTwo[] = {0x1.62e42feep-1, 0x1.a39efp-33, 0x1.abc9e3b39803fp-56};
  static constexpr int kExpm1Terms = 12, kExcessTerms = 5, kHazardTerms = 7;
};

}  // namespace torch_ascend_ops::ndtri_exp
