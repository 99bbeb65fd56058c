#pragma once

#include "../../ascend/aclnn.h" /* Describes the two phases and the status codes. */

#ifdef __cplusplus
extern "C" {
#endif

/* For each row of softmax(logits / temperature), the logarithm of its entry ids[row], and its
 * entropy. A negative id gives a log-probability of 0, and one of V or more gives NaN.
 *
 * logits: [B, R, V] of float16, bfloat16 or float32. bitmask: null, or [B, R, W] of any integer
 * type, low bit first. A token whose bit is clear or missing counts as -inf. The rows and the
 * matrices of these two may have gaps between them, or a stride of 0.
 *
 * ids: B * R elements of int32 or int64. temperature: from 2^-60 to 2^60. logprobs and entropy:
 * B * R of float32. statistics: 3 * B * R of float32, for the backward pass. */
aclnnStatus aclnnTokenLogprobsCustomGetWorkspaceSize(const aclTensor* logits, const aclTensor* ids,
                                                     double temperature, const aclTensor* bitmask,
                                                     aclTensor* logprobs, aclTensor* entropy,
                                                     aclTensor* statistics, uint64_t* workspaceSize,
                                                     aclOpExecutor** executor);
aclnnStatus aclnnTokenLogprobsCustom(void* workspace, uint64_t workspaceSize,
                                     aclOpExecutor* executor, aclrtStream stream);

/* The gradient by the logits, with their shape and type. gradLogprobs and gradEntropy are like the
 * results. The other inputs are those of the forward call, and the statistics that it wrote. */
aclnnStatus aclnnTokenLogprobsBackwardCustomGetWorkspaceSize(
    const aclTensor* gradLogprobs, const aclTensor* gradEntropy, const aclTensor* statistics,
    const aclTensor* logits, const aclTensor* ids, double temperature, const aclTensor* bitmask,
    aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnTokenLogprobsBackwardCustom(void* workspace, uint64_t workspaceSize,
                                             aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
