#pragma once

#include "sim/language.h"

template <typename T>
T asc_atomic_add(T* address, T value) {
  return sim::atomic(sim::Atomic::kAdd, sim::type_of<T>(), address, value);
}

template <typename T>
T asc_atomic_max(T* address, T value) {
  return sim::atomic(sim::Atomic::kMax, sim::type_of<T>(), address, value);
}
