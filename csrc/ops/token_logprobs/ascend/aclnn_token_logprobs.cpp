#include <initializer_list>

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "include/ops/token_logprobs/aclnn.h"
#include "ops/token_logprobs/ascend/backward.h"
#include "ops/token_logprobs/ascend/forward.h"
#include "ops/token_logprobs/ascend/merge.h"
#include "ops/token_logprobs/ascend/short_rows.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::token_logprobs;

namespace {

// The arguments that both passes take.
struct Call {
  Call(const aclTensor* logits_given, const aclTensor* ids_given, double temperature,
       const aclTensor* bitmask)
      : logits(require_dtype(read_batch(logits_given), kRealDtypes)),
        mask(bitmask ? require_dtype(read_batch(bitmask), kIntegerDtypes) : Batch{}),
        ids(read_tensor(ids_given, {ACL_INT32, ACL_INT64})) {
    const uint64_t batches = logits.shape[0], rows = logits.shape[1], length = logits.shape[2];
    require(suits_float32(temperature));
    require(rows == 0 ? ids.count == 0 : ids.count % rows == 0 && ids.count / rows == batches);
    require(!bitmask || (mask.shape[0] == logits.shape[0] && mask.shape[1] == logits.shape[1]));
    const uint64_t bits = bitmask ? 8 * mask.element_size * mask.shape[2] : length;
    inputs = {ids.count,
              rows,
              length,
              logits.batch_pitch,
              logits.pitch,
              mask.batch_pitch * mask.element_size,
              mask.pitch * mask.element_size,
              std::min(length, bits),
              scale_for(static_cast<float>(temperature)),
              logits.dtype,
              static_cast<uint32_t>(ids.element_size / 4),
              bitmask != nullptr};
    // Kernels get a valid address even for what they do not read.
    if (logits.count == 0) logits.data = ids.data;
    if (mask.count == 0) mask.data = ids.data;
  }

  Tensor read_per_row(const aclTensor* descriptor, uint64_t floats = 1) const {
    const Tensor tensor = read_tensor(descriptor, {ACL_FLOAT});
    require(tensor.count == floats * ids.count);
    return tensor;
  }

  void require_apart(const Tensor& out, std::initializer_list<Tensor> others) const {
    for (const Tensor& other : others) require_no_overlap(out, other);
    for (const Tensor& input : {Tensor(logits), Tensor(mask), ids}) require_no_overlap(out, input);
  }

  RowTiles tiles(const Chip& chip, uint64_t element_bytes) const {
    constexpr uint64_t kOtherBytes = 6 << 10;  // For ids, factors and rounding.
    RowTiles made =
        make_logit_tiles(chip.with_ub(chip.ub_bytes - kOtherBytes), inputs, element_bytes);
    made.bypasses_l2 = chip.overflows_l2(std::min(logits.count, logits.span) * logits.element_size);
    return made;
  }

  Batch logits, mask;
  Tensor ids;
  Inputs inputs;
};

template <typename T>
Plan plan_forward(const Chip& chip, const Call& call, uint8_t* logprobs, uint8_t* entropy,
                  uint8_t* statistics) {
  uint8_t *const logits = call.logits.data, *const ids = call.ids.data;
  uint8_t* const mask = call.mask.data;
  const Inputs inputs = call.inputs;
  if (inputs.length <= kShortRow) {
    const Tiles rows = make_tiles(chip, inputs.rows, 1, kRowThreads);
    return {0, [=](uint8_t*, aclrtStream stream) {
              ASCEND_LAUNCH(short_rows_kernel, rows.cores, 0, stream, logprobs, entropy, statistics,
                            logits, ids, mask, rows, inputs);
            }};
  }
  const RowTiles tiles = call.tiles(chip, kBuffers * sizeof(T) + sizeof(float));
  Layout layout;
  std::vector<RowTiles> merges;
  std::vector<uint64_t> offsets;  // Of the records that each merge reads.
  for (uint64_t records = tiles.pieces; merges.empty() || records > 1;) {
    offsets.push_back(layout.add(inputs.rows * records * kRecordFloats * sizeof(float)));
    records = merges.emplace_back(make_record_tiles(chip, inputs.rows, records)).pieces;
  }
  return {layout.bytes(), [=](uint8_t* workspace, aclrtStream stream) {
            ASCEND_LAUNCH(summarize_kernel<T>, tiles.cores, 0, stream, workspace + offsets[0],
                          logits, ids, mask, tiles, inputs);
            for (size_t i = 0; i + 1 < merges.size(); ++i) {
              ASCEND_LAUNCH(merge_kernel, merges[i].cores, 0, stream, workspace + offsets[i + 1],
                            workspace + offsets[i], merges[i], inputs.scale);
            }
            ASCEND_LAUNCH(finish_kernel, merges.back().cores, 0, stream, logprobs, entropy,
                          statistics, workspace + offsets.back(), ids, merges.back(), inputs.scale,
                          inputs.id_words);
          }};
}

template <typename T>
Plan plan_backward(const Chip& chip, const Call& call, uint8_t* out, uint8_t* grad_logprobs,
                   uint8_t* grad_entropy, uint8_t* statistics) {
  uint8_t *const logits = call.logits.data, *const ids = call.ids.data;
  uint8_t* const mask = call.mask.data;
  const Inputs inputs = call.inputs;
  const RowTiles tiles = call.tiles(chip, 2 * kBuffers * sizeof(T));
  return {0, [=](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(gradient_kernel<T>, tiles.cores, 0, stream, out, grad_logprobs,
                          grad_entropy, statistics, logits, ids, mask, tiles, inputs);
          }};
}

}  // namespace

aclnnStatus aclnnTokenLogprobsCustomGetWorkspaceSize(const aclTensor* logits, const aclTensor* ids,
                                                     double temperature, const aclTensor* bitmask,
                                                     aclTensor* logprobs, aclTensor* entropy,
                                                     aclTensor* statistics, uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Call call(logits, ids, temperature, bitmask);
    const Tensor first = call.read_per_row(logprobs), second = call.read_per_row(entropy);
    const Tensor saved = call.read_per_row(statistics, kStatistics);
    call.require_apart(first, {second, saved});
    call.require_apart(second, {saved});
    call.require_apart(saved, {});
    if (first.count == 0) return Plan{};
    const auto plan = call.logits.dtype == ACL_FLOAT  ? plan_forward<float>
                      : call.logits.dtype == ACL_BF16 ? plan_forward<bfloat16_t>
                                                      : plan_forward<half>;
    return plan(chip, call, first.data, second.data, saved.data);
  });
}

aclnnStatus aclnnTokenLogprobsBackwardCustomGetWorkspaceSize(
    const aclTensor* gradLogprobs, const aclTensor* gradEntropy, const aclTensor* statistics,
    const aclTensor* logits, const aclTensor* ids, double temperature, const aclTensor* bitmask,
    aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Call call(logits, ids, temperature, bitmask);
    const Tensor first = call.read_per_row(gradLogprobs), second = call.read_per_row(gradEntropy);
    const Tensor saved = call.read_per_row(statistics, kStatistics);
    const Tensor to = read_tensor(out, {call.logits.dtype});
    require(to.shape == call.logits.shape);
    call.require_apart(to, {first, second, saved});
    if (to.count == 0) return Plan{};
    const auto plan = to.dtype == ACL_FLOAT  ? plan_backward<float>
                      : to.dtype == ACL_BF16 ? plan_backward<bfloat16_t>
                                             : plan_backward<half>;
    return plan(chip, call, to.data, first.data, second.data, saved.data);
  });
}

DEFINE_PHASE_TWO(TokenLogprobs)
DEFINE_PHASE_TWO(TokenLogprobsBackward)
