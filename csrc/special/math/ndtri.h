// y = ndtri(p), the standard normal quantile, for p from 0 to 1. Within 2 ulp in float and 3 in
// double, and its gradient within 6.
//
// With t = -log2(4 p (1 - p)), and a pair of polynomials Q and D for each region,
//
//   in the centre:  y = (p - 1/2) (5/2 + t / 2 + Q(t))
//                   dp/dy = p (1 - p) D(t)
//   in the tails:   y^2 = 11/8 t + Q(sqrt(t))
//                   dp/dy = p (1 - p) (19/16 sqrt(t) + D(sqrt(t)))
//
// Q is only a small correction, so its rounding errors barely affect y. The rational constants have
// few bits, so their products with the integer part of t are exact. `variance` is p (1 - p) kScale.
#pragma once

#include "special/math/elementary.h"

namespace torch_ascend_ops::special {

// The centre ends at t = 10 in double, and 12 in float.
template <typename V>
constexpr float kCentreVariance = kScale / 4 / (kIsDouble<V> ? 1 << 10 : 1 << 12);
// Limits on sqrt(t). Double needs separate polynomials for its far tail.
constexpr float kFarRoot = 9;
template <typename V>
constexpr float kLargestRoot = kIsDouble<V> ? 32.8f : 12.2f;

/* fit
@cache
def solve(t):
    """y, y / (p - 1/2) and dp/dy / (p (1 - p)), for the p above 1/2 that has this t."""
    variance = 2**-t / 4
    distance = sqrt(0.25 - variance)
    y = findroot(lambda y: log(ncdf(-y) * (distance + 0.5) / variance), sqrt(t))
    return y, y / distance, npdf(y) / variance

ratio, square = (lambda t: solve(t)[1]), (lambda root: solve(root**2)[0] ** 2)
end = 10 if is_double else 12
fit("CentreQuantile", lambda t: ratio(t) - 2.5 - t / 2, 0, end, 0.35, origin=5, scale=ratio)
fit("CentreDensity", lambda t: solve(t)[2], 0, end, 0.75, origin=5)

def fit_tail(name, low, high, origin, tolerance=0.35):
    density = lambda root: solve(root**2)[2]
    quantile = lambda root: square(root) - 11 / 8 * root**2
    fit(f"{name}Quantile", quantile, low, high, tolerance, origin, lambda root: 2 * square(root))
    rest = lambda root: density(root) - 19 / 16 * root
    fit(f"{name}Density", rest, low, high, 0.75, origin, scale=density)

if is_double:
    fit_tail("Tail", sqrt(end), 9, origin=6)
    fit_tail("FarTail", 9, sqrt(1073), origin=20.5)
else:
    fit_tail("Tail", sqrt(end), sqrt(148), origin=7.5, tolerance=0.7)
*/
// Stays finite where `root` is infinite, at p = 0 or 1.
template <template <typename> typename Tail, template <typename> typename FarTail, typename V>
LANES V tail_polynomial(const V& root) {
  const V finite = min(root, kLargestRoot<V>), near = polynomial<Tail>(finite);
  if constexpr (kIsDouble<V>) {
    const auto is_far = finite > kFarRoot;
    if (!ALL_LANES(!is_far)) return select(is_far, polynomial<FarTail>(finite), near);
  }
  return near;
}

// `distance` is p - 1/2. A variance that is negative or NaN gives NaN.
template <typename V>
LANES V quantile(const V& variance, const Parts<V>& distance) {
  const Parts<V> t = minus_log2(variance, kScaleBits - 2);
  const V centre = distance * (fma(t, 0.5f, polynomial<CentreQuantile>(rounded(t))) + 2.5f);
  const auto in_centre = variance > kCentreVariance<V>;
  if (ALL_LANES(in_centre)) return centre;
  if (ALL_LANES(in_centre || !(variance > 0))) {
    return select(in_centre, centre, with_sign_of(rounded(t), rounded(distance)));
  }
  const V correction = tail_polynomial<TailQuantile, FarTailQuantile>(sqrt(rounded(t)));
  const V size = sqrt(rounded(fma(t, 11 / 8.0f, correction)));
  return select(in_centre, centre, with_sign_of(size, rounded(distance)));
}

// dp/dy over p (1 - p). Unlike exp(-y^2 / 2), this does not magnify the rounding of y.
template <typename V>
LANES V relative_density(const V& variance) {
  const V t = rounded(minus_log2(variance, kScaleBits - 2));
  const V centre = polynomial<CentreDensity>(t);
  const auto in_centre = variance > kCentreVariance<V>;
  if (ALL_LANES(in_centre)) return centre;
  const V root = min(sqrt(t), kLargestRoot<V>);
  const V tail = fma(root, 19 / 16.0f, tail_polynomial<TailDensity, FarTailDensity>(root));
  return select(in_centre, centre, tail);
}

// grad / density, given density * kScale. The scale is applied to whichever factor has room for it,
// so that the result overflows only where the true quotient does.
template <typename V>
LANES V divide_by_density(const V& grad, const V& scaled_density) {
  const V slope = 1 / abs(scaled_density);
  const auto steep = slope > 1;
  if (ALL_LANES(!steep)) return grad * (slope * kScale);
  return select(steep, grad * kScale, grad) * select(steep, slope, slope * kScale);
}

struct Ndtri : Function {
  template <typename V>
  static LANES V variance_of(const V& p) {
    if constexpr (V::kFused) {
      return fma(p * -kScale, p, p * kScale);
    } else {  // p - p^2 would cancel near 1.
      const V q = select(p > 0.5f, 1 - p, p);
      return fma(q * -kScale, q, q * kScale);
    }
  }

  template <typename V>
  static LANES V value(const V& p) {
    const V variance = variance_of(p);
    // Fast path for p outside (0, 1), as in stock torch: a masked tensor may hold little else.
    if (!ALL_LANES(variance > kCentreVariance<V>) && ALL_LANES(!(variance > 0))) {
      return with_sign_of(select(variance == 0, kInfinity<V>, abs(p) + kNaN<V>), p - 0.5f);
    }
    return quantile(variance, difference(p, 0.5f));
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& p) {
    const V variance = variance_of(p);
    return divide_by_density(grad, variance * relative_density(variance));
  }

  // y'' = y y'^2.
  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& p) {
    return {gradient_of(Traits<Ndtri>(), By<0>(), a, p),
            gradient_of(Traits<Ndtri>(), By<0>(), b, p), value_of(Traits<Ndtri>(), p)};
  }
};

}  // namespace torch_ascend_ops::special
