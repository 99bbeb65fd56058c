// The random stream of one element. It depends only on the generator's seed and offset and on the
// element's index, not on how the work is partitioned.
#pragma once

#include "lanes/thread.h"
// After the lane type.
#include "special/math/reflection.h"

namespace torch_ascend_ops::samplers {

using special::device::Lane;

struct Block {
  uint32_t a, b, c, d;
};

// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
LANES Block philox(Block counter, uint64_t key) {
  constexpr uint32_t kFirstFactor = 0xD2511F53, kSecondFactor = 0xCD9E8D57;
  uint32_t low_key = key, high_key = key >> 32;
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    counter = {__umulhi(kSecondFactor, counter.c) ^ counter.b ^ low_key, kSecondFactor * counter.c,
               __umulhi(kFirstFactor, counter.a) ^ counter.d ^ high_key, kFirstFactor * counter.a};
    low_key += 0x9E3779B9, high_key += 0xBB67AE85;
  }
  return counter;
}

class Random {
 public:
  // The key differs from the seed, so that CANN's samplers, whose counter layout is different,
  // never generate the same block.
  LANES Random(uint64_t seed, uint64_t offset, uint64_t index)
      : key_(seed ^ 0x243F6A8885A308D3),
        counter_{static_cast<uint32_t>(index), static_cast<uint32_t>(index >> 32),
                 static_cast<uint32_t>(offset), static_cast<uint32_t>(offset >> 32)} {}

  // In (0, 1].
  LANES Lane uniform() { return fraction(word()); }

  // From -1/2 to 1/2.
  LANES Lane centred() { return fma(Lane(static_cast<int32_t>(word())), 0x1p-32f, 0x1p-33f); }

  // Uses all 32 bits near 0 too, where the log of a rounded uniform number would keep few.
  LANES Lane exponential() {
    const uint32_t bits = word();
    const Lane u = fraction(bits);
    if (u < 0x1p-6f) return u * fma(u, fma(u, fma(u, 0.25f, 1.0f / 3), 0.5f), 1);
    return -log(fraction(~bits));
  }

  // By the method of Box and Muller.
  LANES Lane normal() {
    constexpr float kTwoPiSquared = 19.7392088f;
    const Lane radius = sqrt(kTwoPiSquared * exponential());
    return radius * special::sine_over_pi(centred());
  }

 private:
  static LANES Lane fraction(uint32_t bits) { return fma(Lane(bits), 0x1p-32f, 0x1p-33f); }

  LANES uint32_t word() {
    if (used_++ % 4 == 0) {
      block_ = philox(counter_, key_);
      counter_.b += 1 << 16;  // An index has at most 48 bits.
    } else {
      block_ = {block_.b, block_.c, block_.d, 0};
    }
    return block_.a;
  }

  uint64_t key_;
  Block counter_, block_ = {};
  uint32_t used_ = 0;
};

// The iteration limit of every sampling loop. The chance of needing more is below 1e-28.
constexpr int kMaxAttempts = 64;

}  // namespace torch_ascend_ops::samplers
