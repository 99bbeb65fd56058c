// Long rows are counted in tables. short_rows/ takes short ones with weights, and windows.cpp every
// other shape.
#include "ops/bincount/cpu/bincount.h"

#include <c10/util/accumulate.h>

#include <bit>
#include <cstring>
#include <limits>
#include <memory>

#include "ops/bincount/cpu/short_rows/short_rows.h"
#include "ops/bincount/cpu/table.h"
#include "ops/bincount/cpu/windows.h"

namespace torch_ascend_ops::bincount {
namespace {

// Float sums are split into many parts even on one thread, so their parts must be longer to
// amortise the merge.
template <typename Sum>
constexpr int64_t kSmallestPart = std::is_floating_point_v<Sum> ? 1 << 15 : kElementsPerThread;

// The number of parts of a row, which are counted separately and then merged. Every part has
// several ids per bin, which bounds both the scratch memory and the cost of merging.
template <typename Sum>
int64_t parts_per_row(const Bins& result) {
  // Float sums depend on the split, so it must not depend on the number of threads.
  const int64_t tasks = std::is_floating_point_v<Sum> ? 64 : at::get_num_threads();
  const auto fitting = [&](int64_t ids_per_bin) -> uint64_t {
    return result.length / std::max(kSmallestPart<Sum>, ids_per_bin * result.bins);
  };
  // Going from one part to two gains the most, so it needs only 2 ids per bin instead of 4.
  const uint64_t worthwhile = std::max(fitting(4), std::min<uint64_t>(fitting(2), 2));
  const int64_t parts =
      std::min<int64_t>(at::divup(tasks, result.outer * result.inner), std::bit_floor(worthwhile));
  return std::max(parts, 1 + result.length / std::numeric_limits<Count>::max());
}

// Calls finish(task, sums) with the histogram of each part of each row.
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
      if (task > first) table.clear();
      const int64_t length = parts == 1 ? part_length : start(task + 1) - start(task);
      stream.take(length, [&](const auto& chunk) { table.add(chunk); });
      finish(task, table.totals());
    }
  });
}

// Writes `count` sums to `row` of the result, starting at `bin`.
template <typename Sum>
void write(const Bins& result, int64_t row, int64_t bin, int64_t count, const Sum* sums) {
  void* const to = result.inner == 1 ? result.at(row, bin, 0)
                                     : result.at(row / result.inner, bin, row % result.inner);
  narrow(kDtypeOf<Sum>, result.dtype, count, to, result.inner, sums);
}

template <typename Total, typename Sum>
void merge_parts(const Bins& result, int64_t row, int64_t parts, const Sum* partial) {
  at::parallel_for(0, result.bins, grain_for(parts), [&](int64_t first, int64_t last) {
    constexpr int64_t kStep = 512;
    for (; first < last; first += kStep) {
      const int64_t count = std::min(kStep, last - first);
      Total totals[kStep] = {};
      for (int64_t part = 0; part < parts; ++part) {
        const Sum* const sums = partial + part * result.bins + first;
        for (int64_t i = 0; i < count; ++i) totals[i] += sums[i];
      }
      write(result, row, first, count, totals);
    }
  });
}

template <typename Sum>
void fill_from_tables(const Bins& result, const Rows& source, int64_t parts) {
  const int64_t bins = result.bins;
  if (parts == 1) {
    return count_parts<Sum>(
        source, 1, [&](int64_t row, const Sum* sums) { write(result, row, 0, bins, sums); });
  }
  const std::unique_ptr<Sum[]> partial(new Sum[source.rows * parts * bins]);
  count_parts<Sum>(source, parts, [&](int64_t task, const Sum* sums) {
    std::copy_n(sums, bins, &partial[task * bins]);
  });
  const auto merge =
      kFloats.contains(result.dtype) ? merge_parts<double, Sum> : merge_parts<int64_t, Sum>;
  for (int64_t row = 0; row < source.rows; ++row) {
    merge(result, row, parts, &partial[row * parts * bins]);
  }
}

template <typename Sum>
void fill(const Bins& result, const at::TensorBase& ids, const at::TensorBase& weights,
          std::optional<int64_t> dim) {
  // Below kShortRow ids, zeroing and writing out a table costs more than it saves. From
  // kManyColumns on, reading one column at a time would fetch a cache line for each id.
  constexpr int64_t kShortRow = 64, kManyColumns = 32, kMaxCachedBytes = 1 << 20;
  const int64_t parts = parts_per_row<Sum>(result);
  const bool is_worthwhile = result.length >= std::max(kShortRow, result.bins / 2) &&
                             (parts > 1 || result.bins * int64_t{sizeof(Sum)} <= kMaxCachedBytes);
  const bool has_lines = result.inner >= kWideLine && ids.stride(-1) == 0;
  const bool uses_tables = is_worthwhile && result.inner < kManyColumns && !has_lines;

  at::DimVector order = dim ? logical_order(ids) : memory_order(ids);
  if (uses_tables && dim) std::rotate(order.begin() + *dim, order.begin() + *dim + 1, order.end());
  const Rows source(ids, weights, order, result.outer * result.inner, result.bins);
  if (uses_tables) return fill_from_tables<Sum>(result, source, parts);
  has_short_rows(result, source) ? fill_short_rows(result, source) : fill_windows(result, source);
}

}  // namespace

void fill_histograms(const at::TensorBase& out, const at::TensorBase& ids,
                     const at::TensorBase& weights, std::optional<int64_t> dim) {
  if (out.numel() == 0) return;
  if (ids.numel() == 0) return void(std::memset(out.mutable_data_ptr(), 0, out.nbytes()));
  // These come from sizes, not strides: in a caller's `out`, a dimension of size 1 may have any
  // stride.
  const int64_t bins = out.size(dim.value_or(0));
  const int64_t inner = c10::multiply_integers(out.sizes().slice(dim.value_or(0) + 1));
  const int64_t rows = out.numel() / bins;
  const Bins result{static_cast<std::byte*>(out.mutable_data_ptr()),
                    out.scalar_type(),
                    rows / inner,
                    bins,
                    inner,
                    ids.numel() / rows};
  const auto run = !weights.defined()        ? fill<Count>
                   : out.is_floating_point() ? fill<double>
                                             : fill<int64_t>;
  run(result, ids, weights, dim);
}

}  // namespace torch_ascend_ops::bincount
