// The forward pass for rows that would fill little of a register. A SIMT thread takes each row.
#pragma once

#include "ascend/queues.h"
#include "lanes/thread.h"
#include "ops/token_logprobs/ascend/tiling.h"
#include "ops/token_logprobs/formulas.h"

namespace torch_ascend_ops::token_logprobs {

using special::device::Lane;

constexpr uint32_t kRowThreads = ascend::kSimtFormulaThreads;

// -inf for a column that is forbidden, or not in the row. `bits` is the start of the row's mask.
SIMT_CALLEE Lane read_logit(GM_ADDR row, GM_ADDR bits, int32_t dtype, bool has_mask,
                            uint32_t covered, uint64_t column) {
  if (column >= covered || (has_mask && (bits[column / 8] >> column % 8 & 1) == 0))
    return kMinusInfinity;
  return LOAD_LANE(__gm__, dtype, row, column);
}

// The arguments from `batch_rows` on are those of Inputs.
__simt_vf__ __launch_bounds__(kRowThreads) inline void summarize_short_rows(
    __gm__ float* logprobs, __gm__ float* entropy, __gm__ float* statistics, GM_ADDR logits,
    GM_ADDR ids, GM_ADDR mask, uint64_t first, uint32_t count, uint64_t batch_rows, uint32_t length,
    uint64_t batch_pitch, uint64_t pitch, uint64_t mask_batch_pitch, uint64_t mask_pitch,
    uint32_t covered, float shrink, float reciprocal, int32_t dtype, uint32_t id_words,
    bool has_mask) {
  const Scale<float> scale{shrink, 0, reciprocal};
  for (uint32_t i = threadIdx.x; i < count; i += kRowThreads) {
    const uint64_t row = first + i;
    // The first matrix is usually the only one, and a 64-bit division is slow.
    const uint64_t batch = row < batch_rows ? 0 : row / batch_rows, top = row - batch * batch_rows;
    GM_ADDR x = logits + (batch * batch_pitch + top * pitch) * (dtype == ACL_FLOAT ? 4 : 2);
    GM_ADDR bits = mask + batch * mask_batch_pitch + top * mask_pitch;
    const int64_t id = id_words == 2 ? ((__gm__ int64_t*)ids)[row] : ((__gm__ int32_t*)ids)[row];
    Summary<Lane> summary{-special::kLargest<Lane>, 0, 0,
                          read_logit(x, bits, dtype, has_mask, covered, id)};
    for (uint32_t j = 0; j < covered; ++j)
      summary.largest = max(summary.largest, read_logit(x, bits, dtype, has_mask, covered, j));
    for (uint32_t j = 0; j < covered; ++j) {
      const Term<Lane> term =
          term_of(read_logit(x, bits, dtype, has_mask, covered, j), summary.largest, scale);
      summary.sum = summary.sum + term.weight;
      summary.weighted = fma(term.weight, term.z, summary.weighted);
    }
    const Outcome<Lane> outcome = outcome_of(summary, id, length, scale);
    logprobs[row] = outcome.logprob.value;
    entropy[row] = outcome.entropy.value;
    statistics[row * kStatistics + kLargest] = summary.largest.value;
    statistics[row * kStatistics + kSum] = outcome.sum.value;
    statistics[row * kStatistics + kMean] = outcome.mean.value;
  }
}

__global__ __vector__ void short_rows_kernel(GM_ADDR logprobs, GM_ADDR entropy, GM_ADDR statistics,
                                             GM_ADDR logits, GM_ADDR ids, GM_ADDR mask,
                                             ascend::Tiles rows, Inputs inputs) {
  for (ascend::TileCursor at(rows); at.count > 0; at.advance()) {
    asc_vf_call<summarize_short_rows>(
        dim3(kRowThreads), (__gm__ float*)logprobs, (__gm__ float*)entropy,
        (__gm__ float*)statistics, logits, ids, mask, at.begin, at.count, inputs.batch_rows,
        static_cast<uint32_t>(inputs.length), inputs.batch_pitch, inputs.pitch,
        inputs.mask_batch_pitch, inputs.mask_pitch, static_cast<uint32_t>(inputs.covered),
        inputs.scale.shrink, inputs.scale.reciprocal, inputs.dtype, inputs.id_words,
        inputs.has_mask);
  }
}

}  // namespace torch_ascend_ops::token_logprobs
