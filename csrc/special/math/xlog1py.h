// xlog1py(x, y) = x log1p(y), which is 0 where x is 0 and y is not NaN. Within 4 ulp, and its
// gradients within 8 ulp of max(|result|, 1).
#pragma once

#include "special/math/logarithm.h"

namespace torch_ascend_ops::special {

struct Xlog1py : Function {
  // 0, or NaN if y is.
  template <typename V>
  static LANES V zero_or_nan(const V& y) {
    return min(abs(y), 0);
  }

  template <typename V>
  static LANES V value(const V& x, const V& y) {
    return select(x == 0, zero_or_nan(y), x * log1p(y));
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, const V& x, const V& y) {
    return grad * log1p(select(x == 0, select(y > -1, y, zero_or_nan(y)), y));
  }

  template <typename V>
  static LANES V gradient(By<1>, const V& grad, const V& x, const V& y) {
    return grad * (x / select(x == 0, select(y == -1, 1, y + 1), y + 1));
  }

  template <int I, int J, typename V>
  static Factors<V> curvature(By<I>, By<J>, const V& a, const V& b, const V& x, const V& y) {
    const V inverse = 1 / (y + 1);
    return {a, b, J == 0 ? 0 * x : I == 0 ? inverse : -x * inverse * inverse};
  }
};

}  // namespace torch_ascend_ops::special
