// How every device divides by the temperature.
#pragma once

namespace torch_ascend_ops::token_logprobs {

// Outside this range the reciprocal could overflow, or subnormal differences could matter.
inline bool suits_float32(double temperature) {
  return temperature >= 0x1p-60 && temperature <= 0x1p60;
}

// (x - largest) / temperature is computed as (x shrink - largest shrink) / divisor. Above a
// temperature of 1 the logits are halved, since their difference may overflow where the quotient
// does not.
template <typename T>
struct Scale {
  T shrink, divisor, reciprocal;
};

template <typename T>
Scale<T> scale_for(T temperature) {
  const T shrink = temperature > 1 ? 0.5 : 1;
  return {shrink, temperature * shrink, 1 / (temperature * shrink)};
}

}  // namespace torch_ascend_ops::token_logprobs
