// Every pass uses integer atomics alone, so every path is deterministic. Passes are separate
// launches, which orders them without a barrier across cores.
#pragma once

#include "ascend/queues.h"
#include "ascend/threads.h"
#include "ops/bincount/fixed_point.h"
#include "simt_api/device_atomic_functions.h"

namespace torch_ascend_ops::bincount {

using ascend::kThreads;

// What a pass does with each id's weight. No enum: CANN's own kernels never take one as a template
// parameter.
using Pass = uint32_t;
constexpr Pass kCount = 0;  // Adds 1 to 64-bit sums.
constexpr Pass kSum32 = 1;  // Adds an int32 to 32-bit sums.
constexpr Pass kSum64 = 2;  // Adds an integer to 64-bit sums.
constexpr Pass kScale = 3;  // Keeps the largest magnitude of a float, in 32 bits.
constexpr Pass kFixed = 4;  // Adds a float to 64-bit sums, in fixed point.

template <Pass P>
constexpr bool kIsWide = P != kSum32 && P != kScale;

// Sign-extended, so that a negative id lies past every bin.
__simt_callee__ inline uint64_t load(__gm__ uint8_t* array, uint64_t i, Encoding encoding) {
  const uint32_t bytes = encoding & kBytesMask;
  if (bytes == 8) return ((__gm__ uint64_t*)array)[i];
  const uint64_t word = bytes == 4   ? ((__gm__ uint32_t*)array)[i]
                        : bytes == 2 ? ((__gm__ uint16_t*)array)[i]
                                     : array[i];
  const uint64_t sign = (encoding & kSigned) != 0 ? sign_bit(encoding) : 0;
  return (word ^ sign) - sign;
}

template <Pass P>
__simt_callee__ inline void update_result(__gm__ uint8_t* result, uint64_t slot, uint64_t value) {
  if constexpr (P == kScale) {
    asc_atomic_max((__gm__ uint32_t*)result + slot, static_cast<uint32_t>(value));
  } else if constexpr (P == kSum32) {
    asc_atomic_add((__gm__ uint32_t*)result + slot, static_cast<uint32_t>(value));
  } else {
    asc_atomic_add((__gm__ uint64_t*)result + slot, value);
  }
}

// UB has no 64-bit atomics, so a slot is two words, and whoever overflows the low one carries.
template <Pass P>
__simt_callee__ inline void update_table(__ubuf__ uint32_t* table, uint32_t slot, uint64_t value) {
  const uint32_t low = static_cast<uint32_t>(value);
  if constexpr (P == kScale) {
    asc_atomic_max(table + 2 * slot, low);
  } else {
    const uint32_t before = asc_atomic_add(table + 2 * slot, low);
    const uint32_t high = static_cast<uint32_t>(value >> 32) + (before + low < before ? 1 : 0);
    if (kIsWide<P> && high != 0) asc_atomic_add(table + 2 * slot + 1, high);
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void clear_table(__ubuf__ uint32_t* table,
                                                                uint32_t slots) {
  for (uint32_t i = threadIdx.x; i < 2 * slots; i += kThreads) table[i] = 0;
}

template <Pass P>
__simt_vf__ __launch_bounds__(kThreads) inline void flush_table(__gm__ uint8_t* result,
                                                                uint64_t first_slot,
                                                                __ubuf__ uint32_t* table,
                                                                uint32_t slots) {
  for (uint32_t i = threadIdx.x; i < slots; i += kThreads) {
    const uint64_t value = static_cast<uint64_t>(table[2 * i + 1]) << 32 | table[2 * i];
    if (value != 0) update_result<P>(result, first_slot + i, value);
  }
}

template <Pass P, bool InTable>
__simt_vf__ __launch_bounds__(kThreads) inline void scatter(
    __gm__ uint8_t* result, __ubuf__ uint32_t* table, uint64_t first_slot, __gm__ uint8_t* ids,
    Encoding id_encoding, __gm__ uint8_t* weights, Encoding weight_encoding,
    __gm__ uint32_t* scales, int32_t precision, uint64_t begin, uint64_t end, uint64_t slab_ids,
    uint64_t inner, uint64_t bins) {
  for (uint64_t i = begin + threadIdx.x; i < end; i += kThreads) {
    const uint64_t id = load(ids, i, id_encoding);
    if (id >= bins) continue;
    // 64-bit divisions are slow, and a single histogram needs none.
    uint64_t slot = i < slab_ids ? id : i / slab_ids * bins + id;
    if (inner > 1) slot = slot * inner + i % inner;

    uint64_t value = 1;
    if constexpr (P != kCount) value = load(weights, i, weight_encoding);
    if constexpr (P == kScale) value &= sign_bit(weight_encoding) - 1;
    if constexpr (P == kFixed) value = to_fixed(value, scales[slot], weight_encoding, precision);
    if constexpr (InTable) {
      update_table<P>(table, slot - first_slot, value);
    } else {
      update_result<P>(result, slot, value);
    }
  }
}

// `result` starts as zeros.
template <Pass P>
__global__ __vector__ void scatter_kernel(GM_ADDR result, GM_ADDR ids, Encoding id_encoding,
                                          GM_ADDR weights, Encoding weight_encoding, GM_ADDR scales,
                                          int32_t precision, Tiling tiling) {
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  __ubuf__ uint32_t* table = nullptr;
  if (tiling.table_slots > 0) {
    pipe.InitBuffer(buffer, tiling.table_slots * kSlotBytes);
    table = ascend::ub_pointer<uint32_t>(buffer.Get<uint8_t>());
  }

  for (uint64_t task = AscendC::GetBlockIdx(); task < tiling.tasks; task += tiling.cores) {
    const uint64_t first_slab = task / tiling.parts * tiling.group;
    const uint64_t slabs =
        tiling.slabs - first_slab < tiling.group ? tiling.slabs - first_slab : tiling.group;
    const uint64_t part = task % tiling.parts;
    const uint64_t begin =
        first_slab * tiling.slab_ids + slabs * tiling.slab_ids * part / tiling.parts;
    const uint64_t end =
        first_slab * tiling.slab_ids + slabs * tiling.slab_ids * (part + 1) / tiling.parts;
    const uint64_t first_slot = first_slab * tiling.bins * tiling.inner;
    const uint32_t slots = slabs * tiling.bins * tiling.inner;

    if (tiling.table_slots > 0) {
      asc_vf_call<clear_table>(dim3(kThreads), table, slots);
      asc_vf_call<scatter<P, true>>(dim3(kThreads), result, table, first_slot, ids, id_encoding,
                                    weights, weight_encoding, (__gm__ uint32_t*)scales, precision,
                                    begin, end, tiling.slab_ids, tiling.inner, tiling.bins);
      asc_vf_call<flush_table<P>>(dim3(kThreads), result, first_slot, table, slots);
    } else {
      asc_vf_call<scatter<P, false>>(dim3(kThreads), result, table, first_slot, ids, id_encoding,
                                     weights, weight_encoding, (__gm__ uint32_t*)scales, precision,
                                     begin, end, tiling.slab_ids, tiling.inner, tiling.bins);
    }
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void round_sums(__gm__ uint8_t* out,
                                                               __gm__ uint64_t* sums,
                                                               __gm__ uint32_t* scales,
                                                               Encoding encoding, int32_t precision,
                                                               uint64_t begin, uint64_t end) {
  for (uint64_t i = begin + threadIdx.x; i < end; i += kThreads) {
    const uint32_t bits = from_fixed(sums[i], scales[i], encoding, precision);
    if ((encoding & kBytesMask) == 4) {
      ((__gm__ uint32_t*)out)[i] = bits;
    } else {
      ((__gm__ uint16_t*)out)[i] = static_cast<uint16_t>(bits);
    }
  }
}

__global__ __vector__ void round_kernel(GM_ADDR out, GM_ADDR sums, GM_ADDR scales,
                                        Encoding encoding, int32_t precision, uint64_t count) {
  AscendC::TPipe pipe;  // Resets the core's state.
  const ascend::Share share(count);
  asc_vf_call<round_sums>(dim3(kThreads), out, (__gm__ uint64_t*)sums, (__gm__ uint32_t*)scales,
                          encoding, precision, share.begin, share.end);
}

// Compared as unsigned, a negative id beats any number of bins.
__simt_vf__ __launch_bounds__(kThreads) inline void find_bins(__ubuf__ uint64_t* per_thread,
                                                              __gm__ uint8_t* ids,
                                                              Encoding encoding, uint64_t minlength,
                                                              uint64_t begin, uint64_t end) {
  constexpr uint64_t kLargest = INT64_MAX;
  uint64_t most = minlength;
  for (uint64_t i = begin + threadIdx.x; i < end; i += kThreads) {
    const uint64_t id = load(ids, i, encoding);
    const uint64_t needed = id < kLargest ? id + 1 : (encoding & kSigned) != 0 ? id : kLargest;
    if (needed > most) most = needed;
  }
  per_thread[threadIdx.x] = most;
}

// Fewer threads finish the job, so that few atomics meet on one address.
constexpr uint32_t kMergingThreads = 16;

__simt_vf__ __launch_bounds__(kThreads) inline void merge_bins(__gm__ uint64_t* out,
                                                               __ubuf__ uint64_t* per_thread) {
  uint64_t most = 0;
  for (uint32_t i = threadIdx.x; i < kThreads; i += kMergingThreads) {
    if (per_thread[i] > most) most = per_thread[i];
  }
  asc_atomic_max(out, most);
}

constexpr uint32_t kBinsKernelUbBytes = kThreads * sizeof(uint64_t);

// `out` starts as zero.
__global__ __vector__ void bins_kernel(GM_ADDR out, GM_ADDR ids, Encoding encoding,
                                       uint64_t minlength, uint64_t count) {
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kBinsKernelUbBytes);
  const auto per_thread = ascend::ub_pointer<uint64_t>(buffer.Get<uint8_t>());
  const ascend::Share share(count);
  asc_vf_call<find_bins>(dim3(kThreads), per_thread, ids, encoding, minlength, share.begin,
                         share.end);
  asc_vf_call<merge_bins>(dim3(kMergingThreads), (__gm__ uint64_t*)out, per_thread);
}

}  // namespace torch_ascend_ops::bincount
