// Copies tiles into UB, converts their ids to slots, and widens their weights to words.
#pragma once

#include "ascend/queues.h"
#include "ops/bincount/ascend/fixed_point.h"
#include "simt_api/asc_fp16.h"
#include "simt_api/common_functions.h"
#include "simt_api/device_functions.h"

namespace torch_ascend_ops::bincount {

using ascend::kThreads;
using ascend::lesser;

// The type to which a weight is converted before it is added to a table.
template <Sum S>
using Word = typename AscendC::Std::conditional<S == kSum64, uint64_t, uint32_t>::type;

// Sign-extended, so that a negative id lies past every bin.
SIMT_CALLEE uint64_t load(__ubuf__ uint8_t* array, uint32_t i, Encoding encoding) {
  const uint32_t bytes = encoding & kBytesMask;
  if (bytes == 8) return ((__ubuf__ uint64_t*)array)[i];
  if ((encoding & kBool) != 0) return array[i] != 0;
  const uint64_t word = bytes == 4   ? ((__ubuf__ uint32_t*)array)[i]
                        : bytes == 2 ? ((__ubuf__ uint16_t*)array)[i]
                                     : array[i];
  const uint64_t sign = (encoding & kSigned) != 0 ? sign_bit(encoding) : 0;
  return (word ^ sign) - sign;
}

// Finds the slot of each id of a tile. The first id is in `column` of the slab whose result starts
// at `first_slot`, and `left` ids of that slab remain.
__simt_vf__ __launch_bounds__(kThreads) inline void find_slots(__ubuf__ uint32_t* slots,
                                                               __ubuf__ uint8_t* ids,
                                                               Encoding encoding, uint32_t count,
                                                               uint32_t first_slot, uint32_t left,
                                                               uint32_t column, uint32_t slab_ids,
                                                               uint32_t bins, uint32_t inner) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint64_t id = load(ids, i, encoding);
    uint32_t offset = static_cast<uint32_t>(id);
    if (i >= left) offset += (1 + (i - left) / slab_ids) * bins;
    if (inner > 1) offset = offset * inner + (column + i) % inner;
    slots[i] = id < bins ? first_slot + offset : UINT32_MAX;
  }
}

template <Sum S>
__simt_vf__ __launch_bounds__(kThreads) inline void widen(__ubuf__ Word<S>* words,
                                                          __ubuf__ uint8_t* weights,
                                                          Encoding encoding, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    if constexpr (S == kSumFloat) {
      words[i] = encoding >> kFractionBitsShift == kFloat16FractionBits
                     ? __float_as_uint(__half2float(((__ubuf__ half*)weights)[i]))
                     : uint32_t{((__ubuf__ uint16_t*)weights)[i]} << 16;
    } else {
      words[i] = load(weights, i, encoding);
    }
  }
}

template <Sum S>
class Reader {
 public:
  static uint64_t bytes_per_id(const Problem& problem, bool finds_slots = true) {
    return ascend::kBuffers *
               ((problem.id_encoding & kBytesMask) + (problem.weight_encoding & kBytesMask)) +
           (problem.ids_are_slots || !finds_slots ? 0 : sizeof(uint32_t)) +
           (problem.weights_are_words ? 0 : sizeof(Word<S>));
  }

  __aicore__ inline Reader(GM_ADDR ids, GM_ADDR weights, const Problem& problem)
      : all_ids_(ids), all_weights_(weights), problem_(problem) {}

  __aicore__ inline void init(AscendC::TPipe& pipe, const Tiling& tiling, uint32_t tile,
                              bool finds_slots = true) {
    ids_.init(pipe, tile * (problem_.id_encoding & kBytesMask));
    if constexpr (S != kCount) weights_.init(pipe, tile * (problem_.weight_encoding & kBytesMask));
    ids_.bypass_l2(tiling.bypasses_l2);
    weights_.bypass_l2(tiling.bypasses_l2);
    if (!problem_.ids_are_slots && finds_slots) slots = ascend::allocate<uint32_t>(pipe, tile);
    if (!problem_.weights_are_words) words = ascend::allocate<Word<S>>(pipe, tile);
  }

  __aicore__ inline __ubuf__ uint8_t* fetch_ids(uint64_t begin, uint32_t count) {
    const uint32_t bytes = problem_.id_encoding & kBytesMask;
    return ids_.fetch(all_ids_, begin * bytes, count * bytes);
  }

  // Fills `slots` and `words`. An id without a bin gets a slot past the result.
  __aicore__ inline void fetch(uint64_t begin, uint32_t count) {
    const auto ids = fetch_ids(begin, count);
    if (problem_.ids_are_slots) {
      slots = (__ubuf__ uint32_t*)ids;
    } else {
      const uint64_t slab = begin / problem_.slab_ids;
      asc_vf_call<find_slots>(dim3(kThreads), slots, ids, problem_.id_encoding, count,
                              static_cast<uint32_t>(slab * problem_.slab_slots),
                              lesser((slab + 1) * problem_.slab_ids - begin, count),
                              static_cast<uint32_t>(begin % problem_.inner),
                              lesser(problem_.slab_ids, count), problem_.bins, problem_.inner);
    }
    if constexpr (S != kCount) fetch_weights(begin, count);
  }

  // Fills `words`.
  __aicore__ inline void fetch_weights(uint64_t begin, uint32_t count) {
    const uint32_t bytes = problem_.weight_encoding & kBytesMask;
    const auto weights = weights_.fetch(all_weights_, begin * bytes, count * bytes);
    if (problem_.weights_are_words) {
      words = (__ubuf__ Word<S>*)weights;
    } else {
      asc_vf_call<widen<S>>(dim3(kThreads), words, weights, problem_.weight_encoding, count);
    }
  }

  __aicore__ inline void release() {
    ids_.release();
    if constexpr (S != kCount) weights_.release();
  }

  __ubuf__ uint32_t* slots = nullptr;
  __ubuf__ Word<S>* words = nullptr;

 private:
  GM_ADDR all_ids_;
  GM_ADDR all_weights_;
  Problem problem_;
  ascend::InputQueue<uint8_t> ids_;
  ascend::InputQueue<uint8_t> weights_;
};

}  // namespace torch_ascend_ops::bincount
