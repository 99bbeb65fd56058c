#include "ops/ndtri/cpu_kernel.h"

#include "cpu/real_loops.h"
#include "ops/ndtri/cpu_math.h"

namespace torch_ascend_ops::ndtri::CPU_CAPABILITY {
namespace {

// p (1 - p) kScale.
template <typename T>
Lanes<T> variance_of(const Lanes<T>& p) {
  using V = Lanes<T>;
  // Unfused, p - p^2 would cancel near 1.
  const V q = kFused ? p : clamp_max(p, V(1) - p);
  const V scaled = q * V(kScale);
  return scaled.ternary_op(q, scaled, [](auto a, auto b, auto c) { return fnmadd(a, b, c); });
}

struct Math {
  template <typename T, typename V = Lanes<T>>
  static V value(const Lanes<T>& p) {
    const V distance = p - V(0.5), variance = variance_of(p);
    // Stock torch answers these at once, and a masked tensor may hold little else.
    if (no_lane(variance > V(0)))
      return special_case(variance, kInfinity<T>) | (distance & V(-0.0));
    // Split p - 1/2 so that the main product is not rounded. Unfused, that takes a short first
    // part.
    const V coarse = kFused ? distance : (p + V(16)) - V(16.5);
    return Position<T>(variance).quantile(distance, coarse, p - (coarse + V(0.5)));
  }

  template <typename T>
  static Lanes<T> gradient(const Lanes<T>& grad, const Lanes<T>& p) {
    const Lanes<T> variance = variance_of(p);
    return Position<T>(variance).gradient(grad, variance);
  }
};

}  // namespace

RealKernels kernels() {
  return RealLoops<Math>::kernels();
}

}  // namespace torch_ascend_ops::ndtri::CPU_CAPABILITY
