#pragma once

#include "../../ascend/aclnn.h" /* Describes the two phases and the status codes. */

#ifdef __cplusplus
extern "C" {
#endif

/* a: [Q, W] and b: [N, W], of one integer type, with fewer than 2^31 bits in a row. out: int32 [Q,
 * N]. */
aclnnStatus aclnnHammingDistanceCustomGetWorkspaceSize(const aclTensor* a, const aclTensor* b,
                                                       aclTensor* out, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor);
aclnnStatus aclnnHammingDistanceCustom(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
