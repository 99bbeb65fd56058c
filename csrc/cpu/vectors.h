// What the kernels need beyond at::vec. Only a cpu_kernel.cpp may include this.
#pragma once

#include <ATen/OpMathType.h>
#include <ATen/cpu/vec/functional.h>
#include <ATen/cpu/vec/vec.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace torch_ascend_ops::CPU_CAPABILITY {

// Four registers side by side: enough independent work to hide the latency of a long chain.
constexpr int kRegisters = 4;
template <typename T>
using Lanes = at::vec::VectorizedN<T, kRegisters>;

// Whether fmadd rounds once.
#if defined(__FMA__) || defined(__aarch64__)
constexpr bool kFused = true;
#else
constexpr bool kFused = false;
#endif

// The lanes in which elements stored as T are worked on: half types widen to float.
template <typename T>
using MathLanes = Lanes<at::opmath_type<T>>;

template <typename T>
MathLanes<T> load_lanes(const T* data) {
  if constexpr (c10::is_reduced_floating_point_v<T>) {
    Lanes<float> lanes;
    for (int i = 0; i < kRegisters; ++i) {
      at::vec::load_to_float(data + i * at::vec::Vectorized<float>::size(), lanes[i]);
    }
    return lanes;
  } else {
    return Lanes<T>::loadu(data);
  }
}

template <typename T>
void store_lanes(T* data, const MathLanes<T>& lanes) {
  if constexpr (c10::is_reduced_floating_point_v<T>) {
    for (int i = 0; i < kRegisters; i += 2) {
      at::vec::convert_from_float<T>(lanes[i], lanes[i + 1])
          .store(data + i * at::vec::Vectorized<float>::size());
    }
  } else {
    lanes.store(data);
  }
}

// Writes past the caches, which saves reading the old contents. `data` is aligned to a register.
// Call finish_streaming before another thread may read it.
template <typename T, size_t Count>
void stream(T* data, const std::array<T, Count>& elements) {
#ifdef __AVX2__
  const auto* const words = reinterpret_cast<const __m256i*>(elements.data());
  for (size_t i = 0; i < sizeof(elements) / sizeof(__m256i); ++i) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(data) + i, _mm256_loadu_si256(words + i));
  }
#else
  std::ranges::copy(elements, data);
#endif
}

inline void finish_streaming() {
#ifdef __AVX2__
  _mm_sfence();
#endif
}

// Lets the last `count` elements go through the same arithmetic as the rest, so that a result does
// not depend on its position. Spare lanes repeat the first: zeros may take a slow path.
template <typename T>
auto padded(const T* data, int64_t count) {
  std::array<T, MathLanes<T>::size()> elements;
  elements.fill(data[0]);
  std::copy_n(data, count, elements.data());
  return elements;
}

// Whether a comparison held in every lane.
template <typename T>
bool all_lanes(const Lanes<T>& mask) {
  auto combined = mask[0];
  for (int i = 1; i < kRegisters; ++i) {
    combined = combined & mask[i];
  }
  return combined.zero_mask() == 0;
}

template <typename T>
bool no_lane(const Lanes<T>& mask) {
  auto combined = mask[0];
  for (int i = 1; i < kRegisters; ++i) {
    combined = combined | mask[i];
  }
  return combined.zero_mask() == (1 << combined.size()) - 1;
}

template <typename T>
Lanes<T> select(const Lanes<T>& mask, const Lanes<T>& if_set, const Lanes<T>& if_clear) {
  return Lanes<T>::blendv(if_clear, if_set, mask);
}

// The first Terms of `coefficients`, which start from the lowest order.
template <int Terms, typename T, typename Coefficient>
Lanes<T> series(const Coefficient* coefficients, const Lanes<T>& x) {
  Lanes<T> sum(static_cast<T>(coefficients[Terms - 1]));
#pragma GCC unroll 32
  for (int i = Terms - 2; i >= 0; --i) {
    sum = fmadd(sum, x, Lanes<T>(static_cast<T>(coefficients[i])));
  }
  return sum;
}

template <typename T, int Terms>
Lanes<T> polynomial(const T (&coefficients)[Terms], const Lanes<T>& x) {
  return series<Terms>(coefficients, x);
}

template <typename T, typename Function, typename... Inputs>
[[gnu::flatten, gnu::noinline, gnu::noclone]] void map_whole_lanes(int64_t count, T* out,
                                                                   Function function,
                                                                   const Inputs*... inputs) {
  for (int64_t i = 0; i < count; i += MathLanes<T>::size()) {
    store_lanes(out + i, function(load_lanes(inputs + i)...));
  }
}

// out[i] = function(inputs[i]...).
template <typename T, typename Function, typename... Inputs>
void map_lanes(int64_t count, T* out, Function function, const Inputs*... inputs) {
  std::array<T, MathLanes<T>::size()> last;
  const int64_t rest = count % last.size(), whole = count - rest;
  map_whole_lanes(whole, out, function, inputs...);
  if (rest == 0) return;
  map_whole_lanes(last.size(), last.data(), function, padded(inputs + whole, rest).data()...);
  std::copy_n(last.data(), rest, out + whole);
}

}  // namespace torch_ascend_ops::CPU_CAPABILITY
