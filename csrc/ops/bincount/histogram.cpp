#include "ops/bincount/histogram.h"

#include <ATen/Parallel.h>
#include <c10/util/accumulate.h>
#include <c10/util/flat_hash_map.h>

#include <bit>
#include <cstring>
#include <limits>
#include <memory>

#include "cpu/rounding.h"
#include "ops/bincount/dtypes.h"
#include "ops/bincount/table.h"

namespace torch_ascend_ops::bincount {
namespace {

constexpr int64_t kElementsPerThread = 1 << 14;

// With more bins than this for each id, a table would cost more than the counting.
constexpr int64_t kMostBinsPerId = 8;
// So would one for a shorter row than this, unless the sums need it for their precision.
constexpr int64_t kShortRow = 64;
// With this many columns, reading one at a time would fetch a cache line for each id.
constexpr int64_t kManyColumns = 32;

// The result, as [outer, bins, inner]. Rows run over outer and inner.
template <typename Out>
struct Result {
  Out* row(int64_t index) const {
    return inner == 1 ? data + index * bins : data + index / inner * bins * inner + index % inner;
  }

  Out* data;
  int64_t bins;
  int64_t inner;
};

int64_t grain_for(int64_t cost_of_one) {
  return at::divup(kElementsPerThread, std::max<int64_t>(cost_of_one, 1));
}

template <typename Sum, typename Out>
constexpr bool kAddInPlace = std::is_integral_v<Out> || std::is_same_v<Out, Sum>;

// Few ids: zero the result, then touch only the bins that they name.
template <typename Sum, typename Out>
void fill_sparsely(const Rows& source, const Result<Out> result) {
  // Small rows are zeroed a few at a time instead, so that they are still in the cache.
  const int64_t rows_to_zero = result.inner == 1 ? kBlockBytes / sizeof(Out) / result.bins : 0;
  if (rows_to_zero == 0) {
    at::parallel_for(0, source.rows * source.bins, 4 * kElementsPerThread,
                     [&](int64_t begin, int64_t end) {
                       std::fill(result.data + begin, result.data + end, Out(0));
                     });
  }
  const int64_t grain = grain_for(source.length + (rows_to_zero > 0 ? result.bins / 4 : 0));
  at::parallel_for(0, source.rows, grain, [&](int64_t first, int64_t last) {
    SlotStream<Sum> stream(source, first * source.length, last * source.length);
    ska::flat_hash_map<uint32_t, Sum> unrounded;
    for (int64_t row = first, zeroed = first; row < last; ++row) {
      Out* const out = result.row(row);
      if (rows_to_zero > 0 && row == zeroed) {
        zeroed = std::min(last, row + rows_to_zero);
        std::fill(out, result.row(zeroed), Out(0));
      }
      stream.take(source.length, [&, result](const auto chunk) {
        for (int64_t i = 0; i < chunk.size; ++i) {
          const int64_t slot = chunk.slot(i);
          if (slot == result.bins) continue;
          if constexpr (kAddInPlace<Sum, Out>) {
            out[slot * result.inner] += chunk.addend(i);
          } else {
            unrounded[slot] += chunk.addend(i);
          }
        }
      });
      if constexpr (!kAddInPlace<Sum, Out>) {
        for (const auto& [bin, sum] : unrounded) out[bin * result.inner] = round_once<Out>(sum);
        unrounded.clear();
      }
    }
  });
}

// Many columns side by side, read in their own order: `source` is [outer, length, inner].
template <typename Sum, typename Out>
void fill_columns(const Rows& source, const Result<Out> result) {
  const int64_t inner = result.inner, bins = result.bins;
  const int64_t width = std::clamp<int64_t>(at::divup(inner, at::get_num_threads()), 32, 512);
  const int64_t strips = at::divup(inner, width);
  const int64_t grain = grain_for(width * (source.length + bins));
  at::parallel_for(0, source.rows / inner * strips, grain, [&](int64_t task, int64_t last) {
    for (; task < last; ++task) {
      const int64_t slab = task / strips, left = task % strips * width;
      const int64_t count = std::min(width, inner - left);
      Out* const out = result.row(slab * inner + left);
      for (int64_t bin = 0; bin < bins; ++bin) std::fill_n(out + bin * inner, count, Out(0));
      for (int64_t line = 0; line < source.length; ++line) {
        const int64_t begin = (slab * source.length + line) * inner + left;
        SlotStream<Sum>(source, begin, begin + count).take(count, [=](const auto chunk) {
          for (int64_t i = 0; i < chunk.size; ++i) {
            const int64_t slot = chunk.slot(i);
            if (slot < bins) out[slot * inner + i] += chunk.addend(i);
          }
        });
      }
    }
  });
}

// Floats are always cut into many parts, so theirs must be longer.
template <typename Sum>
constexpr int64_t kSmallestPart = std::is_floating_point_v<Sum> ? 1 << 15 : kElementsPerThread;

// Into how many parts each row is cut, to be counted apart and then merged. Every part has several
// ids for each bin, which bounds both the scratch memory and the cost of merging.
template <typename Sum>
int64_t parts_per_row(const Rows& source) {
  // Float sums depend on the cuts, so those must not depend on the number of threads.
  const int64_t tasks = std::is_floating_point_v<Sum> ? 64 : at::get_num_threads();
  const uint64_t worthwhile = source.length / std::max(kSmallestPart<Sum>, 4 * source.bins);
  const int64_t parts =
      std::min<int64_t>(at::divup(tasks, source.rows), std::bit_floor(worthwhile));
  return std::max(parts, 1 + source.length / std::numeric_limits<Count>::max());
}

// Calls finish(task, table) with the histogram of each part of each row.
template <typename Sum, typename Finish>
void count_parts(const Rows& source, int64_t parts, Finish finish) {
  const int64_t part_length = at::divup(source.length, parts);
  const int64_t grain = grain_for(part_length + source.bins);
  at::parallel_for(0, source.rows * parts, grain, [&](int64_t first, int64_t last) {
    const auto start = [&](int64_t task) {
      return task / parts * source.length + task % parts * part_length;
    };
    SlotStream<Sum> stream(source, start(first), start(last));
    Table<Sum> table(source.bins, part_length);
    for (int64_t task = first; task < last; ++task) {
      const int64_t length = parts == 1 ? part_length : start(task + 1) - start(task);
      stream.take(length, [&](const auto& chunk) { table.add(chunk); });
      finish(task, table);
    }
  });
}

template <typename Sum, typename Out>
void fill_from_tables(const Rows& source, const Result<Out> result) {
  const int64_t bins = source.bins, parts = parts_per_row<Sum>(source);
  if (parts == 1) {
    return count_parts<Sum>(source, 1, [&](int64_t row, Table<Sum>& table) {
      table.drain([out = result.row(row), step = result.inner](int64_t bin, Sum sum) {
        out[bin * step] = round_once<Out>(sum);
      });
    });
  }

  const std::unique_ptr<Sum[]> partial(new Sum[source.rows * parts * bins]);
  count_parts<Sum>(source, parts, [&](int64_t task, Table<Sum>& table) {
    table.drain([sums = &partial[task * bins]](int64_t bin, Sum sum) { sums[bin] = sum; });
  });
  for (int64_t row = 0; row < source.rows; ++row) {
    at::parallel_for(0, bins, grain_for(parts), [&](int64_t first, int64_t last) {
      const Sum* const sums = &partial[row * parts * bins];
      Out* const out = result.row(row);
      for (int64_t bin = first; bin < last; ++bin) {
        SumOf<Sum> total = 0;
        for (int64_t part = 0; part < parts; ++part) total += sums[part * bins + bin];
        out[bin * result.inner] = round_once<Out>(total);
      }
    });
  }
}

template <typename Sum, typename Out>
void fill(const at::TensorBase& ids, const at::TensorBase& weights, std::optional<int64_t> dim,
          const Result<Out> result, int64_t rows) {
  at::DimVector order = dim ? logical_order(ids) : memory_order(ids);
  if constexpr (kAddInPlace<Sum, Out>) {
    if (result.inner >= kManyColumns) {
      return fill_columns<Sum>(Rows(ids, weights, order, rows, result.bins), result);
    }
  }
  if (dim) std::rotate(order.begin() + *dim, order.begin() + *dim + 1, order.end());
  const Rows source(ids, weights, order, rows, result.bins);
  const bool few_ids = source.length < at::divup(source.bins, kMostBinsPerId) ||
                       (kAddInPlace<Sum, Out> && source.length < kShortRow);
  few_ids ? fill_sparsely<Sum>(source, result) : fill_from_tables<Sum>(source, result);
}

}  // namespace

void fill_histograms(const at::TensorBase& out, const at::TensorBase& ids,
                     const at::TensorBase& weights, std::optional<int64_t> dim) {
  if (out.numel() == 0) return;
  const auto run = [&]<typename Sum, typename Out>() {
    // Not a stride: that of a dimension of size 1 is arbitrary in a caller's `out`.
    const int64_t bins = out.size(dim.value_or(0));
    const int64_t inner = c10::multiply_integers(out.sizes().slice(dim.value_or(0) + 1));
    fill<Sum>(ids, weights, dim, Result<Out>{out.mutable_data_ptr<Out>(), bins, inner},
              out.numel() / bins);
  };
  if (!weights.defined()) return run.template operator()<Count, int64_t>();
  kWeightDtypes.dispatch(weights.scalar_type(), [&]<typename Weight>() {
    run.template operator()<SumOf<Weight>, ResultOf<Weight>>();
  });
}

}  // namespace torch_ascend_ops::bincount
