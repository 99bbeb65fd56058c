// A window is the part of the result that one task fills: several small slabs, or a strip of the
// columns of one, or a range of its bins. The task reads every id that might fall in it.
#include "ops/bincount/cpu/windows.h"

#include "common/dtypes.h"
#include "ops/bincount/cpu/accumulators.h"

namespace torch_ascend_ops::bincount {
namespace {

static_assert(kBatchSize * sizeof(int64_t) <= kBlockBytes);

// The size of a window. Those at an edge of the result are smaller.
struct WindowShape {
  int64_t ids(const Bins& result) const { return slabs * result.length * columns; }
  int64_t elements() const { return slabs * bins * columns; }

  int64_t slabs, bins, columns;
};

// With this many more bins than ids, zeroing is most of the work, so it must be done in memory
// order and not one narrow strip at a time.
bool is_mostly_zeros(const Bins& result) {
  return result.bins > 8 * result.length;
}

WindowShape choose_window_shape(const Bins& result) {
  constexpr int64_t kCachedElements = 16384, kSmallestRange = 1 << 15, kMaxRanges = 8;
  const int64_t threads = at::divup(at::get_num_threads(), result.outer);
  WindowShape shape{1, result.bins, result.inner};
  if (shape.ids(result) <= kBatchSize && shape.elements() <= kCachedElements) {
    shape.slabs = std::min(kBatchSize / shape.ids(result), kCachedElements / shape.elements());
    return shape;
  }
  const int64_t widest = is_mostly_zeros(result)
                             ? kBatchSize
                             : std::clamp<int64_t>(at::divup(result.inner, threads), 32, 512);
  shape.columns = std::min(result.inner, widest);
  const int64_t idle = threads / at::divup(result.inner, shape.columns);
  shape.bins =
      at::divup(result.bins, std::clamp<int64_t>(shape.elements() / kSmallestRange, 1,
                                                 std::clamp<int64_t>(idle, 1, kMaxRanges)));
  return shape;
}

// Converts ids and weights to offsets within a window and addends.
template <typename Sum>
class WindowReader {
 public:
  WindowReader(const Bins& result, const Rows& source, const WindowShape& shape)
      : result_(result),
        source_(source),
        by_lines_(result.inner >= kWideLine && source.ids.repeats() % result.inner == 0) {
    if (!source.weights) std::fill_n(addends_, std::min(kBatchSize, shape.ids(result)), 1);
  }

  // Accumulates into `sums` the window that starts at (slab, bin, column).
  template <typename Accumulator>
  void read(int64_t slab, int64_t bin, int64_t column, const WindowShape& window, int64_t pitch,
            Accumulator& sums) {
    const int64_t lines = window.slabs * result_.length;
    const int64_t step = std::min(lines, kBatchSize / window.columns);
    if (window.columns != columns_ || step > lines_) set_origins(window, step, pitch);
    for (int64_t line = 0; line < lines; line += step) {
      Tile tile{(slab * result_.length + line) * result_.inner + column, window.columns,
                std::min(step, lines - line), result_.inner};
      const Tile first_column{tile.begin, 1, tile.rows, tile.pitch};
      if (tile.width == tile.pitch) tile = {tile.begin, tile.count()};
      const Tile& ids = by_lines_ ? first_column : tile;
      int64_t count = ids.count();
      const bool all_inside = CPU_KERNEL(to_offsets)(
          source_.id_dtype, count, offsets_, source_.ids.read(ids, spare_),
          {origins_, static_cast<uint32_t>(bin), static_cast<uint32_t>(window.bins),
           static_cast<uint32_t>(pitch)});
      if (by_lines_) {
        add_lines(tile, count, window.columns, sums);
        continue;
      }
      const Sum* addends = read_addends(tile);
      if (!all_inside) {
        count = CPU_KERNEL(drop_outside)(count, offsets_, addends_, addends);
        addends = addends_;
      }
      std::fill_n(offsets_ + count, kPrefetchDistance, 0);
      sums.add(count, offsets_, addends);
    }
  }

 private:
  template <typename Accumulator>
  void add_lines(const Tile& tile, int64_t lines, int64_t width, Accumulator& sums) {
    // The lines of a strip are read one by one, which avoids packing them into a buffer.
    const auto add_each = [&](auto read) {
      const auto* const whole = tile.rows == 1 ? read(tile) : nullptr;
      for (int64_t i = 0; i < lines; ++i) {
        if (offsets_[i] == kOutside) continue;
        sums.add_line(offsets_[i], width,
                      whole ? whole + i * width : read(Tile{tile.begin + i * tile.pitch, width}));
      }
    };
    // Widening floats as they are added saves a pass.
    if constexpr (std::is_same_v<Accumulator, DenseAccumulator>) {
      if (source_.weight_dtype == c10::kFloat) {
        return add_each([&](const Tile& part) {
          return static_cast<const float*>(source_.weights->read(part, spare_));
        });
      }
    }
    add_each([&](const Tile& part) { return read_addends(part); });
  }

  // For each id of a batch, the offset of bin 0 of its histogram.
  void set_origins(const WindowShape& window, int64_t lines, int64_t pitch) {
    uint32_t* origin = origins_;
    for (int64_t line = 0, start = 0; line < lines; start += window.bins * pitch) {
      for (const int64_t end = std::min(lines, line + result_.length); line < end; ++line) {
        for (int64_t column = 0; column < (by_lines_ ? 1 : window.columns); ++column)
          *origin++ = start + column;
      }
    }
    columns_ = window.columns;
    lines_ = lines;
  }

  const Sum* read_addends(const Tile& tile) {
    if (!source_.weights) return addends_;
    const void* const weights = source_.weights->read(tile, spare_);
    if (source_.weight_dtype == kDtypeOf<Sum>) return static_cast<const Sum*>(weights);
    widen(source_.weight_dtype, kDtypeOf<Sum>, tile.count(), addends_, weights);
    return addends_;
  }

  Block spare_;
  alignas(64) Sum addends_[kBatchSize];
  alignas(64) uint32_t origins_[kBatchSize];
  alignas(64) uint32_t offsets_[kBatchSize + kPrefetchDistance];
  const Bins& result_;
  const Rows& source_;
  bool by_lines_;  // Whether all columns have the same ids, as in a sum of rows by segment.
  int64_t columns_ = 0, lines_ = 0;  // The shape that `origins_` was computed for.
};

template <typename Accumulator, typename... Arguments>
void fill_with(const Bins& result, const Rows& source, const WindowShape& shape,
               Arguments... arguments) {
  const int64_t strips = at::divup(result.inner, shape.columns);
  const int64_t ranges = at::divup(result.bins, shape.bins);
  const int64_t windows = at::divup(result.outer, shape.slabs) * ranges * strips;
  const int64_t grain = grain_for(shape.ids(result) + shape.elements() / 8);
  const bool zeroes_first = strips > 1 && is_mostly_zeros(result);
  if (zeroes_first) {
    const int64_t bytes =
        result.outer * result.bins * result.inner * c10::elementSize(result.dtype);
    at::parallel_for(0, bytes, 1 << 18, [&](int64_t begin, int64_t end) {
      std::memset(result.data + begin, 0, end - begin);
    });
  }
  at::parallel_for(0, windows, grain, [&](int64_t task, int64_t end) {
    WindowReader<typename Accumulator::Sum> reader(result, source, shape);
    Accumulator sums(arguments...);
    for (; task < end; ++task) {
      const int64_t slab = task / (strips * ranges) * shape.slabs;
      const int64_t bin = task / strips % ranges * shape.bins,
                    column = task % strips * shape.columns;
      const WindowShape window{std::min(shape.slabs, result.outer - slab),
                               std::min(shape.bins, result.bins - bin),
                               std::min(shape.columns, result.inner - column)};
      const Lines lines{result.at(slab, bin, column), window.slabs * window.bins, window.columns,
                        result.inner, zeroes_first};
      sums.start(lines);
      reader.read(slab, bin, column, window, Accumulator::pitch(lines), sums);
      sums.finish(lines);
    }
  });
}

void fill_and_round(const Bins& result, const Rows& source, WindowShape shape) {
  // Choose between a dense and a sparse accumulator. While the dense one fits in cache, six of its
  // doubles cost about as much as one sparse entry.
  const int64_t bins_per_id = shape.elements() <= 1 << 18 ? 6 : 1;
  const bool is_sparse = result.bins > bins_per_id * result.length;
  if (is_sparse && result.dtype == c10::kFloat) {
    return fill_with<SparseFloatAccumulator>(result, source, shape, shape.ids(result));
  }
  const int64_t most = std::min(shape.ids(result), shape.elements());
  if (is_sparse && most <= UINT16_MAX) {
    return fill_with<SparseAccumulator<uint16_t>>(result, source, shape, result.dtype, most);
  }
  // More ranges of bins need less scratch memory, but each rereads the ids.
  constexpr int64_t kLargeWindow = 1 << 20, kMaxRanges = 16;
  shape.bins = std::max(at::divup(result.bins, kMaxRanges),
                        at::divup(shape.bins, at::divup(shape.elements(), kLargeWindow)));
  fill_with<DenseAccumulator>(result, source, shape, result.dtype);
}

}  // namespace

void fill_windows(const Bins& result, const Rows& source) {
  const WindowShape shape = choose_window_shape(result);
  if (result.dtype == c10::kDouble) {
    fill_with<InPlaceAccumulator<double, double>>(result, source, shape);
  } else if (kFloats.contains(result.dtype)) {
    fill_and_round(result, source, shape);
  } else if (c10::elementSize(result.dtype) == 4) {
    fill_with<InPlaceAccumulator<int32_t, int64_t>>(result, source, shape);
  } else {
    fill_with<InPlaceAccumulator<int64_t, int64_t>>(result, source, shape);
  }
}

}  // namespace torch_ascend_ops::bincount
