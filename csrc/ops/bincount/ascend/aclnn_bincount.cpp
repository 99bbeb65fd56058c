#include "include/ops/bincount/aclnn.h"

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/bincount/ascend/bins.h"
#include "ops/bincount/ascend/merge.h"
#include "ops/bincount/ascend/strategy.h"
#include "ops/bincount/limits.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::bincount;

namespace {

Encoding encoding_of(const Tensor& tensor) {
  const Encoding bytes = tensor.element_size;
  switch (tensor.dtype) {
    case ACL_BOOL:
      return bytes | kBool;
    case ACL_INT8:
    case ACL_INT16:
    case ACL_INT32:
    case ACL_INT64:
      return bytes | kSigned;
    case ACL_BF16:
      return bytes | 7 << kFractionBitsShift;
    case ACL_FLOAT16:
      return bytes | 10 << kFractionBitsShift;
    case ACL_FLOAT:
      return bytes | 23 << kFractionBitsShift;
    default:
      return bytes;
  }
}

// The most bits per fixed-point weight for which a sum of `length` weights cannot overflow.
int32_t precision_for(uint64_t length) {
  int32_t precision = 62;
  for (; length > 0; length /= 2) --precision;
  return precision;
}

template <Sum S>
Plan plan_sums(const Chip& chip, uint8_t* out, uint8_t* ids, uint8_t* weights, Problem problem) {
  constexpr uint64_t kWord = sizeof(uint32_t);
  problem.ids_are_slots = problem.slots == problem.bins && (problem.id_encoding & kBytesMask) == 4;
  problem.weights_are_words =
      S == kCount || (problem.weight_encoding & kBytesMask) == sizeof(Word<S>);
  const uint64_t id_bytes = Reader<S>::bytes_per_id(problem);
  const Footprint needs{id_bytes,
                        id_bytes + kGroupingBytesPerId<S>,
                        kCounterWords * kWord,
                        kPlanes<S> * kWord,
                        Reader<S>::bytes_per_id(problem, false),
                        kLaneWordsPerBin * kWord,
                        S == kSumFloat ? range_bytes(chip.cores) : 0};
  Tiling tiling = make_tiling(chip, problem, needs);
  const uint64_t weight_bytes = problem.weight_encoding & kBytesMask;
  Tiles range_tiles{};
  if (tries_exact_sums(problem, tiling)) {
    // Small tiles leave little to do after the last copy.
    range_tiles = make_tiles(chip.with_ub(kBuffers * kLargestTile * kWord), problem.ids,
                             kBuffers * weight_bytes);
    range_tiles.bypasses_l2 = chip.overflows_l2(problem.ids * weight_bytes);
    tiling.range_cores = range_tiles.cores;
  }
  const uint64_t tiles = ceil_div(problem.ids, tiling.tile);
  const uint32_t grouping_cores = std::min(chip.cores, tiles);

  Layout workspace;
  workspace.add(uint64_t{tiling.partials} * tiling.pitch * needs.slot_bytes);
  Offsets offsets{};
  offsets.ranges = workspace.add(tiling.range_cores * kRangeEnds * kWord);
  if (tiling.groups > 0) {
    offsets = {offsets.ranges,
               workspace.add(S == kCount ? 0 : problem.ids * sizeof(Word<S>)),
               workspace.add(problem.ids * kWord),
               workspace.add(tiles * tiling.groups * kWord),
               workspace.add(grouping_cores * tiling.groups * kWord),
               workspace.add(tiling.groups * kWord),
               workspace.add(tiling.partials * kJobWords * kWord)};
  }
  const uint32_t ub_bytes = chip.simt_ub_bytes();
  return {workspace.bytes(), [=](uint8_t* scratch, aclrtStream stream) {
            if (tiling.range_cores > 0 && weight_bytes == kWord) {
              ASCEND_LAUNCH(range_kernel<uint32_t>, tiling.range_cores, 0, stream,
                            scratch + offsets.ranges, weights, range_tiles);
            } else if (tiling.range_cores > 0) {
              ASCEND_LAUNCH(range_kernel<uint16_t>, tiling.range_cores, 0, stream,
                            scratch + offsets.ranges, weights, range_tiles);
            }
            if (tiling.groups > 0) {
              ASCEND_LAUNCH(group_kernel<S>, grouping_cores, ub_bytes, stream, scratch, ids,
                            weights, problem, tiling, offsets);
            }
            if (tiling.quota > 0) {
              ASCEND_LAUNCH(jobs_kernel, 1, ub_bytes, stream, scratch,
                            grouping_cores * tiling.groups, tiling, offsets);
            }
            ASCEND_LAUNCH(table_kernel<S>, tiling.cores, ub_bytes, stream, out, scratch, ids,
                          weights, problem, tiling, offsets);
            if (tiling.partials > 0) {
              ASCEND_LAUNCH(merge_kernel<S>, tiling.merging_cores, ub_bytes, stream, out, scratch,
                            problem, tiling, offsets);
            }
          }};
}

Plan plan_bincount(const Chip& chip, const Tensor& ids, const aclTensor* weight_descriptor,
                   size_t dim, const Tensor& out) {
  const Tensor weights = weight_descriptor ? read_tensor(weight_descriptor, kWeightDtypes) : ids;
  const bool is_float = encoding_of(weights) >> kFractionBitsShift != 0;
  const bool keeps_dtype = weight_descriptor && (is_float || weights.element_size >= 4);
  const bool is_widest = out.dtype == (is_float ? ACL_FLOAT : ACL_INT64);
  require((is_widest || (keeps_dtype && out.dtype == weights.dtype)) && weights.shape == ids.shape);
  require(dim < ids.shape.size() && out.shape.size() == ids.shape.size() && out.count <= kMaxBins);
  uint64_t inner = 1;
  for (size_t d = 0; d < ids.shape.size(); ++d) {
    require(d == dim || out.shape[d] == ids.shape[d]);
    if (d > dim) inner *= ids.shape[d];
  }
  require_no_overlap(out, ids);
  require_no_overlap(out, weights);
  if (out.count == 0) return {};

  Problem problem{};
  problem.ids = ids.count;
  problem.slab_ids = ids.shape[dim] * inner;
  problem.slots = out.count;
  problem.slab_slots = out.shape[dim] * inner;
  problem.bins = out.shape[dim];
  problem.inner = inner;
  problem.id_encoding = encoding_of(ids);
  problem.weight_encoding = weight_descriptor ? encoding_of(weights) : 0;
  problem.out_encoding = encoding_of(out);
  problem.precision = precision_for(ids.shape[dim]);
  const auto plan = !weight_descriptor       ? plan_sums<kCount>
                    : is_float               ? plan_sums<kSumFloat>
                    : out.dtype == ACL_INT32 ? plan_sums<kSum32>
                                             : plan_sums<kSum64>;
  return plan(chip, out.data, ids.data, weights.data, problem);
}

Plan plan_bins(const Chip& chip, const Tensor& out, const Tensor& ids, uint64_t minlength) {
  const Chip rest = chip.with_ub(chip.simt_ub_bytes() - kPerThreadBytes);
  const Tiles tiles = make_tiles(rest, ids.count, kBuffers * ids.element_size);
  const uint32_t ub_bytes = chip.simt_ub_bytes();
  const uint64_t increment = ids.count > 0 ? 1 : 0;
  const bool merges = tiles.cores > 1;
  return {merges ? tiles.cores * sizeof(int64_t) : 0, [=](uint8_t* per_core, aclrtStream stream) {
            ASCEND_LAUNCH(bins_kernel, merges ? tiles.cores : 1, ub_bytes, stream,
                          merges ? per_core : out.data, ids.data, encoding_of(ids), increment,
                          minlength, tiles);
            if (merges) {
              ASCEND_LAUNCH(bins_kernel, 1, ub_bytes, stream, out.data, per_core,
                            Encoding{sizeof(int64_t) | kSigned}, uint64_t{0}, minlength,
                            make_tiles(rest, tiles.cores, kBuffers * sizeof(int64_t)));
            }
          }};
}

}  // namespace

aclnnStatus aclnnBincountCustomGetWorkspaceSize(const aclTensor* input, const aclTensor* weights,
                                                int64_t dim, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    return plan_bincount(chip, read_tensor(input, kBoolAndIntegerDtypes), weights, dim,
                         read_tensor(out));
  });
}

DEFINE_PHASE_TWO(Bincount)

aclnnStatus aclnnBincountBinsCustomGetWorkspaceSize(const aclTensor* input, int64_t minlength,
                                                    aclTensor* out, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor ids = read_tensor(input, kBoolAndIntegerDtypes);
    const Tensor bins = read_tensor(out, {ACL_INT64});
    require(bins.count == 1 && minlength >= 0);
    require_no_overlap(bins, ids);
    return plan_bins(chip, bins, ids, minlength);
  });
}

DEFINE_PHASE_TWO(BincountBins)
