// Writes the records that the launches of the forward pass hand to each other.
#pragma once

#include "ops/token_logprobs/ascend/logits.h"

namespace torch_ascend_ops::token_logprobs {

// Takes the first `Count` lanes from `first`, and the others from `rest`.
template <uint32_t Count>
SIMD_CALLEE void put_before(Floats& rest, Floats& first) {
  uint32_t count = Count;
  Reg::MaskReg lanes = Reg::UpdateMask<float>(count);
  Reg::Select(rest, first, rest, lanes);
}

// Adds up the lanes of `sum` and of `weighted`. All lanes of the other two are the same.
SIMD_CALLEE void store_record(__ubuf__ float* block, Floats& sum, Floats& weighted, Floats& largest,
                              ascend::Words& chosen, Reg::MaskReg& all) {
  Reg::Reduce<Reg::ReduceType::SUM>(sum, sum, all);
  Reg::Reduce<Reg::ReduceType::SUM>(weighted, weighted, all);
  Reg::Duplicate(weighted, weighted, all);
  put_before<kRecordLargest + 1>((Floats&)chosen, largest);
  put_before<kRecordWeighted + 1>((Floats&)chosen, weighted);
  put_before<kRecordSum + 1>((Floats&)chosen, sum);
  uint32_t count = kRecordFloats;
  Reg::MaskReg fields = Reg::UpdateMask<float>(count);
  Reg::StoreAlign(block, (Floats&)chosen, fields);
}

// The last block is stored as a whole register, with a mask.
__aicore__ inline uint32_t floats_for_blocks(uint32_t blocks) {
  return (blocks - 1) * kBlockFloats + kFloatLanes;
}

// Sends a tile's records to column `piece` of a matrix with `pieces` records in each row.
__aicore__ inline void send_records(ascend::OutputQueue<float>& queue, GM_ADDR matrix, uint64_t row,
                                    uint32_t rows, uint64_t piece, uint64_t pieces) {
  queue.send_rows(matrix, (row * pieces + piece) * kRecordFloats,
                  {rows, kRecordFloats, pieces * kRecordFloats, kBlockFloats});
}

}  // namespace torch_ascend_ops::token_logprobs
