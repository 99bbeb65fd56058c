#pragma once

#include "../../ascend/aclnn.h" /* Describes the two phases and the status codes. */

#ifdef __cplusplus
extern "C" {
#endif

/* a: [Q, W] and b: [N, W], of one integer type, with fewer than 2^31 bits in a row.
 * out: int32 [Q, N]. */
aclnnStatus aclnnHammingDistanceCustomGetWorkspaceSize(const aclTensor* a, const aclTensor* b,
                                                       aclTensor* out, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor);
aclnnStatus aclnnHammingDistanceCustom(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

/* queries and database: as a and b above. distances: int32 [Q, k] and indices: int64 [Q, k], the k
 * nearest rows of database, nearest first, and the lower index first in a tie.
 *
 * Only rows within maxDistance are found; INT32_MAX means no limit. mask is null, or bool [Q, N]
 * or [1, N], true for the rows that may be found, and may have gaps between its rows. Unfilled
 * result slots get the distance INT32_MAX and the index -1.
 *
 * A database may be searched in pieces. firstIndex is the number of rows that earlier calls have
 * searched; if it is not 0, distances and indices must hold their result, which this call updates.
 * For k of 128 or more, the workspace may be 5 bytes for each pair of query and row, or up to 25
 * for codes of more than 1,024 bits, and a piece must have fewer than 2^31 rows. */
aclnnStatus aclnnHammingTopkCustomGetWorkspaceSize(const aclTensor* queries,
                                                   const aclTensor* database, const aclTensor* mask,
                                                   int32_t maxDistance, int64_t firstIndex,
                                                   aclTensor* distances, aclTensor* indices,
                                                   uint64_t* workspaceSize,
                                                   aclOpExecutor** executor);
aclnnStatus aclnnHammingTopkCustom(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                   aclrtStream stream);

#ifdef __cplusplus
}
#endif
