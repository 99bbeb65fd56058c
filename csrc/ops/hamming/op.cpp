#include "ops/hamming/op.h"

#include <ATen/Parallel.h>

#include <memory>
#include <span>

#include "cpu/definition.h"
#include "ops/hamming/code_reader.h"
#include "ops/hamming/nearest.h"

namespace torch_ascend_ops::hamming {
namespace {

// The most queries and codes in a tile, whose distances fit the second-level cache.
constexpr int64_t kTileQueries = 128;
constexpr int64_t kTileCodes = 256;

// How many pairs of these codes repay waking a thread.
int64_t pairs_per_thread(const at::Tensor& codes) {
  return at::divup(1 << 18, 8 + codes.size(1) * codes.element_size());
}

void fill_distances(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b) {
  if (out.numel() == 0) return;
  const int64_t rows = a.size(0), columns = b.size(0);
  const int64_t height = CodeReader(a).rows_at_once(std::min(rows, kTileQueries));
  const int64_t width = CodeReader(b).rows_at_once(std::min(columns, kTileCodes));
  const int64_t across = at::divup(columns, width), tiles = at::divup(rows, height) * across;
  auto* const data = out.mutable_data_ptr<int32_t>();
  at::parallel_for(0, tiles, at::divup(pairs_per_thread(a), height * width),
                   [&](int64_t tile, int64_t end) {
                     CodeReader a_reader(a), b_reader(b);
                     for (Codes queries{}; tile < end; ++tile) {
                       const int64_t top = tile / across * height, left = tile % across * width;
                       if (left == 0 || queries.count == 0)
                         queries = a_reader.read(top, std::min(height, rows - top));
                       CPU_KERNEL(distances)(data + top * columns + left, columns, queries,
                                             b_reader.read(left, std::min(width, columns - left)));
                     }
                   });
}

// Leaves at `heaps` the keys of the k nearest of the database's rows [begin, end), for each query.
void search(int64_t* heaps, int64_t k, const Codes& queries, const at::Tensor& database,
            int64_t begin, int64_t end) {
  const Keys keys(database.size(0));
  const auto find_below = CPU_KERNEL(find_below);
  CodeReader reader(database);
  const int64_t width = reader.rows_at_once(std::min(end - begin, kTileCodes));
  const auto tile = std::make_unique_for_overwrite<int32_t[]>(queries.count * width);
  for (int64_t first = begin; first < end; first += width) {
    const int64_t count = std::min(width, end - first);
    CPU_KERNEL(distances)(tile.get(), width, queries, reader.read(first, count));
    for (int64_t i = 0; i < queries.count; ++i) {
      Nearest nearest(heaps + i * k, k, std::min(k, first - begin));
      const int32_t* const row = &tile[i * width];
      for (int64_t j = 0; (j += find_below(row + j, count - j, nearest.limit(keys))) < count; ++j) {
        nearest.offer(keys.make(row[j], first + j));
      }
    }
  }
}

// With few queries the threads share the database instead, if the extra heaps are small.
int64_t count_parts(const at::Tensor& queries, int64_t rows, int64_t k) {
  constexpr int64_t kMostExtraKeys = 1 << 21;
  const int64_t count = queries.size(0), threads = at::get_num_threads();
  if (count >= 16 * threads) return 1;
  const int64_t least_rows = std::max({k, kTileCodes, pairs_per_thread(queries) / count});
  return std::clamp<int64_t>(std::min(rows / least_rows, 1 + kMostExtraKeys / (count * k)), 1,
                             threads);
}

void fill_nearest(const TwoTensors& out, const at::Tensor& queries, const at::Tensor& database,
                  c10::SymInt) {
  const auto& [distances, indices] = out;
  if (indices.numel() == 0) return;
  const int64_t count = queries.size(0), rows = database.size(0), k = indices.size(1);
  const int64_t parts = count_parts(queries, rows, k);
  // The first part's heaps lie in the result.
  int64_t* const result = indices.mutable_data_ptr<int64_t>();
  std::vector<int64_t> extra((parts - 1) * count * k);
  const auto heap = [&](int64_t part, int64_t query) {
    return part == 0 ? result + query * k : &extra[((part - 1) * count + query) * k];
  };

  const int64_t grain = at::divup(pairs_per_thread(queries), rows / parts);
  at::parallel_for(0, parts * count, grain, [&](int64_t task, int64_t end) {
    CodeReader reader(queries);
    while (task < end) {
      const int64_t part = task / count, first = task % count;
      const int64_t group =
          reader.rows_at_once(std::min({kTileQueries, end - task, count - first}));
      search(heap(part, first), k, reader.read(first, group), database, rows * part / parts,
             rows * (part + 1) / parts);
      task += group;
    }
  });

  const Keys keys(rows);
  int32_t* const lengths = distances.mutable_data_ptr<int32_t>();
  at::parallel_for(0, count, at::divup(1024, parts * k), [&](int64_t query, int64_t end) {
    for (; query < end; ++query) {
      Nearest nearest(heap(0, query), k, k);
      for (int64_t part = 1; part < parts; ++part) {
        for (const int64_t key : std::span(heap(part, query), k)) nearest.offer(key);
      }
      std::sort(heap(0, query), heap(0, query) + k);
      for (int64_t i = query * k; i < (query + 1) * k; ++i) {
        lengths[i] = keys.distance(result[i]);
        result[i] = keys.index(result[i]);
      }
    }
  });
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<Distance, fill_distances>::define(m, "Tensor a, Tensor b",
                                               TORCH_FN(Distance::check_and_call));
  Definition<TopK, fill_nearest>::define(m, "Tensor queries, Tensor database, SymInt k",
                                         TORCH_FN(TopK::check_and_call));
}

}  // namespace torch_ascend_ops::hamming
