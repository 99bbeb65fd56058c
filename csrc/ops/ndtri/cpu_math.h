// The normal quantile and its slope, from the variance p (1 - p). coefficients.h defines t, Q and
// D. Only a cpu_kernel.cpp may include this.
#pragma once

#include <limits>
#include <numbers>

#include "cpu/vectors.h"
#include "ops/ndtri/scale.h"

namespace torch_ascend_ops::ndtri::CPU_CAPABILITY {

using namespace torch_ascend_ops::CPU_CAPABILITY;

template <typename T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

// `at_ends` where p is 0 or 1, and NaN where p is no probability.
template <typename T>
Lanes<T> special_case(const Lanes<T>& variance, T at_ends) {
  using V = Lanes<T>;
  return select(variance == V(0), V(at_ends), V(std::numeric_limits<T>::quiet_NaN()));
}

// Where a probability lies.
template <typename T>
class Position {
  using V = Lanes<T>;
  using Limits = std::numeric_limits<T>;

 public:
  // From p (1 - p) kScale.
  explicit Position(const V& variance) : variance_(variance) {
    // The power of two nearest to the variance. Read as an integer, it is its own biased exponent.
    const V power = (variance * V(std::numbers::sqrt2_v<T>)) & V(Limits::infinity());
    const V exponent_field = power.unary_op([](const at::vec::Vectorized<T>& lanes) {
      return at::vec::convert_to_fp_of_same_size<T>(
          at::vec::cast<at::vec::int_same_size_t<T>>(lanes));
    });
    constexpr int kBias = Limits::max_exponent - 1;
    whole_ = fmadd(exponent_field, V(-Limits::epsilon()), V(kBias + kScaleBits - 2));

    const V z = (variance - power) / (variance + power);
    fraction_ = z * polynomial(Fit<T>::kLog2, z * z);
  }

  V t() const { return whole_ - fraction_; }

  // `distance` is p - 1/2, rounded. `coarse` + `fine` is the same with less rounding.
  V quantile(const V& distance, const V& coarse, const V& fine) const {
    // The centre's factor is large + small, where `large` is exact.
    constexpr auto& kCentre = Fit<T>::kCentre;
    const V large = fmadd(whole_, V(kCentreSlope), V(kCentreOffset));
    const V small =
        fmadd(fraction_, V(-kCentreSlope), polynomial(kCentre.quantile, t() - V(kCentre.origin)));
    const V centre = fmadd(coarse, large, fmadd(distance, small, fine * large));
    if (all_lanes(in_centre())) return centre;
    const V sign = distance & V(-0.0);
    if (none_in_tails())
      return select(in_centre(), centre, special_case(variance_, kInfinity<T>) | sign);

    const V correction = from_tails([](const auto& piece, const V& root) {
      return polynomial(piece.quantile, root - V(piece.origin));
    });
    const V square = fmadd(whole_, V(kTailSlope), fmadd(fraction_, V(-kTailSlope), correction));
    const V tail = with_special_cases(square.sqrt(), kInfinity<T>) | sign;
    return select(in_centre(), centre, tail);
  }

  // grad / (weight D), given weight kScale, and 0 where grad is 0. Unlike exp(y^2 / 2), this does
  // not magnify the rounding of y.
  V gradient(const V& grad, const V& weight) const {
    constexpr auto& kCentre = Fit<T>::kCentre;
    const V centre = weight * polynomial(kCentre.density, t() - V(kCentre.origin));
    if (all_lanes(in_centre())) return grad / (centre * V(1 / kScale));

    const V tail =
        weight * from_tails([](const auto& piece, const V& root) {
          return fmadd(root, V(kDensitySlope), polynomial(piece.density, root - V(piece.origin)));
        });
    const V density = select(in_centre(), centre, with_special_cases(tail, 0));
    // Take the scale out where that is exact. A tiny density keeps it, and grad is scaled to match,
    // which overflows only if the quotient does.
    const V tiny = density < V(1);
    const V quotient =
        select(tiny, grad * V(kScale), grad) / select(tiny, density, density * V(1 / kScale));
    return select(grad == V(0), grad, quotient);
  }

 private:
  // False for NaN, and for p outside (0, 1).
  V in_centre() const { return variance_ > V(kSmallestCentreVariance<T>); }

  // Where p is 0, 1 or no probability.
  V is_special() const { return select(variance_ > V(0), V(0), V(0) == V(0)); }

  bool none_in_tails() const { return all_lanes(in_centre() | is_special()); }

  // Gives each lane the value of evaluate(piece, sqrt(t)) for its own piece of the tail.
  template <typename Evaluate>
  V from_tails(Evaluate evaluate) const {
    const V root = t().sqrt();
    V result = evaluate(Fit<T>::kTails[0], root);
    for (size_t i = 1; i < std::size(Fit<T>::kTails); ++i) {
      const auto& piece = Fit<T>::kTails[i];
      const V before = t() < V(piece.start);
      if (all_lanes(before | is_special())) break;
      result = select(before, result, evaluate(piece, root));
    }
    return result;
  }

  V with_special_cases(const V& value, T at_ends) const {
    return select(variance_ > V(0), value, special_case(variance_, at_ends));
  }

  V variance_;
  // t = whole_ - fraction_ is kept in two parts: rounding it would cost most of the error budget.
  V whole_;
  V fraction_;
};

}  // namespace torch_ascend_ops::ndtri::CPU_CAPABILITY
