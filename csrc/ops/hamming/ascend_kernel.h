// Only SIMT threads can count bits in one instruction. Each takes whole pairs, and its neighbours
// take the next codes, so the data cache serves most reads.
#pragma once

#include "ascend/threads.h"
#include "simt_api/device_functions.h"

namespace torch_ascend_ops::hamming {

using ascend::kThreads;

template <typename Word>
__simt_vf__ __launch_bounds__(kThreads) inline void count_pairs(__gm__ int32_t* out,
                                                                __gm__ Word* queries,
                                                                __gm__ Word* codes, uint64_t rows,
                                                                uint32_t words, uint64_t begin,
                                                                uint64_t end) {
  for (uint64_t pair = begin + threadIdx.x; pair < end; pair += kThreads) {
    const uint64_t query = pair / rows;
    const uint64_t code = pair - query * rows;
    int32_t distance = 0;
    for (uint32_t i = 0; i < words; ++i) {
      const Word differing = queries[query * words + i] ^ codes[code * words + i];
      if constexpr (sizeof(Word) == 8) {
        distance += __popc(static_cast<unsigned long long>(differing));
      } else {
        distance += __popc(static_cast<unsigned int>(differing));
      }
    }
    out[pair] = distance;
  }
}

template <typename Word>
__global__ __vector__ void distance_kernel(GM_ADDR out, GM_ADDR queries, GM_ADDR codes,
                                           uint64_t rows, uint32_t words, uint64_t pairs) {
  AscendC::TPipe pipe;  // Resets the core's state.
  const ascend::Share share(pairs);
  asc_vf_call<count_pairs<Word>>(dim3(kThreads), (__gm__ int32_t*)out, (__gm__ Word*)queries,
                                 (__gm__ Word*)codes, rows, words, share.begin, share.end);
}

}  // namespace torch_ascend_ops::hamming
