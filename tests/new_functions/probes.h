// A special function of each kind that the list has none of yet.
#pragma once

#include "special/function.h"

namespace torch_ascend_ops::special {

// a^2 b.
struct ProbeTwo : Function {
  template <typename V>
  static LANES V value(const V& a, const V& b) {
    return a * a * b;
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, const V& a, const V& b) {
    return I == 0 ? grad * 2 * a * b : grad * a * a;
  }

  template <int I, int J, typename V>
  static Factors<V> curvature(By<I>, By<J>, const V& u, const V& v, const V& a, const V& b) {
    return {u, v, J == 0 ? 2 * b : I == 0 ? 2 * a : 0 * a};
  }
};

// a b + 3 b c.
struct ProbeThree : Function {
  template <typename V>
  static LANES V value(const V& a, const V& b, const V& c) {
    return fma(c, 3, a) * b;
  }

  template <int I, typename V>
  static LANES V gradient(By<I>, const V& grad, const V& a, const V& b, const V& c) {
    return grad * (I == 0 ? b : I == 1 ? fma(c, 3, a) : 3 * b);
  }

  template <int I, int J, typename V>
  static Factors<V> curvature(By<I>, By<J>, const V& u, const V& v, const V& a, const V&,
                              const V&) {
    return {u, v, 0 * a + (J != I + 1 ? 0 : I == 0 ? 1 : 3)};
  }
};

// n x^3.
struct ProbeInt : Function {
  template <typename V>
  static LANES V value(int32_t n, const V& x) {
    return x * x * x * static_cast<float>(n);
  }

  template <typename V>
  static LANES V gradient(By<0>, const V& grad, int32_t n, const V& x) {
    return grad * x * x * (3 * static_cast<float>(n));
  }

  template <typename V>
  static Factors<V> curvature(By<0>, By<0>, const V& u, const V& v, int32_t n, const V& x) {
    return {u, v, x * (6.0 * n)};
  }
};

}  // namespace torch_ascend_ops::special
