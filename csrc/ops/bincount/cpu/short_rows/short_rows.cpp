#include "ops/bincount/cpu/short_rows/short_rows.h"

#include <algorithm>

#include "ops/bincount/cpu/short_rows/kernel.h"

namespace torch_ascend_ops::bincount {
namespace {

constexpr int64_t kLongestRow = 63, kMostBins = 4096;
constexpr int64_t kBatchIds = kBlockBytes / sizeof(int64_t);
constexpr int64_t kCachedDoubles = 2048;

Method first_method(const Bins& result) {
  // Rounding to a half type is slow unless it is done in vectors.
  if (kHalves.contains(result.dtype)) return result.bins < 4 * result.length ? kEveryBin : kInPlace;
  const bool is_crowded = result.length > 2 && result.bins <= result.length;
  return result.dtype == c10::kFloat && is_crowded ? kEveryBin : kInPlace;
}

// The cheapest method, given that kInPlace summed `summed_again` of `rows` again. Costs are those
// of a row beyond adding in place, in the time that a bin takes to round to float32.
Method cheapest_method(const Bins& result, int64_t summed_again, int64_t rows) {
  const int64_t by_ids = 20 + 6 * result.length;
  const int64_t every_bin = result.bins * (result.dtype == c10::kFloat ? 1 : 3);
  // Summing again also mispredicts a branch. One row alone is too small a sample to count.
  const int64_t in_place = (summed_again - 1) * (by_ids + 180) / rows;
  if (in_place <= std::min(by_ids, every_bin)) return kInPlace;
  return by_ids < every_bin ? kByIds : kEveryBin;
}

// Fills rows of the result on one thread. What a batch turns out to hold decides the method for the
// rest.
class RowFiller {
 public:
  RowFiller(const Bins& result, const Rows& source) : result_(result), source_(source) {}

  void fill(int64_t row, int64_t end) {
    Method method = first_method(result_);
    // The first batch is small, so that a wrong method wastes little.
    for (int64_t elements = kCachedDoubles / 4; row < end;) {
      const int64_t rows =
          std::min({end - row, kBatchIds / result_.length, at::divup(elements, result_.bins)});
      const int64_t summed_again =
          CPU_KERNEL(fill_rows)(method, read(row, rows), result_.at(row, 0, 0), sums_);
      if (summed_again == kMetOutside) {
        masks_ = true;
        continue;
      }
      row += rows;
      if (summed_again > 0) method = cheapest_method(result_, summed_again, rows);
      elements = method == kEveryBin ? kCachedDoubles : 8 * kCachedDoubles;
    }
  }

 private:
  RowBatch read(int64_t row, int64_t rows) {
    const int64_t length = result_.length, count = rows * length;
    // Rows with gaps between them are used in place, unless they must be converted.
    const auto runs = [&](const BlockReader& reader, c10::ScalarType dtype, bool converts,
                          Block& spare) -> Runs {
      const auto pitch = converts || masks_ ? std::nullopt : reader.pitch(length);
      return {dtype, reader.read(row * length, pitch ? length : count, spare),
              pitch.value_or(length)};
    };
    const bool widens_ids = source_.ids.element_size() < 4;
    const bool widens_weights = source_.weight_dtype != result_.dtype;
    RowBatch batch{
        rows, length, result_.bins, runs(source_.ids, source_.id_dtype, widens_ids, spare_for_ids_),
        runs(*source_.weights, source_.weight_dtype, widens_weights, spare_for_weights_)};
    if (widens_ids) {
      CPU_KERNEL(to_slots)(batch.ids.dtype, count, slots_, batch.ids.data, batch.bins);
      batch.ids = {c10::kUInt32, slots_, length};
    }
    if (widens_weights) {
      widen(batch.weights.dtype, result_.dtype, count, &widened_, batch.weights.data);
      batch.weights = {result_.dtype, &widened_, length};
    }
    if (masks_) {
      CPU_KERNEL(mask_outside)(batch, masked_ids_, &masked_weights_);
      batch.ids = {c10::kUInt32, masked_ids_, length};
      batch.weights.data = &masked_weights_;
    }
    return batch;
  }

  Block spare_for_ids_, spare_for_weights_, widened_, masked_weights_;
  alignas(64) uint32_t slots_[kBatchIds], masked_ids_[kBatchIds];
  alignas(64) double sums_[kMostBins];
  const Bins& result_;
  const Rows& source_;
  // Whether an id had no bin. Padding is too unpredictable to skip by a branch.
  bool masks_ = false;
};

}  // namespace

bool has_short_rows(const Bins& result, const Rows& source) {
  if (!source.weights || result.inner > 1) return false;
  // The kernels add weights of the result's dtype, so that must hold them exactly.
  const bool holds_weights = source.weight_dtype == result.dtype ||
                             c10::elementSize(result.dtype) == 8 ||
                             (kHalves.contains(source.weight_dtype) && result.dtype == c10::kFloat);
  return holds_weights && result.length <= kLongestRow && result.bins <= kMostBins;
}

void fill_short_rows(const Bins& result, const Rows& source) {
  at::parallel_for(0, result.outer, grain_for(result.length + result.bins / 8),
                   [&](int64_t row, int64_t end) { RowFiller(result, source).fill(row, end); });
}

}  // namespace torch_ascend_ops::bincount
