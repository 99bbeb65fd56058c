// The gamma CDF near its mean, for a large shape, where a continued fraction converges slowly. This
// is Temme's uniform expansion, SIAM J. Math. Anal. 10 (1979): DLMF 8.12.3 and 8.12.4, rearranged.
//
// Let a eta^2 / 2 be the deviance. The density of eta is a normal one times eta / (x / a - 1). That
// factor is fitted as 1 + eta g(eta) and integrated by parts: the mass above x is the normal's plus
// prefactor B(eta) / a. The coefficients of B are b(n) = g(n) + (n + 2) b(n + 2) / a.
#pragma once

#include "special/math/incomplete.h"

namespace torch_ascend_ops::special {

/* fit
ratio = lambda eta: -lambertw(-exp(-1 - eta**2 / 2), -1 if eta > 0 else 0).real
fit("Temme", lambda eta: 1 / (ratio(eta) - 1) - 1 / eta, -1, 1, tolerance=4, scale=lambda eta: 1)
*/
// `next` and `after` are b(N + 1) and b(N + 2), and `sum` has the terms of B above N.
template <int N, typename V>
LANES V temme_series(const V& eta, const V& inverse, const V& sum, const V& next, const V& after) {
  const V b = fma(after * (N + 2), inverse, kCoefficient<Temme<Scalar<V>>, N>);
  if constexpr (N == 0) {
    return fma(sum, eta, b);
  } else {
    return temme_series<N - 1>(eta, inverse, fma(sum, eta, b), b, next);
  }
}

// Where this is true, |eta| < 1/2, and the mass outside the fitted range is negligible.
template <typename V>
LANES auto is_central(const Point<V>& at, const V& a) {
  return (a > 100) && (at.deviance < a * 0.125f);
}

template <typename V>
LANES_SHARED V central_mass(const Point<V>& at, const V& a, const MaskOf<V>& above) {
  const V root = at.root(), inverse = far_inverse(a), zero = 0;
  const V series =
      temme_series<Temme<Scalar<V>>::kTerms - 1>(root / sqrt(a), inverse, zero, zero, zero);
  const V excess = times_exp(series, at.log_prefactor) / a;
  return Ndtr::value(select(above, -root, root)) + select(above, excess, -excess);
}

}  // namespace torch_ascend_ops::special
