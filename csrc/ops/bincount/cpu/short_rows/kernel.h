// Weighted histograms of short rows. Each row is zeroed just before its weights are added, so that
// writing the result overlaps reading the ids.
#pragma once

#include <c10/core/ScalarType.h>

#include "common/dtypes.h"
#include "cpu/instruction_set.h"

namespace torch_ascend_ops::bincount {

constexpr auto kNarrowFloats = kHalves + Dtypes<float>();

// Contiguous runs, which start `pitch` elements apart.
struct Runs {
  c10::ScalarType dtype;
  const void* data;
  int64_t pitch;
};

// `rows` runs of `length` ids and weights. The ids have 4 or 8 bytes.
struct RowBatch {
  int64_t rows, length, bins;
  Runs ids, weights;
};

// Ways to sum weights of kNarrowFloats in float64, which give the same bits.
enum Method {
  kInPlace,   // Add in the result, and sum a row again by its ids if that may have rounded twice.
  kByIds,     // Sum and round only the bins that have an id.
  kEveryBin,  // Sum and round every bin.
};

// What fill_rows returns at an id without a bin. It leaves the result unfinished.
constexpr int64_t kMetOutside = -1;

DECLARE_CPU_KERNELS(
    // Fills `out`, which has the weights' dtype. Other dtypes than kNarrowFloats are always added
    // in place. `sums` has room for the bins of a row, or of the batch with kEveryBin. Returns how
    // many rows were summed again.
    int64_t fill_rows(Method method, const RowBatch& batch, void* out, double* sums);
    // Copies runs without gaps, but writes 0 for both the id and its weight if it has no bin.
    void mask_outside(const RowBatch& batch, uint32_t* ids, void* weights);)

}  // namespace torch_ascend_ops::bincount
