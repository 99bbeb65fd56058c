// entr(x) = -x log(x): 0 at 0, and -inf below. Within 4 ulp, and its gradient within 8 ulp of
// max(|y|, 1).
#pragma once

#include "special/math/logarithm.h"

namespace torch_ascend_ops::special {

struct Entr : Function {
  template <typename V>
  static LANES V value(const V& x) {
    const V y = -x * wide_log(min(x, kLargest<V>)).sum();
    return select(x < 0, -kInfinity<V>, select(x == 0, 0, y));
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x) {
    return grad * (-1 - logarithm(x));
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& a, const V& b, const V& x) {
    return {a, b, -1 / x};
  }
};

}  // namespace torch_ascend_ops::special
