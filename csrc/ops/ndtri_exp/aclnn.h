#pragma once

#include "../../ascend/aclnn.h" /* Describes the two phases and the status codes. */

#ifdef __cplusplus
extern "C" {
#endif

/* All tensors have one shape and one type: float16, bfloat16 or float32. out may be an input. */
aclnnStatus aclnnNdtriExpCustomGetWorkspaceSize(const aclTensor* input, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnNdtriExpCustom(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                aclrtStream stream);

/* out = grad times the derivative of ndtri_exp at input, and 0 where grad is 0. */
aclnnStatus aclnnNdtriExpBackwardCustomGetWorkspaceSize(const aclTensor* grad,
                                                        const aclTensor* input, aclTensor* out,
                                                        uint64_t* workspaceSize,
                                                        aclOpExecutor** executor);
aclnnStatus aclnnNdtriExpBackwardCustom(void* workspace, uint64_t workspaceSize,
                                        aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
