#pragma once

#include "sim/language.h"

inline unsigned int __umulhi(unsigned int a, unsigned int b) {
  return uint64_t{a} * b >> 32;
}

inline float __uint_as_float(unsigned int bits) {
  return __builtin_bit_cast(float, bits);
}

inline unsigned int __float_as_uint(float x) {
  return __builtin_bit_cast(unsigned int, x);
}
