/* What the aclnn*Custom functions have in common. They need architecture 3510 (Ascend950).
 *
 * Call aclnnXCustomGetWorkspaceSize, allocate that many bytes on the device, then call aclnnXCustom
 * once with the executor. That queues the work on the stream and frees the executor, whether or not
 * it succeeds. Tensors must be in a base format such as ND, and contiguous unless a function allows
 * gaps between rows; there, an input of bits or bools may also have a row stride of 0. Any storage
 * offset is allowed.
 *
 * The first phase plans for the current device, and for the vector cores that the calling thread
 * may use. To apply the limit of a stream, call aclrtUseStreamResInCurrentThread before it.
 *
 * Status codes: 0 success, 161001 null pointer, 161002 wrong chip, dtype, shape, layout or
 * workspace or a limit of no cores, 361001 runtime failure, 561003 this kernel failed to compile
 * and was left out of the library, 561101 no memory for the executor. After 361001,
 * aclGetRecentErrMsg has the runtime's text. An error that an earlier call left for
 * aclrtGetLastError stays there, unless a new one replaces it. */
#pragma once

#include "acl/acl_base.h"

/* As in CANN's aclnn/acl_meta.h, which C cannot include. */
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef int32_t aclnnStatus;

#ifdef __cplusplus
extern "C" {
#endif

/* Frees an executor that will not be run. These executors are not CANN's, so do not pass them to
 * aclDestroyAclOpExecutor or aclSetAclOpExecutorRepeatable. */
aclnnStatus aclnnDestroyCustomExecutor(aclOpExecutor* executor);

#ifdef __cplusplus
}
#endif
