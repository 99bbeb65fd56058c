/* The part of CANN's descriptor interface that the simulator provides. */
#pragma once

#include <stdint.h>

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef int32_t aclnnStatus;

#pragma GCC visibility push(default)

/* `offset` and `strides` count elements. Null `strides` mean a contiguous view. */
aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType dtype,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_shape, uint64_t storage_rank, void* storage);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);

/* The list owns its tensors: destroying it destroys them. */
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t size);
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* size);

/* The caller frees these arrays with delete[]. */
aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** shape, uint64_t* rank);
aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* rank);

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset);
aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dtype);
aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format);

/* The start of the storage, without the view's offset. */
aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** storage);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
