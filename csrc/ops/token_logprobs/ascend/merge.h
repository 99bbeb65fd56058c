// The later launches of the forward pass. Each merges up to 64 records of a row into one, and the
// last turns that into the results.
#pragma once

#include "ops/token_logprobs/ascend/records.h"
#include "ops/token_logprobs/statistics.h"

namespace torch_ascend_ops::token_logprobs {

// Each lane takes one of a row's `count` records.
__simd_vf__ inline void merge_rows(__ubuf__ float* merged, __ubuf__ float* records, uint32_t pitch,
                                   uint32_t count, float shrink_by, float reciprocal,
                                   uint16_t rows) {
  Reg::MaskReg all = Reg::CreateMask<float>(), used = Reg::UpdateMask<float>(count);
  ascend::Words starts, chosen;
  Floats shrink, z, sum, weighted, largest, offset, weight;
  Reg::Duplicate(shrink, shrink_by);
  Reg::Arange((Reg::RegTensor<int32_t>&)starts, 0);
  Reg::Muls(starts, starts, kRecordFloats, all);
  for (uint16_t row = 0; row < rows; ++row) {
    gather_field(z, records + row * pitch, starts, kRecordLargest, used);
    gather_field(sum, records + row * pitch, starts, kRecordSum, used);
    gather_field(weighted, records + row * pitch, starts, kRecordWeighted, used);
    gather_field((Floats&)chosen, records + row * pitch, starts, kRecordChosen, used);
    Reg::Reduce<Reg::ReduceType::MIN>(chosen, chosen, used);
    Reg::Duplicate(chosen, chosen, all);
    Reg::Reduce<Reg::ReduceType::MAX>(largest, z, used);
    Reg::Duplicate(largest, largest, all);
    make_offset(offset, largest, shrink, all);
    weigh(weight, z, offset, shrink, reciprocal, used);
    Reg::MulAddDst(weighted, sum, z, used);
    Reg::Mul(weighted, weighted, weight, used);
    Reg::Mul(sum, sum, weight, used);
    store_record(merged + row * kBlockFloats, sum, weighted, largest, chosen, all);
  }
}

// Merges the records of one tile into a block for each of its rows.
__aicore__ inline void merge_tile(__ubuf__ float* merged, ascend::InputQueue<float>& input,
                                  GM_ADDR records, const ascend::RowCursor& at,
                                  const ascend::RowTiles& tiles, const Scale<float>& scale) {
  asc_vf_call<merge_rows>(merged, at.fetch(input, records, tiles.length), tiles.width,
                          at.count / kRecordFloats, scale.shrink, scale.reciprocal, at.rows);
  input.release();
}

__global__ __vector__ void merge_kernel(GM_ADDR merged, GM_ADDR records, ascend::RowTiles tiles,
                                        Scale<float> scale) {
  AscendC::TPipe pipe;
  ascend::InputQueue<float> input;
  ascend::OutputQueue<float> output;
  input.init(pipe, tiles.height * tiles.width);
  output.init(pipe, floats_for_blocks(tiles.height));
  for (ascend::RowCursor at(tiles); at.rows > 0; at.advance()) {
    merge_tile(output.reserve(), input, records, at, tiles, scale);
    send_records(output, merged, at.row, at.rows, at.column / tiles.width, tiles.pieces);
  }
}

SIMD_CALLEE void scatter_field(__ubuf__ float* statistics, Floats& from, ascend::Words& starts,
                               uint32_t field, Reg::MaskReg& used) {
  ascend::Words places;
  Reg::Adds(places, starts, field, used);
  Reg::Scatter((__ubuf__ uint32_t*)statistics, (ascend::Words&)from, places, used);
}

// As outcome_of. Each lane takes one of `count` rows. An id past the row is in no piece, so its
// logit is NaN already.
__simd_vf__ inline void finish_rows(__ubuf__ float* logprobs, __ubuf__ float* entropy,
                                    __ubuf__ float* statistics, __ubuf__ float* blocks,
                                    __ubuf__ uint32_t* ids, uint32_t id_words, uint32_t count,
                                    float shrink_by, float reciprocal) {
  Reg::MaskReg all = Reg::CreateMask<float>(), used = Reg::UpdateMask<float>(count), is_empty,
               is_padding;
  ascend::Words lanes, of_blocks, of_ids, of_statistics, signs;
  Floats shrink, zero, nan, sum, mean, largest, chosen, offset, log_sum;
  Reg::Duplicate(shrink, shrink_by);
  Reg::Duplicate(zero, 0.0f);
  Reg::Duplicate(nan, ascend::kNaN);
  Reg::Arange((Reg::RegTensor<int32_t>&)lanes, 0);
  Reg::Muls(of_blocks, lanes, kBlockFloats, all);
  Reg::Muls(of_ids, lanes, id_words, all);
  Reg::Muls(of_statistics, lanes, uint32_t{kStatistics}, all);
  gather_field(sum, blocks, of_blocks, kRecordSum, used);
  gather_field(mean, blocks, of_blocks, kRecordWeighted, used);
  gather_field(largest, blocks, of_blocks, kRecordLargest, used);
  gather_field(chosen, blocks, of_blocks, kRecordChosen, used);
  gather_field((Floats&)signs, (__ubuf__ float*)ids, of_ids, id_words - 1, used);
  Reg::Compares<uint32_t, AscendC::CMPMODE::GT>(is_padding, signs, uint32_t{INT32_MAX}, used);
  Reg::Compares<float, AscendC::CMPMODE::EQ>(is_empty, sum, 0.0f, used);
  Reg::Select(sum, nan, sum, is_empty);
  Reg::Ln(log_sum, sum, used);
  Reg::Div(mean, mean, sum, used);
  make_offset(offset, largest, shrink, used);
  shift(chosen, offset, shrink, reciprocal, used);
  Reg::Sub(chosen, chosen, log_sum, used);
  Reg::Select(chosen, zero, chosen, is_padding);
  Reg::StoreAlign(logprobs, chosen, all);
  Reg::Sub(log_sum, log_sum, mean, used);
  Reg::StoreAlign(entropy, log_sum, all);
  // The three share their blocks, so barriers keep them apart.
  scatter_field(statistics, largest, of_statistics, kLargest, used);
  Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
  scatter_field(statistics, sum, of_statistics, kSum, used);
  Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
  scatter_field(statistics, mean, of_statistics, kMean, used);
}

// For rows of records that are one tile wide.
__global__ __vector__ void finish_kernel(GM_ADDR logprobs, GM_ADDR entropy, GM_ADDR statistics,
                                         GM_ADDR records, GM_ADDR ids, ascend::RowTiles tiles,
                                         Scale<float> scale, uint32_t id_words) {
  AscendC::TPipe pipe;
  ascend::InputQueue<float> input;
  ascend::InputQueue<uint32_t> tokens;
  ascend::OutputQueue<float> first, second, saved;
  input.init(pipe, tiles.height * tiles.width);
  tokens.init(pipe, kMaxTileRows * id_words);
  first.init(pipe, kMaxTileRows);
  second.init(pipe, kMaxTileRows);
  saved.init(pipe, kMaxTileRows * kStatistics);
  __ubuf__ float* const merged = ascend::allocate<float>(pipe, floats_for_blocks(tiles.height));
  for (ascend::RowCursor at(tiles); at.rows > 0; at.advance()) {
    merge_tile(merged, input, records, at, tiles, scale);
    const auto words = tokens.fetch(ids, at.row * id_words, at.rows * id_words);
    asc_vf_call<finish_rows>(first.reserve(), second.reserve(), saved.reserve(), merged, words,
                             id_words, uint32_t{at.rows}, scale.shrink, scale.reciprocal);
    tokens.release();
    first.send(logprobs, at.row, at.rows);
    second.send(entropy, at.row, at.rows);
    saved.send(statistics, at.row * kStatistics, at.rows * kStatistics);
  }
}

}  // namespace torch_ascend_ops::token_logprobs
