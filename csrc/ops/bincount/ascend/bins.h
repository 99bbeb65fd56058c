// Finds how many bins the ids need. Ids compare as unsigned, so a negative one wins the max.
#pragma once

#include "ops/bincount/ascend/table.h"

namespace torch_ascend_ops::bincount {

__simt_vf__ __launch_bounds__(kThreads) inline void find_largest(__ubuf__ uint64_t* per_thread,
                                                                 __ubuf__ uint8_t* ids,
                                                                 Encoding encoding,
                                                                 uint32_t count) {
  uint64_t most = per_thread[threadIdx.x];
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint64_t id = load(ids, i, encoding);
    if (id > most) most = id;
  }
  per_thread[threadIdx.x] = most;
}

constexpr uint32_t kFoldedThreads = 32;

// One step of a max reduction: thread t writes the max of values[t::threads] to values[t].
__simt_vf__ __launch_bounds__(kThreads) inline void fold(__ubuf__ uint64_t* values, uint32_t count,
                                                         uint32_t threads) {
  uint64_t most = 0;
  for (uint32_t i = threadIdx.x; i < count; i += threads)
    if (values[i] > most) most = values[i];
  values[threadIdx.x] = most;
}

__simt_vf__ __launch_bounds__(kThreads) inline void write_bins(__gm__ uint64_t* out,
                                                               __ubuf__ uint64_t* largest,
                                                               Encoding encoding,
                                                               uint64_t increment,
                                                               uint64_t minlength) {
  constexpr uint64_t kLargest = INT64_MAX;
  const uint64_t id = *largest;
  const uint64_t bins = id < kLargest ? id + increment : (encoding & kSigned) != 0 ? id : kLargest;
  *out = bins > minlength ? bins : minlength;
}

constexpr uint32_t kPerThreadBytes = kThreads * sizeof(uint64_t);

// Each core writes the number of bins that its ids need, as an int64. A second launch reduces those
// results, with an increment of 0.
__global__ __vector__ void bins_kernel(GM_ADDR out, GM_ADDR ids, Encoding encoding,
                                       uint64_t increment, uint64_t minlength,
                                       ascend::Tiles tiles) {
  AscendC::TPipe pipe;
  const uint32_t bytes = encoding & kBytesMask;
  ascend::InputQueue<uint8_t> input;
  input.init(pipe, tiles.tile * bytes);
  const auto per_thread = ascend::allocate<uint64_t>(pipe, kThreads);
  ascend::fill_words((__ubuf__ uint32_t*)per_thread, 2 * kThreads);
  for (ascend::TileCursor at(tiles); at.count > 0; at.advance()) {
    asc_vf_call<find_largest>(dim3(kThreads), per_thread,
                              input.fetch(ids, at.begin * bytes, at.count * bytes), encoding,
                              at.count);
    input.release();
  }
  asc_vf_call<fold>(dim3(kFoldedThreads), per_thread, uint32_t{kThreads}, uint32_t{kFoldedThreads});
  asc_vf_call<fold>(dim3(1), per_thread, uint32_t{kFoldedThreads}, 1u);
  asc_vf_call<write_bins>(dim3(1), (__gm__ uint64_t*)out + AscendC::GetBlockIdx(), per_thread,
                          encoding, increment, minlength);
}

}  // namespace torch_ascend_ops::bincount
