#include "include/ops/hamming/aclnn.h"

#include "ascend/launch.h"
#include "ops/hamming/ascend/counting.h"
#include "ops/hamming/ascend/picking.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::hamming;

namespace {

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
  const uint64_t rows = codes.b.shape[0];
  const Keys keys{first_index, static_cast<uint32_t>(__builtin_clz(8 * codes.bytes | 8))};
  const RunMaker maker = searches_by_counting(k, rows) ? plan_counting(chip, codes, filter, keys, k)
                                                       : plan_picking(chip, codes, filter, keys, k);
  // Extra runs hold the results of earlier calls, or pad the result if the runs are too short.
  const uint64_t fresh = maker.runs * maker.length;
  const uint64_t runs = maker.runs + (first_index > 0 || fresh < k ? ceil_div(k, maker.length) : 0);
  const uint64_t pitch = runs * maker.length;
  const uint32_t index_bits = 32 + keys.index_bits;
  require(runs <= INT32_MAX && (first_index + rows) >> index_bits == 0);
  const std::vector<Merge> merges = list_merges(queries, runs, maker.length, k);

  // The merges ping-pong between two buffers, which follow the method's own workspace.
  uint64_t counts[2] = {};
  for (size_t i = 0; i < merges.size(); ++i)
    counts[i % 2] = std::max(counts[i % 2], queries * merges[i].runs * merges[i].length);
  const uint64_t start = round_up(maker.workspace_bytes, sizeof(uint64_t));
  const auto cores_for_keys = [=](uint64_t count) {
    return static_cast<uint32_t>(std::min(chip.cores, ceil_div(count, kThreads)));
  };
  const auto launch = [=](uint8_t* scratch, aclrtStream stream) {
    // The last launch writes the result, whose indices take the place of keys.
    const auto array = [&](size_t i) {
      return i == merges.size() ? indices.data
                                : scratch + start + i % 2 * counts[0] * sizeof(uint64_t);
    };
    if (runs > maker.runs) {
      ASCEND_LAUNCH(reload_kernel, cores_for_keys(indices.count), 0, stream,
                    array(0) + fresh * sizeof(uint64_t), distances.data, indices.data, index_bits,
                    static_cast<uint32_t>(queries), static_cast<uint32_t>(first_index > 0 ? k : 0),
                    static_cast<uint32_t>(pitch - fresh), static_cast<uint32_t>(pitch));
    }
    maker.launch(scratch, array(0), distances.data, pitch, stream);
    for (size_t i = 0; i < merges.size(); ++i) {
      const uint32_t count = queries * merges[i].groups * merges[i].fan_in * merges[i].length;
      ASCEND_LAUNCH(merge_kernel, cores_for_keys(count), 0, stream, array(i + 1), distances.data,
                    array(i), index_bits, count, merges[i]);
    }
  };
  return {start + (counts[0] + counts[1]) * sizeof(uint64_t), launch};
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
