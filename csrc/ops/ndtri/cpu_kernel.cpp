// coefficients.h defines t, Q and D.
#include "ops/ndtri/cpu_kernel.h"

#include <limits>
#include <numbers>
#include <vector>

#include "common/dtypes.h"
#include "cpu/rounding.h"
#include "cpu/vectors.h"
#include "ops/ndtri/scale.h"

namespace torch_ascend_ops::ndtri::CPU_CAPABILITY {
namespace {

using namespace torch_ascend_ops::CPU_CAPABILITY;

template <typename T>
using Limits = std::numeric_limits<T>;

// Where a probability lies. t = whole - fraction is also kept in those two parts, because rounding
// it would cost most of the error budget.
template <typename T>
struct Position {
  using V = Lanes<T>;

  explicit Position(const V& p) {
    // Unfused, p - p^2 would cancel near 1.
    const V q = kFused ? p : clamp_max(p, V(1) - p);
    const V scaled = q * V(kScale);
    variance = scaled.ternary_op(q, scaled, [](auto a, auto b, auto c) { return fnmadd(a, b, c); });

    // The power of two nearest to the variance. Read as an integer, it is its own biased exponent.
    const V power = (variance * V(std::numbers::sqrt2_v<T>)) & V(Limits<T>::infinity());
    const V exponent_field = power.unary_op([](const at::vec::Vectorized<T>& lanes) {
      return at::vec::convert_to_fp_of_same_size<T>(
          at::vec::cast<at::vec::int_same_size_t<T>>(lanes));
    });
    constexpr int kBias = Limits<T>::max_exponent - 1;
    whole = fmadd(exponent_field, V(-Limits<T>::epsilon()), V(kBias + kScaleBits - 2));

    const V z = (variance - power) / (variance + power);
    fraction = z * polynomial(Fit<T>::kLog2, z * z);
  }

  V t() const { return whole - fraction; }

  // False for NaN, and for p outside (0, 1).
  V in_centre() const { return variance > V(kSmallestCentreVariance<T>); }

  // Gives each lane the value of evaluate(piece, sqrt(t)) for its own piece of the tail.
  template <typename Evaluate>
  V from_tails(Evaluate evaluate) const {
    const V root = t().sqrt();
    V result = evaluate(Fit<T>::kTails[0], root);
    for (size_t i = 1; i < std::size(Fit<T>::kTails); ++i) {
      const auto& piece = Fit<T>::kTails[i];
      const V before = t() < V(piece.start);
      if (all_lanes(before)) break;
      result = select(before, result, evaluate(piece, root));
    }
    return result;
  }

  // Replaces `value` by `at_ends` where p is 0 or 1, and by NaN where p is no probability.
  V with_special_cases(const V& value, T at_ends) const {
    const V special = select(variance == V(0), V(at_ends), V(Limits<T>::quiet_NaN()));
    return select(variance > V(0), value, special);
  }

  V variance;  // p (1 - p), times kScale.
  V whole;
  V fraction;
};

template <typename T>
Lanes<T> quantile(const Lanes<T>& p) {
  using V = Lanes<T>;
  const Position<T> at(p);

  // The centre's factor is large + small, where `large` is exact.
  constexpr auto& kCentre = Fit<T>::kCentre;
  const V large = fmadd(at.whole, V(kCentreSlope), V(kCentreOffset));
  const V small = fmadd(at.fraction, V(-kCentreSlope),
                        polynomial(kCentre.quantile, at.t() - V(kCentre.origin)));
  const V distance = p - V(0.5);
  // Split p - 1/2 so that the main product is not rounded. Unfused, that takes a short first part.
  const V coarse = kFused ? distance : (p + V(16)) - V(16.5);
  const V fine = p - (coarse + V(0.5));
  const V centre = fmadd(coarse, large, fmadd(distance, small, fine * large));
  const V in_centre = at.in_centre();
  if (all_lanes(in_centre)) return centre;

  const V correction = at.from_tails([](const auto& piece, const V& root) {
    return polynomial(piece.quantile, root - V(piece.origin));
  });
  const V square = fmadd(at.whole, V(kTailSlope), fmadd(at.fraction, V(-kTailSlope), correction));
  const V tail = at.with_special_cases(square.sqrt(), Limits<T>::infinity()) | (distance & V(-0.0));
  return select(in_centre, centre, tail);
}

// grad / (p (1 - p) D): unlike exp(y^2 / 2), this does not magnify the rounding of y.
template <typename T>
Lanes<T> gradient(const Lanes<T>& grad, const Lanes<T>& p) {
  using V = Lanes<T>;
  const Position<T> at(p);

  constexpr auto& kCentre = Fit<T>::kCentre;
  const V centre = at.variance * polynomial(kCentre.density, at.t() - V(kCentre.origin));
  const V in_centre = at.in_centre();
  if (all_lanes(in_centre)) return grad / (centre * V(1 / kScale));

  const V tail = at.variance * at.from_tails([](const auto& piece, const V& root) {
    return fmadd(root, V(kDensitySlope), polynomial(piece.density, root - V(piece.origin)));
  });
  const V density = select(in_centre, centre, at.with_special_cases(tail, 0));
  // Take the scale out where that is exact. A tiny density keeps it, and grad is scaled to match,
  // which overflows only if the quotient does.
  const V tiny = density < V(1);
  const V quotient =
      select(tiny, grad * V(kScale), grad) / select(tiny, density, density * V(1 / kScale));
  return select(grad == V(0), grad, quotient);
}

// Exact even while the processor reads subnormals as zero, which must not get into the table.
template <typename Half>
double exact_value(uint16_t bits) {
  constexpr int kFractionBits = Limits<Half>::digits - 1;
  if (bits >> kFractionBits == 0)
    return std::ldexp(bits, Limits<Half>::min_exponent - 1 - kFractionBits);
  const bool negative_subnormal = bits > 0x8000 && (bits & 0x7fff) >> kFractionBits == 0;
  return negative_subnormal ? -1.0 : static_cast<double>(Half(bits, Half::from_bits()));
}

// A 16-bit type has few enough values to look each up, correctly rounded from float64.
template <typename Half>
std::vector<Half> tabulate() {
  std::vector<double> values(1 << 16);
  for (size_t bits = 0; bits < values.size(); ++bits) values[bits] = exact_value<Half>(bits);
  quantiles(c10::kDouble, values.size(), values.data(), values.data());
  std::vector<Half> table(values.size());
  for (size_t bits = 0; bits < values.size(); ++bits) table[bits] = round_once<Half>(values[bits]);
  return table;
}

template <typename Half>
void look_up(int64_t count, Half* out, const Half* input) {
  static const std::vector<Half> table = tabulate<Half>();
  const Half* const entries = table.data();
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) out[i] = entries[input[i].x];
}

}  // namespace

void quantiles(c10::ScalarType dtype, int64_t count, void* out, const void* input) {
  kFloats.dispatch(dtype, [&]<typename T>() {
    if constexpr (c10::is_reduced_floating_point_v<T>) {
      look_up(count, static_cast<T*>(out), static_cast<const T*>(input));
    } else {
      map_lanes(
          count, static_cast<T*>(out), [](const auto& p) { return quantile(p); },
          static_cast<const T*>(input));
    }
  });
}

void gradients(c10::ScalarType dtype, int64_t count, void* out, const void* grad,
               const void* input) {
  kFloats.dispatch(dtype, [&]<typename T>() {
    map_lanes(
        count, static_cast<T*>(out), [](const auto& g, const auto& p) { return gradient(g, p); },
        static_cast<const T*>(grad), static_cast<const T*>(input));
  });
}

}  // namespace torch_ascend_ops::ndtri::CPU_CAPABILITY
