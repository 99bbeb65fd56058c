#pragma once

#include "sim/language.h"

inline int __popc(unsigned long long word) {
  return __builtin_popcountll(word);
}
inline int __popc(unsigned int word) {
  return __builtin_popcountll(word);
}

inline unsigned int __umulhi(unsigned int a, unsigned int b) {
  return uint64_t{a} * b >> 32;
}
