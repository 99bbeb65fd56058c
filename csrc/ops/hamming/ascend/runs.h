// Merges sorted runs of keys in GM. A key is `distance << index_bits | index`, so keys never tie.
#pragma once

#include "ascend/callees.h"
#include "ascend/wrapper.h"
#include "kernel_operator.h"
#include "simt_api/common_functions.h"

namespace torch_ascend_ops::hamming {

using ascend::kThreads;

// Pads a run that has too few codes.
constexpr uint64_t kNoKey = UINT64_MAX;

// What the keys of one call are made from.
struct Keys {
  uint64_t first_index;
  uint32_t index_bits;  // A key in UB is distance << index_bits | index. In GM, shift 32 more.
};

// A method of search, which makes `runs` sorted runs of `length` keys for each query.
struct RunMaker {
  uint64_t runs;
  uint32_t length;
  uint64_t workspace_bytes;
  // Queries are `pitch` keys apart in `to`. If that is `length`, it writes the result instead.
  std::function<void(uint8_t* workspace, uint8_t* to, uint8_t* distances, uint64_t pitch,
                     aclrtStream stream)>
      launch;
};

// This core's range of `count` keys.
struct CoreRange {
  __aicore__ inline explicit CoreRange(uint64_t count)
      : begin(count * AscendC::GetBlockIdx() / AscendC::GetBlockNum()),
        end(count * (AscendC::GetBlockIdx() + 1) / AscendC::GetBlockNum()) {}

  uint32_t begin, end;
};

// Writes a key to `to`. A key of the result is split into a distance, and an index that goes to
// `to`.
SIMT_CALLEE void write_key(__gm__ uint64_t* to, __gm__ int32_t* distances, bool is_result,
                           uint64_t place, uint64_t key, uint32_t index_bits) {
  if (is_result)
    distances[place] = key == kNoKey ? INT32_MAX : static_cast<int32_t>(key >> index_bits);
  // As an index, kNoKey is -1.
  to[place] = is_result && key != kNoKey ? key & ((uint64_t{1} << index_bits) - 1) : key;
}

// Each query has `runs` runs of `length` keys. Every `fan_in` merge into one of `kept` keys.
struct Merge {
  uint32_t runs, length, fan_in, groups, kept;
};

// A key's output position is its rank, found by a binary search of each other run in its group.
__simt_vf__ __launch_bounds__(kThreads) inline void merge_by_rank(
    __gm__ uint64_t* to, __gm__ int32_t* distances, __gm__ uint64_t* from, uint32_t index_bits,
    uint32_t runs, uint32_t length, uint32_t fan_in, uint32_t groups, uint32_t kept, uint32_t begin,
    uint32_t end) {
  for (uint32_t i = begin + threadIdx.x; i < end; i += kThreads) {
    const uint32_t group = i / (fan_in * length), within = i % (fan_in * length),
                   own = within / length;
    const uint32_t first_run = group % groups * fan_in;
    const uint32_t present = runs - first_run < fan_in ? runs - first_run : fan_in;
    __gm__ uint64_t* const keys = from + (group / groups * runs + first_run) * length;
    const uint64_t key = own < present ? keys[within] : kNoKey;
    uint32_t place = own < present ? within - own * length : within;
    for (uint32_t other = 0; own < present && other < present && place < kept; ++other) {
      if (other == own) continue;
      uint32_t low = 0, high = length;
      while (low < high) {
        const uint32_t middle = (low + high) / 2;
        const uint64_t rival = keys[other * length + middle];
        if (rival < key || (rival == key && other < own)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      place += low;
    }
    if (place < kept) write_key(to, distances, groups == 1, group * kept + place, key, index_bits);
  }
}

__global__ __vector__ void merge_kernel(GM_ADDR to, GM_ADDR distances, GM_ADDR from,
                                        uint32_t index_bits, uint32_t keys, Merge merge) {
  AscendC::TPipe pipe;  // Resets the core's state.
  const CoreRange range(keys);
  asc_vf_call<merge_by_rank>(dim3(kThreads), (__gm__ uint64_t*)to, (__gm__ int32_t*)distances,
                             (__gm__ uint64_t*)from, index_bits, merge.runs, merge.length,
                             merge.fan_in, merge.groups, merge.kept, range.begin, range.end);
}

// Turns each query's `k` results back into keys, padded to `width`. Queries are `pitch` keys apart.
__simt_vf__ __launch_bounds__(kThreads) inline void reload_keys(
    __gm__ uint64_t* runs, __gm__ int32_t* distances, __gm__ int64_t* indices, uint32_t index_bits,
    uint32_t k, uint32_t width, uint32_t pitch, uint32_t begin, uint32_t end) {
  for (uint32_t i = begin + threadIdx.x; i < end; i += kThreads) {
    const uint32_t query = i / width, rank = i % width, result = query * k + rank;
    // An index of -1 sets every bit, which is kNoKey too.
    runs[query * pitch + rank] =
        rank < k ? static_cast<uint64_t>(distances[result]) << index_bits | indices[result]
                 : kNoKey;
  }
}

__global__ __vector__ void reload_kernel(GM_ADDR runs, GM_ADDR distances, GM_ADDR indices,
                                         uint32_t index_bits, uint32_t queries, uint32_t k,
                                         uint32_t width, uint32_t pitch) {
  AscendC::TPipe pipe;  // Resets the core's state.
  const CoreRange range(queries * width);
  asc_vf_call<reload_keys>(dim3(kThreads), (__gm__ uint64_t*)runs, (__gm__ int32_t*)distances,
                           (__gm__ int64_t*)indices, index_bits, k, width, pitch, range.begin,
                           range.end);
}

}  // namespace torch_ascend_ops::hamming
