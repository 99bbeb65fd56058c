// What the forward pass saves of each row, so that the backward pass reads the logits only once.
// With z = (logit - largest) / temperature for the allowed logits, these are the largest, the sum
// of exp(z), and the mean of z under the softmax. The last two are NaN if there is no softmax.
//
// Saved programs pass them from one operator to the other, so their meaning cannot change.
#pragma once

namespace torch_ascend_ops::token_logprobs {

constexpr int kLargest = 0, kSum = 1, kMean = 2, kStatistics = 3;

}  // namespace torch_ascend_ops::token_logprobs
