#pragma once

#include "sim/language.h"

inline float __half2float(half x) {
  return sim::widened(sim::Type::kHalf, x.bits);
}
inline half __float2half_rn(float x) {
  return {sim::narrowed(sim::Type::kHalf, x)};
}
