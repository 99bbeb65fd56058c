// A peer for bincount on the simulator, by the method of CANN's own kernel. 1,024 threads read ids
// from GM and make one float32 atomic each in UB, and a copy adds each core's table to the result.
// Bins that outgrow UB are taken a window at a time.
//
// It is flattered in three ways: the result arrives cleared, and the model charges a float atomic
// as an integer one, and an atomic copy as a plain one. Its float sums do not repeat their bits.
#include "acl/acl.h"
#include "ascend/launch.h"
#include "ascend/queues.h"
#include "ascend/registers.h"
#include "simt_api/common_functions.h"
#include "simt_api/device_atomic_functions.h"

using namespace AscendC;
using namespace torch_ascend_ops::ascend;

constexpr uint32_t kAllThreads = 1024, kUbBytes = 216 << 10, kWindow = kUbBytes / sizeof(float);

template <bool Weighted>
__simt_vf__ void add_ids(float* table, uint32_t first_bin, uint32_t bins, uint32_t* ids,
                         float* weights, uint32_t begin, uint32_t end) {
  for (uint32_t i = begin + threadIdx.x; i < end; i += kAllThreads) {
    const uint32_t bin = ids[i] - first_bin;
    if (bin < bins) asc_atomic_add(table + bin, Weighted ? weights[i] : 1.0f);
  }
}

template <bool Weighted>
void count_kernel(GM_ADDR out, uint32_t* ids, float* weights, uint32_t count, uint32_t bins) {
  TPipe pipe;
  TQue<TPosition::VECOUT, 1> tables;
  pipe.InitBuffer(tables, 1, kUbBytes);
  const uint32_t share = round_up(ceil_div(count, GetBlockNum()), 32);
  const uint32_t begin = GetBlockIdx() * share, end = lesser(begin + share, count);
  SetAtomicAdd<float>();
  for (uint32_t first = 0; first < bins; first += kWindow) {
    const uint32_t window = lesser(bins - first, kWindow);
    LocalTensor<uint8_t> table = tables.AllocTensor<uint8_t>();
    fill_words(ub_pointer<uint32_t>(table), window);
    asc_vf_call<add_ids<Weighted>>(dim3(kAllThreads), ub_pointer<float>(table), first, window, ids,
                                   weights, begin, end);
    tables.EnQue(table);
    table = tables.DeQue<uint8_t>();
    DataCopyPad(gm_bytes(out + 4 * first), table, {1, 4 * window, 0, 0, 0});
    tables.FreeTensor(table);
  }
  DisableDmaAtomic();
}

// Takes arrays of 32-bit elements on the host. `weights` may be null. Returns 0 if all went well.
extern "C" int add_counts(void* out, void* ids, void* weights, uint32_t count, uint32_t bins) {
  void* const host[] = {out, ids, weights != nullptr ? weights : ids};
  const size_t bytes[] = {4ul * bins, 4ul * count, 4ul * count};
  void* device[3];
  for (int i = 0; i < 3; ++i) {
    if (aclrtMalloc(&device[i], bytes[i], ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemcpy(device[i], bytes[i], host[i], bytes[i], ACL_MEMCPY_HOST_TO_DEVICE)) {
      return 1;
    }
  }
  int64_t cores;
  if (aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores)) return 1;
  const auto kernel = weights != nullptr ? count_kernel<true> : count_kernel<false>;
  ASCEND_LAUNCH(kernel, cores, kUbBytes, nullptr, (GM_ADDR)device[0], (uint32_t*)device[1],
                (float*)device[2], count, bins);
  return aclrtSynchronizeStream(nullptr) ||
         aclrtMemcpy(out, bytes[0], device[0], bytes[0], ACL_MEMCPY_DEVICE_TO_HOST) ||
         aclrtFree(device[0]) || aclrtFree(device[1]) || aclrtFree(device[2]);
}
