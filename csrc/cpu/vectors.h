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
Lanes<T> select(const Lanes<T>& mask, const Lanes<T>& if_set, const Lanes<T>& if_clear) {
  return Lanes<T>::blendv(if_clear, if_set, mask);
}

// `coefficients` start from the lowest order.
template <typename T, int Terms>
Lanes<T> polynomial(const T (&coefficients)[Terms], const Lanes<T>& x) {
  Lanes<T> sum(coefficients[Terms - 1]);
#pragma GCC unroll 32
  for (int i = Terms - 2; i >= 0; --i) {
    sum = fmadd(sum, x, Lanes<T>(coefficients[i]));
  }
  return sum;
}

// Copies fewer than Size elements, and repeats the first to fill up: zeros could take a slow path.
template <int Size, typename T>
std::array<T, Size> padded(const T* data, int64_t count) {
  std::array<T, Size> copy;
  copy.fill(data[0]);
  std::copy_n(data, count, copy.data());
  return copy;
}

// out[i] = function(inputs[i]...). The last elements go through the same arithmetic as the rest, so
// a result does not depend on its position.
template <typename T, typename Function, typename... Inputs>
void map_lanes(int64_t count, T* out, Function function, const Inputs*... inputs) {
  constexpr int kStep = MathLanes<T>::size();
  const auto whole_steps = [&](int64_t end, T* to, const Inputs*... from)
                               __attribute__((flatten, noinline)) {
                                 for (int64_t i = 0; i < end; i += kStep) {
                                   store_lanes(to + i, function(load_lanes(from + i)...));
                                 }
                               };
  const int64_t rest = count % kStep;
  const int64_t whole = count - rest;
  whole_steps(whole, out, inputs...);
  if (rest > 0) {
    T last[kStep];
    whole_steps(kStep, last, padded<kStep>(inputs + whole, rest).data()...);
    std::copy_n(last, rest, out + whole);
  }
}

}  // namespace torch_ascend_ops::CPU_CAPABILITY
