// series.h describes the method.
#include "ops/ndtri_exp/cpu_kernel.h"

#include "cpu/real_loops.h"
#include "ops/ndtri/cpu_math.h"
#include "ops/ndtri_exp/series.h"

namespace torch_ascend_ops::ndtri_exp::CPU_CAPABILITY {
namespace {

using namespace ndtri::CPU_CAPABILITY;
using ndtri::kScale;
using ndtri::kScaleBits;

// p = exp(x), in the forms that Position needs. Any x above 0 gives a negative variance.
template <typename T>
struct Probability {
  using V = Lanes<T>;

  explicit Probability(const V& unbounded) {
    const V x = clamp(unbounded, V(Series<T>::kFarTail), V(0.25));
    // Adding this rounds to a whole k, and leaves the exponent field of 2^k kScale in the low bits.
    constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
    constexpr T kShifter =
        (3LL << (kFractionBits - 1)) + std::numeric_limits<T>::max_exponent - 1 + kScaleBits;
    const V shifted = fmadd(x, V(std::numbers::log2e_v<T>), V(kShifter));
    const V k = shifted - V(kShifter);
    const V scaled_power = shifted.unary_op([](const at::vec::Vectorized<T>& lanes) {
      using Integer = at::vec::int_same_size_t<T>;
      return at::vec::cast<T>(at::vec::cast<Integer>(lanes)
                              << at::vec::Vectorized<Integer>(kFractionBits));
    });
    // A smaller power would change nothing below, and subnormals are slow.
    const V power = clamp_min(scaled_power, V(1)) * V(1 / kScale);

    // expm1(x - k log 2) = r + rest, where r is exact.
    constexpr auto& kLogTwo = Series<T>::kLogTwo;
    const V r = fmadd(k, V(-kLogTwo[1]), fmadd(k, V(-kLogTwo[0]), x));
    const V low = k * V(-kLogTwo[2]);
    const V rounded = r + low;
    const V rest = fmadd(rounded * rounded, series<Series<T>::kExpm1Terms>(kExpm1, rounded), low);

    coarse = fmadd(power, r, power - V(0.5));
    fine = power * rest;
    complement = (V(1) - power) - power * (r + rest);
    variance = fmadd(scaled_power, r + rest, scaled_power) * complement;
  }

  V coarse, fine;  // Their sum is p - 1/2.
  V complement;    // 1 - p.
  V variance;      // p (1 - p) kScale.
};

// y^2 / 4, which unlike y^2 cannot overflow.
template <typename T>
Lanes<T> far_quarter_square(const Lanes<T>& x) {
  using V = Lanes<T>;
  const V a = clamp(V(0) - x, V(-Series<T>::kFarTail), V(kLargestCorrected));
  const V log2_a = V(kScaleBits - 2) - Position<T>(a).t();
  const V c = fmadd(log2_a, V(std::numbers::ln2 / 2), V(kHalfLogFourPi));
  const V g = V(0.5) / a;
  V excess(0);
#pragma GCC unroll 8
  for (int n = Series<T>::kExcessTerms - 1; n >= 0; --n) {
    excess = g * (excess + series<Series<T>::kExcessTerms + 1>(kExcess[n], c));
  }
  return (x + (c + excess)) * V(-0.5);
}

// Each lane from near() or far(), calling only what some lane needs.
template <typename T, typename Near, typename Far>
Lanes<T> by_region(const Lanes<T>& x, Near near, Far far) {
  const Lanes<T> start(Series<T>::kFarTail), is_far = x < start;
  Lanes<T> result(0);
  if (!all_lanes(is_far)) result = near();
  return all_lanes(x >= start) ? result : select(is_far, far(), result);
}

struct Math {
  template <typename T, typename V = Lanes<T>>
  static V value(const Lanes<T>& x) {
    const auto near = [&] {
      const Probability<T> p(x);
      return Position<T>(p.variance).quantile(p.coarse + p.fine, p.coarse, p.fine);
    };
    return by_region(x, near, [&] { return far_quarter_square(x).sqrt() * V(-2); });
  }

  // dx/dy = (dp/dy) / p = (1 - p) D.
  template <typename T, typename V = Lanes<T>>
  static V gradient(const Lanes<T>& grad, const Lanes<T>& x) {
    const auto near = [&] {
      const Probability<T> p(x);
      return Position<T>(p.variance).gradient(grad, p.complement * V(kScale));
    };
    const auto far = [&] {
      const V quarter_square = far_quarter_square(x);
      const V hazard = series<Series<T>::kHazardTerms>(kHazard, V(0.25) / quarter_square);
      return grad / (quarter_square.sqrt() * V(2) * hazard);
    };
    return by_region(x, near, far);
  }
};

}  // namespace

RealKernels kernels() {
  return RealLoops<Math>::kernels();
}

}  // namespace torch_ascend_ops::ndtri_exp::CPU_CAPABILITY
