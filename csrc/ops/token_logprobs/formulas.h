// The formulas of both passes, on a lane type V, which must be included first. The device's
// register code follows them. S is one number: a float or double on the CPU, or the lane of a SIMT
// thread.
#pragma once

#include <cstdint>

#include "ops/token_logprobs/scale.h"
#include "ops/token_logprobs/statistics.h"
#include "special/math/elementary.h"

namespace torch_ascend_ops::token_logprobs {

constexpr float kMinusInfinity = -__builtin_inff();
constexpr float kNotANumber = __builtin_nanf("");

// A double divides, because the reciprocal of a subnormal temperature overflows.
template <typename V, typename T>
LANES V divided(const V& x, const Scale<T>& scale) {
  if constexpr (sizeof(T) == 8) {
    return x / scale.divisor;
  } else {
    return x * scale.reciprocal;
  }
}

// (x - largest) / temperature.
template <typename V, typename T>
LANES V shifted(const V& x, const V& largest, const Scale<T>& scale) {
  return divided(x * scale.shrink - largest * scale.shrink, scale);
}

// Below this, exp is subnormal. It counts as 0.
template <typename V>
constexpr float kCutoff = special::kIsDouble<V> ? -708 : -87;

// A shifted logit and its exponential. `z` is finite for a logit of -inf, so their product is 0.
template <typename V>
struct Term {
  V z, weight;
};

template <typename V, typename T>
LANES Term<V> term_of(const V& x, const V& largest, const Scale<T>& scale) {
  const V z = max(shifted(x, largest, scale), kCutoff<V>);
  const special::Exponential<V> e = special::exponential(z);
  return {z, select(z == kCutoff<V>, 0, e.mantissa()) * power_of_two(e.k)};
}

// A row's largest logit, its sums of `weight` and of `weight` times z, and the logit of its id.
template <typename S>
struct Summary {
  S largest, sum, weighted, chosen;
};

template <typename S>
struct Outcome {
  S logprob, entropy, sum, mean;
};

template <typename S, typename T>
LANES Outcome<S> outcome_of(const Summary<S>& row, int64_t id, int64_t length,
                            const Scale<T>& scale) {
  const S sum = row.sum == 0 ? S(kNotANumber) : row.sum;
  const S log_sum = log(sum), mean = row.weighted / sum;
  const S logprob = shifted(row.chosen, row.largest, scale) - log_sum;
  return {id < 0 ? S(0) : id < length ? logprob : S(kNotANumber), log_sum - mean, sum, mean};
}

// The gradient times the temperature is weight (constant + linear z), plus `chosen` at the id.
template <typename S>
struct Slopes {
  S constant, linear, chosen;
  bool is_zero;  // Then the gradient is 0, whatever the logits.
};

template <typename S>
LANES Slopes<S> slopes_of(const S& grad_logprob, const S& grad_entropy, int64_t id, int64_t length,
                          const S& sum, const S& mean) {
  const bool is_unused = id < 0 || grad_logprob == 0;
  const S chosen = is_unused ? S(0) : id < length ? grad_logprob : S(kNotANumber);
  return {(grad_entropy * mean - chosen) / sum, -grad_entropy / sum, chosen,
          is_unused && grad_entropy == 0};
}

// `chosen` is that of the Slopes at the id, and 0 elsewhere.
template <typename V, typename T>
LANES V gradient_at(const V& x, const V& largest, const V& constant, const V& linear,
                    const V& chosen, const Scale<T>& scale) {
  const Term<V> term = term_of(x, largest, scale);
  const V slope = fma(term.weight, fma(term.z, linear, constant), chosen);
  return select(x == kMinusInfinity, 0, divided(slope * scale.shrink, scale));
}

}  // namespace torch_ascend_ops::token_logprobs
