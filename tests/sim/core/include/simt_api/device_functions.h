#pragma once

#include "sim/language.h"

// The vendor declares it for these types alone, so a narrower one is ambiguous there too.
inline int __popc(unsigned int word) {
  return sim::count_bits(word);
}
inline int __popc(unsigned long word) {
  return sim::count_bits(word);
}
inline int __popc(unsigned long long word) {
  return sim::count_bits(word);
}
