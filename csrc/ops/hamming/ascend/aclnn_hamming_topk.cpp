#include "include/ops/hamming/aclnn.h"

#include "ascend/launch.h"
#include "ops/hamming/ascend/codes.h"
#include "ops/hamming/ascend/nearest.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::hamming;

namespace {

// Limits which codes a search may return.
struct Filter {
  Matrix mask;  // Empty if there is none.
  uint32_t max_distance;
};

// Splits the database into parts, and sets the block and tile sizes of `tiling` to match.
Search make_search(const Chip& chip, Tiling& tiling, uint64_t k, uint64_t first_index,
                   const Filter& filter) {
  // With at least this many queries in a block, 256-bit codes cost under 2 bytes of reads per pair.
  constexpr uint64_t kSmallestBlock = 20;
  // A part with fewer word comparisons than this does not pay for the launch that merges the parts.
  constexpr uint64_t kSmallestPart = 1 << 16;

  Search search{};
  search.first_index = first_index;
  search.max_distance = filter.max_distance;
  search.mask_pitch = filter.mask.pitch;
  search.has_mask = filter.mask.count > 0;
  search.index_bits = __builtin_clz(8 * tiling.bytes | 8);
  search.run = std::min(k, kLongestRun);
  const uint64_t row_words = 2 * round_up(search.run, kCodesPerRegister) + kLeadingZeros;
  // Leaves one register of UB, since stores of whole registers may run past the end of the last
  // buffer.
  const Chip rest{chip.cores, chip.ub_bytes - kRegisterBytes};
  tiling.block = even_block(tiling.rows, search.run <= 64 && tiling.chunk <= 64 ? 64 : 24);
  const uint64_t mask_bytes = search.has_mask ? kBuffers : 0;
  fit_tile(tiling, rest, sizeof(uint32_t) + (search.mask_pitch > 0 ? mask_bytes : 0),
           row_words * sizeof(uint32_t), mask_bytes);

  const uint64_t blocks = ceil_div(tiling.rows, tiling.block);
  // Picking three neighbours costs about as much as comparing a word.
  const uint64_t words =
      (tiling.block + 2) * tiling.lanes * (tiling.bytes / 4 + search.run / 3 + 2);
  const uint64_t parts =
      std::max<uint64_t>(std::min(chip.cores / blocks, words / kSmallestPart), 1);
  const uint64_t even = ceil_div(tiling.rows, round_up(blocks, chip.cores / parts));
  tiling.block = std::min<uint64_t>(tiling.block, std::max(even, kSmallestBlock));

  const uint64_t lanes = std::max<uint64_t>(tiling.lanes, 1);  // An empty database is one part.
  search.part = std::min({round_up(ceil_div(lanes, parts), kCodesPerRegister),
                          (uint64_t{1} << search.index_bits) - 1,
                          k > kLongestRun ? kLongestRun : UINT64_MAX});
  search.parts = ceil_div(lanes, search.part);
  search.run = std::min<uint64_t>(search.run, search.part);
  // Extra runs hold the results of earlier calls, or pad the result if the parts are too short.
  const bool has_more = first_index > 0 || search.parts * search.run < k;
  const uint64_t runs = search.parts + (has_more ? ceil_div(k, search.run) : 0);
  require(runs <= INT32_MAX && (first_index + tiling.lanes) >> (32 + search.index_bits) == 0);
  search.runs = runs;
  return search;
}

std::vector<Merge> list_merges(uint64_t queries, uint32_t runs, uint32_t length, uint64_t k) {
  std::vector<Merge> merges;
  while (runs > 1) {
    // Short runs get a larger fan-in, because searching them costs less than another launch.
    const uint32_t fan_in = std::min(runs, length <= 64 ? 9u : 3u), groups = ceil_div(runs, fan_in);
    require(queries <= INT32_MAX / (uint64_t{groups} * fan_in * length));
    merges.push_back({runs, length, fan_in, groups, std::min<uint32_t>(k, fan_in * length)});
    runs = groups;
    length = merges.back().kept;
  }
  return merges;
}

Plan plan_nearest(const Chip& chip, const Codes& codes, const Filter& filter, uint64_t first_index,
                  const Tensor& distances, const Tensor& indices) {
  const uint64_t queries = codes.a.shape[0], k = indices.shape[1];
  Tiling tiling = make_tiling(queries, codes.b.shape[0], codes.bytes);
  const Search search = make_search(chip, tiling, k, first_index, filter);
  const std::vector<Merge> merges = list_merges(queries, search.runs, search.run, k);

  // The merges ping-pong between two buffers.
  uint64_t keys[2] = {};
  for (size_t i = 0; i < merges.size(); ++i)
    keys[i % 2] = std::max(keys[i % 2], queries * merges[i].runs * merges[i].length);
  const uint32_t cores = balanced_cores(chip, ceil_div(queries, tiling.block) * search.parts);
  const uint32_t ub_bytes = chip.simt_ub_bytes(), index_bits = 32 + search.index_bits;
  const auto cores_for_keys = [=](uint64_t count) {
    return static_cast<uint32_t>(std::min(chip.cores, ceil_div(count, kThreads)));
  };
  return {
      (keys[0] + keys[1]) * sizeof(uint64_t), [=](uint8_t* scratch, aclrtStream stream) {
        // The last launch writes the result, whose indices take the place of keys.
        const auto array = [&](size_t i) {
          return i == merges.size() ? indices.data : scratch + i % 2 * keys[0] * sizeof(uint64_t);
        };
        if (search.runs > search.parts) {
          const uint32_t pitch = search.runs * search.run, fresh = search.parts * search.run;
          ASCEND_LAUNCH(reload_kernel, cores_for_keys(indices.count), 0, stream,
                        scratch + fresh * sizeof(uint64_t), distances.data, indices.data,
                        index_bits, static_cast<uint32_t>(queries),
                        static_cast<uint32_t>(first_index > 0 ? k : 0), pitch - fresh, pitch);
        }
        ASCEND_LAUNCH(nearest_kernel, cores, ub_bytes, stream, array(0), distances.data,
                      codes.a.data, codes.b.data, search.has_mask ? filter.mask.data : codes.b.data,
                      tiling, search);
        for (size_t i = 0; i < merges.size(); ++i) {
          const uint32_t count = queries * merges[i].groups * merges[i].fan_in * merges[i].length;
          ASCEND_LAUNCH(merge_kernel, cores_for_keys(count), 0, stream, array(i + 1),
                        distances.data, array(i), index_bits, count, merges[i]);
        }
      }};
}

}  // namespace

aclnnStatus aclnnHammingTopkCustomGetWorkspaceSize(const aclTensor* queries,
                                                   const aclTensor* database, const aclTensor* mask,
                                                   int32_t maxDistance, int64_t firstIndex,
                                                   aclTensor* distances, aclTensor* indices,
                                                   uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Codes codes(queries, database);
    const Tensor out_distances = codes.read_result(distances, ACL_INT32);
    const Tensor out_indices = codes.read_result(indices, ACL_INT64);
    const Matrix flags = mask ? read_matrix(mask, {ACL_BOOL}) : Matrix{};
    require(firstIndex >= 0 && maxDistance >= 0 && out_indices.shape == out_distances.shape &&
            out_indices.shape[1] <= INT32_MAX);
    require(!mask || (flags.shape[1] == codes.b.shape[0] &&
                      (flags.rows() == 1 || flags.shape[0] == out_indices.shape[0])));
    require_no_overlap(out_distances, out_indices);
    require_no_overlap(out_distances, flags);
    require_no_overlap(out_indices, flags);
    if (out_indices.count == 0) return Plan{};
    return plan_nearest(chip, codes, {flags, static_cast<uint32_t>(maxDistance)}, firstIndex,
                        out_distances, out_indices);
  });
}

DEFINE_PHASE_TWO(HammingTopk)
