/* Calls the aclnn functions from C, with no torch. Prints "ok", or the line of a failed check. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "ops/add_n/aclnn.h"
#include "ops/apply_bitmask/aclnn.h"
#include "ops/bincount/aclnn.h"
#include "ops/hamming/aclnn.h"
#include "ops/pack_bits/aclnn.h"
#include "ops/population_count/aclnn.h"
#include "ops/token_logprobs/aclnn.h"
#include "special/aclnn.h"

/* CANN declares these in a header that only C++ can include. */
aclTensor* aclCreateTensor(const int64_t*, uint64_t, aclDataType, const int64_t*, int64_t,
                           aclFormat, const int64_t*, uint64_t, void*);
aclnnStatus aclDestroyTensor(const aclTensor*);

#define CHECK(condition) \
  ((condition) ? (void)0 : (printf("failed at line %d\n", __LINE__), exit(1)))
#define PREPARE(name, ...) aclnn##name##CustomGetWorkspaceSize(__VA_ARGS__, &bytes, &executor)
#define RUN(name, ...)                                                 \
  CHECK(PREPARE(name, __VA_ARGS__) == 0);                              \
  CHECK(bytes <= kRoom);                                               \
  CHECK(aclnn##name##Custom(workspace, bytes, executor, stream) == 0); \
  CHECK(aclrtSynchronizeStream(stream) == 0);                          \
  CHECK(aclrtMemcpy(&result, sizeof(result), out, sizeof(result), ACL_MEMCPY_DEVICE_TO_HOST) == 0)

enum { kNullPointer = 161001, kInvalid = 161002, kRoom = 1024 };

static aclTensor* descriptors[160];
static int described;

static aclTensor* view(void* data, aclDataType dtype, int64_t size, int64_t stride, int64_t offset,
                       aclFormat format) {
  const int64_t storage = offset + size * stride;
  return descriptors[described++] =
             aclCreateTensor(&size, 1, dtype, &stride, offset, format, &storage, 1, data);
}

static aclTensor* vector(void* data, aclDataType dtype, int64_t size) {
  return view(data, dtype, size, 1, 0, ACL_FORMAT_ND);
}

static aclTensor* matrix(void* data, aclDataType dtype, int64_t rows, int64_t columns) {
  const int64_t sizes[] = {rows, columns}, strides[] = {columns, 1}, storage = rows * columns;
  return descriptors[described++] =
             aclCreateTensor(sizes, 2, dtype, strides, 0, ACL_FORMAT_ND, &storage, 1, data);
}

static aclTensor* two_rows_apart(void* data, aclDataType dtype, int64_t columns, int64_t apart) {
  const int64_t sizes[] = {2, 1, columns}, strides[] = {apart, columns, 1};
  const int64_t storage = apart + columns;
  return descriptors[described++] =
             aclCreateTensor(sizes, 3, dtype, strides, 0, ACL_FORMAT_ND, &storage, 1, data);
}

static void* on_device(const void* values, size_t size) {
  void* data;
  CHECK(aclrtMalloc(&data, kRoom, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
  CHECK(!values || aclrtMemcpy(data, kRoom, values, size, ACL_MEMCPY_HOST_TO_DEVICE) == 0);
  return data;
}

int main(void) {
  aclrtStream stream;
  CHECK(aclInit(NULL) == 0 && aclrtSetDevice(0) == 0 && aclrtCreateStream(&stream) == 0);
  void* const id_data = on_device((int32_t[]){2, -1, 2, 0}, 16);
  void* const p_data = on_device((float[]){0.5f, 0.975f, 0.25f}, 12);
  void* const out = on_device(NULL, 0);
  void* const workspace = on_device(NULL, 0);
  const aclTensor* const ids = vector(id_data, ACL_INT32, 3);
  const aclTensor* const p = vector(p_data, ACL_FLOAT, 3);
  aclTensor* const floats = vector(out, ACL_FLOAT, 3);
  aclTensor* const longs = vector(out, ACL_INT64, 3);
  uint64_t bytes;
  aclOpExecutor* executor;
  union {
    uint8_t bytes[3];
    int32_t ints[3];
    float floats[3];
    int64_t longs[3];
  } result;

  if (PREPARE(Ndtri, p, floats) == kInvalid) return puts("wrong chip") < 0;
  CHECK(aclnnDestroyCustomExecutor(executor) == 0);

  RUN(PopulationCount, view(id_data, ACL_INT32, 3, 1, 1, ACL_FORMAT_ND), vector(out, ACL_UINT8, 3));
  CHECK(result.bytes[0] == 32 && result.bytes[1] == 1 && result.bytes[2] == 0);
  RUN(Ndtri, p, floats);
  CHECK(result.floats[0] == 0 && fabs(result.floats[1] - 1.959964) < 1e-5);
  RUN(NdtriBackward, p, p, floats);
  CHECK(fabs(result.floats[0] - 1.253314) < 1e-5);
  RUN(NdtriExp, vector(on_device((float[]){-800, -1, 0}, 12), ACL_FLOAT, 3), floats);
  CHECK(fabs(result.floats[0] + 39.8847) < 1e-4 && isinf(result.floats[2]));
  RUN(NdtriExpBackward, p, p, floats);
  CHECK(isnan(result.floats[0]));
  RUN(Erfcx, p, floats);
  CHECK(fabs(result.floats[0] - 0.6156903) < 1e-6);
  RUN(PackBitsV2, vector(id_data, ACL_BOOL, 9), 0, ACLNN_BIT_ORDER_BIG, vector(out, ACL_UINT8, 2));
  CHECK(result.bytes[0] == 0x8f && result.bytes[1] == 0x80);
  RUN(PackBitsV2, p, 0.3f, ACLNN_BIT_ORDER_LITTLE, vector(out, ACL_INT32, 1));
  CHECK(result.ints[0] == 3);
  const aclTensor* const logits = matrix(p_data, ACL_FLOAT, 1, 3);
  aclTensor* const masked = matrix(out, ACL_FLOAT, 1, 3);
  const float seven = 7;
  const aclTensor* const query = matrix(id_data, ACL_INT32, 1, 1);
  RUN(UnpackBits, query, ACLNN_BIT_ORDER_LITTLE, matrix(out, ACL_BOOL, 1, 3));
  CHECK(result.bytes[0] == 0 && result.bytes[1] == 1 && result.bytes[2] == 0);
  RUN(ApplyBitmask, logits, query, &seven, NULL, masked);
  CHECK(result.floats[0] == 7 && result.floats[1] == 0.975f && result.floats[2] == 7);
  RUN(ApplyBitmask, logits, query, &seven, ids, masked);
  CHECK(result.floats[0] == 0.5f && result.floats[2] == 0.25f);
  RUN(ApplyCompactBitmask, logits, query, &seven, vector(on_device(&(int32_t){0}, 4), ACL_INT32, 1),
      masked);
  CHECK(result.floats[0] == 7 && result.floats[1] == 0.975f && result.floats[2] == 7);
  aclTensor* const distances = matrix(out, ACL_INT32, 1, 3);
  RUN(HammingDistance, query, matrix(id_data, ACL_INT32, 3, 1), distances);
  CHECK(result.ints[0] == 0 && result.ints[1] == 31 && result.ints[2] == 0);
  const aclTensor* const first_piece = matrix(id_data, ACL_INT32, 2, 1);
  aclTensor* const two_distances = matrix(on_device(NULL, 0), ACL_INT32, 1, 2);
  aclTensor* const two_rows = matrix(out, ACL_INT64, 1, 2);
  RUN(HammingTopk, query, first_piece, NULL, INT32_MAX, 0, two_distances, two_rows);
  CHECK(result.longs[0] == 0 && result.longs[1] == 1);
  RUN(HammingTopk, query, matrix((int32_t*)id_data + 2, ACL_INT32, 2, 1), NULL, INT32_MAX, 2,
      two_distances, two_rows);
  CHECK(result.longs[0] == 0 && result.longs[1] == 2);
  const aclTensor* const flags = matrix((char*)id_data + 3, ACL_BOOL, 1, 2);
  RUN(HammingTopk, query, first_piece, flags, 31, 0, two_distances, two_rows);
  CHECK(result.longs[0] == 1 && result.longs[1] == -1);
  const aclTensor* const addends[] = {p, p, p, ids};
  RUN(AddN, addends, 3, floats);
  CHECK(result.floats[0] == 1.5f && result.floats[2] == 0.75f);
  RUN(Bincount, ids, NULL, 0, longs);
  CHECK(result.longs[0] == 0 && result.longs[1] == 0 && result.longs[2] == 2);
  RUN(Bincount, ids, p, 0, floats);
  CHECK(result.floats[0] == 0 && result.floats[2] == 0.75f);
  RUN(BincountBins, vector(id_data, ACL_INT32, 1), 0, vector(out, ACL_INT64, 1));
  CHECK(result.longs[0] == 3);
  const aclTensor* const scores =
      two_rows_apart(on_device((float[]){1, 2, 3, 9, 0, 0, 0}, 28), ACL_FLOAT, 3, 4);
  const aclTensor* const allowed = two_rows_apart(on_device(&(int8_t){5}, 1), ACL_INT8, 1, 0);
  const aclTensor* const tokens = vector(id_data, ACL_INT32, 2);
  aclTensor* const logprobs = vector(out, ACL_FLOAT, 2);
  aclTensor* const entropy = vector(on_device(NULL, 0), ACL_FLOAT, 2);
  aclTensor* const statistics = vector(on_device(NULL, 0), ACL_FLOAT, 6);
  aclTensor* const slopes = two_rows_apart(out, ACL_FLOAT, 3, 3);
  const aclTensor* const upstream = vector(p_data, ACL_FLOAT, 2);
  RUN(TokenLogprobs, scores, tokens, 2.0, allowed, logprobs, entropy, statistics);
  CHECK(fabs(result.floats[0] + 0.313262) < 1e-6 && result.floats[1] == 0);
  RUN(TokenLogprobsBackward, upstream, upstream, statistics, scores, tokens, 2.0, allowed, slopes);
  CHECK(fabs(result.floats[2] - 0.0180824) < 1e-6 && result.floats[1] == 0);

  CHECK(PREPARE(Ndtri, NULL, floats) == kNullPointer);
  CHECK(PREPARE(Ndtri, vector(NULL, ACL_FLOAT, 3), floats) == kNullPointer);
  CHECK(aclnnNdtriCustomGetWorkspaceSize(p, floats, NULL, &executor) == kNullPointer);
  CHECK(aclnnNdtriCustom(NULL, 0, NULL, stream) == kNullPointer);
  CHECK(PREPARE(AddN, NULL, 1, floats) == kNullPointer);
  CHECK(PREPARE(Ndtri, ids, floats) == kInvalid);
  CHECK(PREPARE(Ndtri, vector(p_data, ACL_FLOAT, 2), floats) == kInvalid);
  CHECK(PREPARE(Ndtri, view(p_data, ACL_FLOAT, 3, 2, 0, ACL_FORMAT_ND), floats) == kInvalid);
  CHECK(PREPARE(Ndtri, view(p_data, ACL_FLOAT, 3, 1, 0, ACL_FORMAT_FRACTAL_NZ), floats) ==
        kInvalid);
  CHECK(PREPARE(Ndtri, view(out, ACL_FLOAT, 3, 1, 1, ACL_FORMAT_ND), floats) == kInvalid);
  CHECK(PREPARE(PopulationCount, p, vector(out, ACL_UINT8, 3)) == kInvalid);
  CHECK(PREPARE(PackBitsV2, vector(id_data, ACL_BOOL, 9), 0, ACLNN_BIT_ORDER_BIG,
                vector(out, ACL_UINT8, 1)) == kInvalid);
  CHECK(PREPARE(PackBitsV2, vector(out, ACL_BOOL, 8), 0, ACLNN_BIT_ORDER_BIG,
                vector(out, ACL_UINT8, 1)) == kInvalid);
  CHECK(PREPARE(PackBitsV2, p, 0, 2, vector(out, ACL_UINT8, 1)) == kInvalid);
  CHECK(PREPARE(UnpackBits, query, ACLNN_BIT_ORDER_BIG, matrix(out, ACL_BOOL, 1, 33)) == kInvalid);
  CHECK(PREPARE(ApplyBitmask, logits, query, NULL, NULL, masked) == kNullPointer);
  CHECK(PREPARE(ApplyCompactBitmask, logits, query, &seven, NULL, masked) == kNullPointer);
  CHECK(PREPARE(ApplyCompactBitmask, logits, query, &seven, ids, masked) == kInvalid);
  CHECK(PREPARE(ApplyBitmask, logits, first_piece, &seven, NULL, masked) == kInvalid);
  CHECK(PREPARE(ApplyBitmask, logits, matrix(out, ACL_INT32, 1, 1), &seven, NULL, masked) ==
        kInvalid);
  CHECK(PREPARE(ApplyBitmask, matrix((float*)out + 1, ACL_FLOAT, 1, 3), query, &seven, NULL,
                masked) == kInvalid);
  CHECK(PREPARE(HammingDistance, query, ids, distances) == kInvalid);
  CHECK(PREPARE(HammingDistance, query, query, distances) == kInvalid);
  CHECK(PREPARE(HammingDistance, query, matrix(p_data, ACL_INT32, 3, 2), distances) == kInvalid);
  CHECK(PREPARE(TokenLogprobs, scores, tokens, 1, NULL, logprobs, entropy, NULL) == kNullPointer);
  CHECK(PREPARE(TokenLogprobs, scores, tokens, 0, NULL, logprobs, entropy, statistics) == kInvalid);
  CHECK(PREPARE(TokenLogprobs, scores, ids, 1, NULL, logprobs, entropy, statistics) == kInvalid);
  CHECK(PREPARE(TokenLogprobs, scores, tokens, 1, query, logprobs, entropy, statistics) ==
        kInvalid);
  CHECK(PREPARE(TokenLogprobs, scores, tokens, 1, NULL, entropy, entropy, statistics) == kInvalid);
  CHECK(PREPARE(TokenLogprobsBackward, upstream, upstream, statistics, slopes, tokens, 1, NULL,
                slopes) == kInvalid);
  CHECK(PREPARE(AddN, addends, 0, floats) == kInvalid);
  CHECK(PREPARE(AddN, addends, 4, floats) == kInvalid);
  CHECK(PREPARE(Bincount, ids, NULL, 0, floats) == kInvalid);
  CHECK(PREPARE(Bincount, ids, NULL, -1, longs) == kInvalid);
  CHECK(PREPARE(HammingTopk, query, query, flags, 9, 0, two_distances, two_rows) == kInvalid);
  CHECK(PREPARE(HammingTopk, query, first_piece, NULL, -1, 0, two_distances, two_rows) == kInvalid);
  CHECK(PREPARE(HammingTopk, query, first_piece, NULL, INT32_MAX, -1, two_distances, two_rows) ==
        kInvalid);
  CHECK(PREPARE(HammingTopk, query, first_piece, NULL, INT32_MAX, 0, distances, two_rows) ==
        kInvalid);
  CHECK(PREPARE(HammingTopk, query, first_piece, NULL, INT32_MAX, 0, matrix(out, ACL_INT32, 1, 2),
                two_rows) == kInvalid);
  CHECK(PREPARE(HammingTopk, query, first_piece, NULL, INT32_MAX, 0, two_distances, NULL) ==
        kNullPointer);
  CHECK(PREPARE(HammingTopk, query, query, NULL, INT32_MAX, 2, two_distances, two_rows) == 0 &&
        bytes > 0);
  CHECK(aclnnHammingTopkCustom(workspace, bytes - 1, executor, stream) == kInvalid);
  CHECK(PREPARE(HammingTopk, query, query, NULL, INT32_MAX, 2, two_distances, two_rows) == 0);
  CHECK(aclnnHammingTopkCustom(NULL, bytes, executor, stream) == kNullPointer);

  while (described > 0) CHECK(aclDestroyTensor(descriptors[--described]) == 0);
  CHECK(aclrtDestroyStream(stream) == 0);
  return puts("ok") < 0;
}
