// Makes RealKernels for every float dtype from arithmetic on lanes of float and double. Only a
// cpu_kernel.cpp may include this.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "common/dtypes.h"
#include "cpu/real_kernels.h"
#include "cpu/rounding.h"
#include "cpu/vectors.h"

namespace torch_ascend_ops::CPU_CAPABILITY {

// Exact even while the processor reads subnormals as zero, which must not get into a table.
template <typename Half>
double exact_value(uint16_t bits) {
  using Limits = std::numeric_limits<Half>;
  constexpr int kFractionBits = Limits::digits - 1;
  const int magnitude = bits & 0x7fff;
  if (magnitude >> kFractionBits != 0) return Half(bits, Half::from_bits());
  const double subnormal = std::ldexp(magnitude, Limits::min_exponent - 1 - kFractionBits);
  return bits == magnitude ? subnormal : -subnormal;
}

// Math gives value(x) and gradient(grad, x).
template <typename Math>
class RealLoops {
 public:
  static RealKernels kernels() { return {any_values, any_gradients}; }

 private:
  static void any_values(c10::ScalarType dtype, int64_t count, void* out, const void* input) {
    kFloats.dispatch(dtype, [&]<typename T>() {
      values(count, static_cast<T*>(out), static_cast<const T*>(input));
    });
  }

  static void any_gradients(c10::ScalarType dtype, int64_t count, void* out, const void* grad,
                            const void* input) {
    kFloats.dispatch(dtype, [&]<typename T>() {
      gradients(count, static_cast<T*>(out), static_cast<const T*>(grad),
                static_cast<const T*>(input));
    });
  }

  template <typename T>
  static void values(int64_t count, T* out, const T* input) {
    if constexpr (c10::is_reduced_floating_point_v<T>) {
      static const std::vector<T> table = tabulate<T>();
      const T* const entries = table.data();
#pragma GCC unroll 8
      for (int64_t i = 0; i < count; ++i) out[i] = entries[input[i].x];
    } else {
      map_lanes(count, out, [](const Lanes<T>& x) { return Math::value(x); }, input);
    }
  }

  // A 16-bit type has few enough values to look each up, correctly rounded from float64.
  template <typename Half>
  static std::vector<Half> tabulate() {
    std::vector<double> exact(1 << 16);
    for (size_t bits = 0; bits < exact.size(); ++bits) exact[bits] = exact_value<Half>(bits);
    values(exact.size(), exact.data(), exact.data());
    std::vector<Half> table(exact.size());
    for (size_t bits = 0; bits < exact.size(); ++bits) table[bits] = round_once<Half>(exact[bits]);
    return table;
  }

  template <typename T>
  static void gradients(int64_t count, T* out, const T* grad, const T* input) {
    if constexpr (c10::is_reduced_floating_point_v<T>) {
      // By way of the float loop, which takes long to compile.
      constexpr int64_t kStep = 1024;
      float grads[kStep], inputs[kStep];
      for (int64_t i = 0; i < count; i += kStep) {
        const int64_t size = std::min(kStep, count - i);
        map_lanes(size, grads, std::identity(), grad + i);
        map_lanes(size, inputs, std::identity(), input + i);
        gradients(size, grads, grads, inputs);
        map_lanes(size, out + i, std::identity(), grads);
      }
    } else {
      const auto function = [](const Lanes<T>& g, const Lanes<T>& x) {
        return Math::gradient(g, x);
      };
      map_lanes(count, out, function, grad, input);
    }
  }
};

}  // namespace torch_ascend_ops::CPU_CAPABILITY
