#pragma once

#include "sim/language.h"

namespace sim {

// The old value that an atomic returns. Reading it is recorded, since that makes the atomic slower.
template <typename T>
struct Before {
  [[gnu::always_inline]] operator T() const {
    use_atomic_result();
    return value;
  }

  T value;
};

}  // namespace sim

template <typename T>
[[gnu::always_inline]] inline sim::Before<T> asc_atomic_add(T* address, T value) {
  return {T(sim::atomic(sim::Atomic::kAdd, sim::type_of<T>(), address, value))};
}

// The model charges it as an integer add, though the chip needs several instructions.
[[gnu::always_inline]] inline void asc_atomic_add(float* address, float value) {
  sim::atomic(sim::Atomic::kAdd, sim::Type::kFloat, address, __builtin_bit_cast(uint32_t, value));
}

template <typename T>
[[gnu::always_inline]] inline sim::Before<T> asc_atomic_max(T* address, T value) {
  return {T(sim::atomic(sim::Atomic::kMax, sim::type_of<T>(), address, value))};
}

template <typename T>
[[gnu::always_inline]] inline sim::Before<T> asc_atomic_exch(T* address, T value) {
  return {T(sim::atomic(sim::Atomic::kExchange, sim::type_of<T>(), address, value))};
}
