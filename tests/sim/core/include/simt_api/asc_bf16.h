#pragma once

#include "sim/language.h"

inline float __bfloat162float(bfloat16_t x) {
  return sim::widened(sim::Type::kBFloat, x.bits);
}
inline bfloat16_t __float2bfloat16_rn(float x) {
  return {sim::narrowed(sim::Type::kBFloat, x)};
}
