// A piece is first staged in L1: widened to W, masked, and padded with -inf to whole vectors. Short
// rows are then transposed, so that each lane has a row of its own.
#include "ops/token_logprobs/cpu/kernel.h"

#include <math.h>  // Unlike <cmath>, it lets the formulas find log(float).

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <limits>

#include "cpu/simd/caches.h"
#include "cpu/simd/kernel.h"
#include "cpu/simd/select_bits.h"
#include "lanes/cpu.h"
#include "ops/token_logprobs/formulas.h"

namespace torch_ascend_ops::token_logprobs::CPU_CAPABILITY {
namespace {

namespace shared = torch_ascend_ops::CPU_CAPABILITY;
using special::CPU_CAPABILITY::Lanes;

constexpr int64_t kShortRow = kPiece / kMaxTileRows;
// A float sum drops terms below 6e-8 of itself, so it moves to a double after this many.
constexpr int64_t kStepsPerSum = 8;

template <typename W>
constexpr int64_t kWidth = Lanes<W>::kCount;
template <typename W>
constexpr c10::ScalarType kDtype = c10::CppTypeToScalarType<W>::value;

bool needs_double(const Call& call) {
  return call.dtype == c10::kDouble || !suits_float32(call.temperature);
}

double load_result(const Call& call, const void* data, int64_t i) {
  return call.dtype == c10::kDouble ? static_cast<const double*>(data)[i]
                                    : static_cast<const float*>(data)[i];
}

const char* row_of(const Call& call, const Logits& logits, int64_t row) {
  return static_cast<const char*>(logits.data) +
         row * logits.columns * c10::elementSize(call.dtype);
}

template <typename W>
void forbid(W* x, const uint8_t* bits, int64_t count) {
  using Word = std::conditional_t<sizeof(W) == 4, uint32_t, uint64_t>;
  constexpr auto kValue = std::bit_cast<Word>(W{kMinusInfinity});
  int64_t i = 0;
  for (; i + shared::kSelectStep <= count; i += shared::kSelectStep) {
    uint64_t step;
    std::memcpy(&step, bits + i / 8, 8);
    shared::select_step(reinterpret_cast<Word*>(x + i), reinterpret_cast<Word*>(x + i), step,
                        kValue);
  }
  for (; i < count; ++i) {
    const unsigned bit = bits[i >> 3] >> (i & 7) & 1;
    x[i] = std::bit_cast<W>(shared::choose(bit, std::bit_cast<Word>(x[i]), kValue));
  }
}

// Stages `rows` rows from `top`, and pads them to `padded` elements in all.
template <typename W>
void stage(W* x, const Call& call, const Logits& logits, int64_t top, int64_t rows,
           int64_t padded) {
  const int64_t columns = logits.columns, count = rows * columns;
  if (call.dtype == kDtype<W>) {
    std::memcpy(x, row_of(call, logits, top), count * sizeof(W));
  } else {
    shared::widen(call.dtype, kDtype<W>, count, x, row_of(call, logits, top));
  }
  std::fill(x + count, x + padded, kMinusInfinity);
  if (logits.masks == nullptr) return;
  const int64_t covered = std::clamp<int64_t>(call.covered - logits.first_column, 0, columns);
  for (int64_t row = 0; row < rows; ++row, x += columns) {
    if (covered > 0) forbid(x, logits.masks[top + row] + logits.first_column / 8, covered);
    std::fill(x + covered, x + columns, kMinusInfinity);
  }
}

template <typename W>
void unstage(void* out, const Call& call, const W* x, int64_t count) {
  if (call.dtype == kDtype<W>) {
    std::memcpy(out, x, count * sizeof(W));
  } else {
    shared::narrow(kDtype<W>, call.dtype, count, out, 1, x);
  }
}

template <typename W>
void transpose(W* out, const W* x, int64_t rows, int64_t columns) {
  shared::gather_rows(sizeof(W), out, {x, columns, 1, rows, columns});
}

// The place of a row's id in the piece, or -1.
int64_t place_of_id(const Logits& logits, int64_t row) {
  const int64_t id = logits.ids[row];
  const bool is_here = id >= logits.first_column && id - logits.first_column < logits.columns;
  return is_here ? id - logits.first_column : -1;
}

// Fetches the logits that follow a piece, a little at each step of the arithmetic on it.
template <typename W>
struct Prefetcher {
  Prefetcher(const Call& call, const Logits& logits, int64_t next_row)
      : next(row_of(call, logits, next_row)), bytes(kWidth<W> * c10::elementSize(call.dtype)) {}
  void fetch(int64_t step) const { shared::prefetch_ahead(next, bytes, step * bytes); }

  const char* next;
  int64_t bytes;
};

// The result is finite, so that -inf minus it is never NaN.
template <typename W>
[[gnu::flatten]] void find_largest(W* out, const W* x, int64_t steps) {
  Lanes<W> largest = std::numeric_limits<W>::lowest();
  for (int64_t i = 0; i < steps; ++i) largest = max(largest, Lanes<W>::load(x + i * kWidth<W>));
  largest.store(out);
}

template <typename W>
struct LaneSums {
  double sum[kWidth<W>] = {}, weighted[kWidth<W>] = {};
};

template <typename W>
[[gnu::flatten, gnu::noinline]] void add_terms(LaneSums<W>& sums, const W* x, int64_t steps,
                                               const Lanes<W> largest, const Scale<W> scale,
                                               const Prefetcher<W> ahead) {
  for (int64_t i = 0; i < steps;) {
    Lanes<W> sum = 0, weighted = 0;
    for (const int64_t end = std::min(i + kStepsPerSum, steps); i < end; ++i) {
      ahead.fetch(i);
      const auto [z, weight] = term_of(Lanes<W>::load(x + i * kWidth<W>), largest, scale);
      sum = sum + weight;
      weighted = fma(weight, z, weighted);
    }
    W lanes[2][kWidth<W>];
    sum.store(lanes[0]);
    weighted.store(lanes[1]);
    for (int j = 0; j < kWidth<W>; ++j) sums.sum[j] += lanes[0][j], sums.weighted[j] += lanes[1][j];
  }
}

// Folds the upper half onto the lower one, again and again, which the compiler vectorises.
template <int64_t Count, typename T, typename Combine>
T fold(T* lanes, Combine combine) {
  if constexpr (Count == 1) {
    return lanes[0];
  } else {
    for (int i = 0; i < Count / 2; ++i) lanes[i] = combine(lanes[i], lanes[i + Count / 2]);
    return fold<Count / 2>(lanes, combine);
  }
}

template <typename W>
double logit_of_id(const W* x, const Logits& logits, int64_t row) {
  const int64_t place = place_of_id(logits, row);
  return place < 0 ? kMinusInfinity : x[place];
}

template <typename W>
void summarize_long(const Call& call, const Logits& logits, Partial* out, int64_t step) {
  alignas(64) W x[kPiece], lanes[kWidth<W>];
  const int64_t steps = (logits.columns + kWidth<W> - 1) / kWidth<W>;
  const Scale<W> scale = scale_for<W>(call.temperature);
  for (int64_t row = 0; row < logits.rows; ++row) {
    stage(x, call, logits, row, 1, steps * kWidth<W>);
    find_largest(lanes, x, steps);
    const W largest = fold<kWidth<W>>(lanes, [](W a, W b) { return a > b ? a : b; });
    LaneSums<W> sums;
    add_terms<W>(sums, x, steps, largest, scale, {call, logits, row + 1});
    out[row * step] = {largest, fold<kWidth<W>>(sums.sum, std::plus()),
                       fold<kWidth<W>>(sums.weighted, std::plus()), logit_of_id(x, logits, row)};
  }
}

template <typename W>
void summarize_short(const Call& call, const Logits& logits, Partial* out, int64_t step) {
  alignas(64) W x[kShortRow * kWidth<W>], by_column[kShortRow * kWidth<W>], largest[kWidth<W>];
  const int64_t columns = logits.columns;
  const Scale<W> scale = scale_for<W>(call.temperature);
  for (int64_t top = 0; top < logits.rows; top += kWidth<W>) {
    const int64_t rows = std::min(kWidth<W>, logits.rows - top);
    stage(x, call, logits, top, rows, kWidth<W> * columns);
    transpose(by_column, x, kWidth<W>, columns);
    find_largest(largest, by_column, columns);
    LaneSums<W> sums;
    add_terms(sums, by_column, columns, Lanes<W>::load(largest), scale, {call, logits, top + rows});
    for (int64_t i = 0; i < rows; ++i) {
      out[(top + i) * step] = {largest[i], sums.sum[i], sums.weighted[i],
                               logit_of_id(x + i * columns, logits, top + i)};
    }
  }
}

Partial merge(const Partial* partials, int64_t pieces, const Scale<double>& scale) {
  if (pieces == 1) return *partials;
  Partial row{partials->largest, 0, 0, partials->chosen};
  for (const Partial* piece = partials; piece < partials + pieces; ++piece) {
    row.largest = std::max(row.largest, piece->largest);
    row.chosen = std::max(row.chosen, piece->chosen);
  }
  for (const Partial* piece = partials; piece < partials + pieces; ++piece) {
    const double z = std::max(shifted(piece->largest, row.largest, scale), -1e4);
    const double weight = exp(z);
    row.sum += weight * piece->sum;
    row.weighted += weight * (piece->weighted + z * piece->sum);
  }
  return row;
}

template <typename W, typename Result>
[[gnu::flatten]] void finish_rows(const Call call, const Partial* partials, const int64_t* ids,
                                  int64_t rows, int64_t pieces, const Results out) {
  const Scale<double> exact = scale_for(call.temperature);
  const Scale<W> scale = scale_for<W>(call.temperature);
  for (int64_t i = 0, at = out.top; i < rows; ++i, ++at) {
    const Partial row = merge(partials + i * pieces, pieces, exact);
    const Summary<W> summary{W(row.largest), W(row.sum), W(row.weighted), W(row.chosen)};
    const Outcome<W> outcome = outcome_of(summary, ids[i], call.length, scale);
    static_cast<Result*>(out.logprobs)[at] = outcome.logprob;
    static_cast<Result*>(out.entropy)[at] = outcome.entropy;
    Result* const saved = static_cast<Result*>(out.statistics) + at * kStatistics;
    saved[kLargest] = row.largest, saved[kSum] = outcome.sum, saved[kMean] = outcome.mean;
  }
}

// What the gradient needs of a row: as numbers, as arrays for several rows, or as lanes.
template <typename T>
struct Factors {
  T largest, constant, linear, chosen, place;
};

// Returns false if the row's gradient is 0.
bool read_factors(Factors<double>& out, const Call& call, const Logits& logits,
                  const Upstream& upstream, int64_t row) {
  const int64_t at = upstream.top + row;
  const auto statistic = [&](int which) {
    return load_result(call, upstream.statistics, at * kStatistics + which);
  };
  const Slopes<double> slopes = slopes_of(
      load_result(call, upstream.grad_logprobs, at), load_result(call, upstream.grad_entropy, at),
      logits.ids[row], call.length, statistic(kSum), statistic(kMean));
  out = {statistic(kLargest), slopes.constant, slopes.linear, slopes.chosen,
         static_cast<double>(place_of_id(logits, row))};
  return !slopes.is_zero;
}

// In place. `row.place` is the step at which a lane has its row's id.
template <typename W>
[[gnu::flatten, gnu::noinline]] void to_gradients(W* x, int64_t steps, const Factors<Lanes<W>> row,
                                                  const Scale<W> scale, const Prefetcher<W> ahead) {
  for (int64_t i = 0; i < steps; ++i, x += kWidth<W>) {
    ahead.fetch(i);
    const Lanes<W> chosen = select(row.place == static_cast<W>(i), row.chosen, 0);
    gradient_at(Lanes<W>::load(x), row.largest, row.constant, row.linear, chosen, scale).store(x);
  }
}

template <typename W>
void differentiate_long(const Call& call, const Logits& logits, const Upstream& upstream,
                        char* out) {
  alignas(64) W x[kPiece], places[kWidth<W>];
  const int64_t steps = (logits.columns + kWidth<W> - 1) / kWidth<W>;
  const int64_t size = c10::elementSize(call.dtype);
  for (int64_t row = 0; row < logits.rows; ++row, out += call.length * size) {
    Factors<double> f;
    if (!read_factors(f, call, logits, upstream, row)) {
      std::memset(out, 0, logits.columns * size);
      continue;
    }
    stage(x, call, logits, row, 1, steps * kWidth<W>);
    // Only the id's own lane gets a whole number.
    for (int i = 0; i < kWidth<W>; ++i) places[i] = (static_cast<W>(f.place) - i) / kWidth<W>;
    to_gradients<W>(x, steps,
                    {W(f.largest), W(f.constant), W(f.linear), W(f.chosen), Lanes<W>::load(places)},
                    scale_for<W>(call.temperature), {call, logits, row + 1});
    unstage(out, call, x, logits.columns);
  }
}

template <typename W>
void differentiate_short(const Call& call, const Logits& logits, const Upstream& upstream,
                         char* out) {
  alignas(64) W x[kShortRow * kWidth<W>], by_column[kShortRow * kWidth<W>];
  const int64_t columns = logits.columns;
  constexpr auto load = Lanes<W>::load;
  for (int64_t top = 0; top < logits.rows; top += kWidth<W>) {
    const int64_t rows = std::min(kWidth<W>, logits.rows - top);
    stage(x, call, logits, top, rows, kWidth<W> * columns);
    Factors<W[kWidth<W>]> all{};
    for (int64_t i = 0; i < rows; ++i) {
      Factors<double> f;
      if (!read_factors(f, call, logits, upstream, top + i))
        std::fill_n(x + i * columns, columns, kMinusInfinity);
      all.largest[i] = f.largest, all.constant[i] = f.constant, all.linear[i] = f.linear;
      all.chosen[i] = f.chosen, all.place[i] = f.place;
    }
    transpose(by_column, x, kWidth<W>, columns);
    to_gradients<W>(by_column, columns,
                    {load(all.largest), load(all.constant), load(all.linear), load(all.chosen),
                     load(all.place)},
                    scale_for<W>(call.temperature), {call, logits, top + rows});
    transpose(x, by_column, columns, kWidth<W>);
    unstage(out + top * columns * c10::elementSize(call.dtype), call, x, rows * columns);
  }
}

}  // namespace

void summarize(const Call& call, const Logits& logits, Partial* out, int64_t step) {
  if (call.length > kShortRow) {
    (needs_double(call) ? summarize_long<double> : summarize_long<float>)(call, logits, out, step);
  } else {
    (needs_double(call) ? summarize_short<double> : summarize_short<float>)(call, logits, out,
                                                                            step);
  }
}

void finish(const Call& call, const Partial* partials, const int64_t* ids, int64_t rows,
            int64_t pieces, const Results& out) {
  const auto run = call.dtype == c10::kDouble ? finish_rows<double, double>
                   : needs_double(call)       ? finish_rows<double, float>
                                              : finish_rows<float, float>;
  run(call, partials, ids, rows, pieces, out);
}

void differentiate(const Call& call, const Logits& logits, const Upstream& upstream, void* out) {
  const bool is_long = call.length > kShortRow;
  const auto run = needs_double(call)
                       ? (is_long ? differentiate_long<double> : differentiate_short<double>)
                       : (is_long ? differentiate_long<float> : differentiate_short<float>);
  run(call, logits, upstream, static_cast<char*>(out));
}

}  // namespace torch_ascend_ops::token_logprobs::CPU_CAPABILITY
