#pragma once

#include "../../ascend/aclnn.h" /* Describes the two phases and the status codes. */

#ifdef __cplusplus
extern "C" {
#endif

/* input: bool, of rank 1 or more. out: uint8, of the same shape but for the last dimension, which
 * is divided by 8 and rounded up. */
aclnnStatus aclnnPackBitsCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnPackBitsCustom(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                aclrtStream stream);

#ifdef __cplusplus
}
#endif
