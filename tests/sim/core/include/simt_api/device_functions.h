#pragma once

#include "sim/language.h"

inline unsigned int __umulhi(unsigned int a, unsigned int b) {
  return uint64_t{a} * b >> 32;
}
