#include "ops/bincount/cpu/short_rows/kernel.h"

#include <algorithm>
#include <cstring>

#include "cpu/scalars.h"
#include "cpu/simd/kernel.h"

namespace torch_ascend_ops::bincount::CPU_CAPABILITY {
namespace {

// Zeroing no more than this leaves the stores in the processor's queue while the ids are added.
constexpr int64_t kBytesToZero = 2048;

// In pieces, because for more bytes memset uses an instruction that overlaps nothing.
[[gnu::always_inline]] inline void zero(void* data, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += kBytesToZero) {
    int64_t piece = std::min(kBytesToZero, bytes - done);
    asm("" : "+r"(piece));  // So would the compiler, if it knew the size to be small.
    std::memset(static_cast<std::byte*>(data) + done, 0, piece);
  }
}

// Ids are read as unsigned, so that a negative one is above every bin.
template <typename Visit>
void dispatch_ids(const RowBatch& batch, Visit visit) {
  c10::elementSize(batch.ids.dtype) == 8 ? visit(static_cast<const uint64_t*>(batch.ids.data))
                                         : visit(static_cast<const uint32_t*>(batch.ids.data));
}

// Each weight overwrites its bin with the float64 sum so far, rounded. Returns whether every id has
// a bin.
template <typename T, typename Id>
bool sum_by_ids(int64_t length, uint64_t bins, T* row, const Id* ids, const T* weights,
                double* sums) {
  for (int64_t i = 0; i < length; ++i) {
    if (ids[i] >= bins) [[unlikely]]
      return false;
    sums[ids[i]] = 0;
  }
  for (int64_t i = 0; i < length; ++i) {
    const Id id = ids[i];
    row[id] = round_once<T>(sums[id] += static_cast<float>(weights[i]));
  }
  return true;
}

// Adds to the zeroed rows from `row` to `end`. A Length of 0 stands for the batch's. It calls
// nothing, so that all its state fits in registers.
//
// Adding two numbers in a narrow float type gives their float64 sum, rounded. So only a bin with a
// third weight can be wrong, and then the row has added to a sum other than 0 at least twice.
template <int Length, typename Sum, typename Weight, typename Id>
[[gnu::noinline, gnu::flatten]] int64_t add(const RowBatch& batch, Sum* row, const Sum* end,
                                            const Id* ids, const Weight* weights, double* sums) {
  constexpr bool kRounds = kNarrowFloats.contains(kDtypeOf<Sum>);
  const int64_t length = Length > 0 ? Length : batch.length;
  const int64_t id_pitch = batch.ids.pitch, weight_pitch = batch.weights.pitch;
  const uint64_t bins = batch.bins;
  int64_t summed_again = 0;
  for (; row < end; row += bins, ids += id_pitch, weights += weight_pitch) {
    int collisions = 0;
    const auto add_one = [&](uint64_t id, Weight weight) {
      if constexpr (kRounds) {
        using Bits [[gnu::may_alias]] = std::conditional_t<sizeof(Sum) == 4, uint32_t, uint16_t>;
        collisions += *reinterpret_cast<Bits*>(row + id) != 0;
        row[id] = static_cast<float>(row[id]) + static_cast<float>(weight);
      } else {
        row[id] += static_cast<Sum>(weight);
      }
    };
    int64_t i = length % 2;
    if (i == 1) {
      if (ids[0] >= bins) [[unlikely]]
        return kMetOutside;
      add_one(ids[0], weights[0]);
    }
    for (; i < length; i += 2) {
      // Loading a pair first keeps the loads from waiting on the stores.
      const uint64_t first = ids[i], second = ids[i + 1];
      const Weight first_weight = weights[i], second_weight = weights[i + 1];
      if (first >= bins || second >= bins) [[unlikely]]
        return kMetOutside;
      add_one(first, first_weight);
      add_one(second, second_weight);
    }
    if constexpr (kRounds && Length != 1 && Length != 2) {
      if (collisions < 2) [[likely]]
        continue;
      sum_by_ids(length, bins, row, ids, weights, sums);
      ++summed_again;
    }
  }
  return summed_again;
}

// The shortest rows would spend most of their time on the loop over their ids.
template <typename Sum, typename Weight, typename Id>
auto adding_loop(int64_t length) {
  return length == 1   ? add<1, Sum, Weight, Id>
         : length == 2 ? add<2, Sum, Weight, Id>
         : length == 4 ? add<4, Sum, Weight, Id>
                       : add<0, Sum, Weight, Id>;
}

// As `add`, for kByIds.
template <typename T, typename Id>
[[gnu::flatten]] int64_t sum_each(const RowBatch& batch, T* row, const T* end, const Id* ids,
                                  const T* weights, double* sums) {
  const int64_t length = batch.length, id_pitch = batch.ids.pitch;
  const int64_t weight_pitch = batch.weights.pitch;
  const uint64_t bins = batch.bins;
  for (; row < end; row += bins, ids += id_pitch, weights += weight_pitch) {
    if (!sum_by_ids(length, bins, row, ids, weights, sums)) return kMetOutside;
  }
  return 0;
}

// Zeroes a few rows at a time, and runs `loop` on them.
template <typename Sum, typename Weight, typename Id>
int64_t zero_and_run(auto loop, const RowBatch& batch, Sum* out, const Id* ids,
                     const Weight* weights, double* sums) {
  const int64_t step = std::max<int64_t>(kBytesToZero / (batch.bins * sizeof(Sum)), 1);
  int64_t summed_again = 0;
  for (int64_t row = 0; row < batch.rows; row += step) {
    Sum* const begin = out + row * batch.bins;
    const int64_t size = std::min(step, batch.rows - row) * batch.bins;
    zero(begin, size * sizeof(Sum));
    const int64_t count = loop(batch, begin, begin + size, ids + row * batch.ids.pitch,
                               weights + row * batch.weights.pitch, sums);
    if (count == kMetOutside) return kMetOutside;
    summed_again += count;
  }
  return summed_again;
}

template <typename T, typename Id>
int64_t fill(Method method, const RowBatch& batch, T* out, const Id* ids, double* sums) {
  const auto* const weights = static_cast<const T*>(batch.weights.data);
  if constexpr (kNarrowFloats.contains(kDtypeOf<T>)) {
    if (method == kByIds) return zero_and_run(sum_each<T, Id>, batch, out, ids, weights, sums);
    if (method == kEveryBin) {
      const auto loop = adding_loop<double, T, Id>(batch.length);
      if (zero_and_run(loop, batch, sums, ids, weights, nullptr) == kMetOutside) return kMetOutside;
      torch_ascend_ops::CPU_CAPABILITY::narrow(c10::kDouble, kDtypeOf<T>, batch.rows * batch.bins,
                                               out, 1, sums);
      return 0;
    }
  }
  return zero_and_run(adding_loop<T, T, Id>(batch.length), batch, out, ids, weights, sums);
}

}  // namespace

int64_t fill_rows(Method method, const RowBatch& batch, void* out, double* sums) {
  int64_t result = 0;
  (kFloats + Dtypes<int32_t, int64_t>()).dispatch(batch.weights.dtype, [&]<typename T>() {
    dispatch_ids(batch, [&](const auto* ids) {
      result = fill(method, batch, static_cast<T*>(out), ids, sums);
    });
  });
  return result;
}

void mask_outside(const RowBatch& batch, uint32_t* ids, void* weights) {
  dispatch_ids(batch, [&]<typename Id>(const Id* from) {
    dispatch_width(batch.weights.dtype, [&]<typename Word>() {
      const int64_t count = batch.rows * batch.length;
      const uint32_t bins = batch.bins;
      const auto* const words = static_cast<const Word*>(batch.weights.data);
      uint32_t* __restrict const kept_ids = ids;
      auto* __restrict const kept_words = static_cast<Word*>(weights);
      for (int64_t i = 0; i < count; ++i) {
        const uint32_t low = from[i], high = static_cast<uint64_t>(from[i]) >> 32;
        const int32_t inside = -int32_t{(low < bins) && (high == 0)};
        kept_ids[i] = low & inside;
        kept_words[i] = words[i] & static_cast<Word>(inside);
      }
    });
  });
}

}  // namespace torch_ascend_ops::bincount::CPU_CAPABILITY
