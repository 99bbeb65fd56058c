// The first launch of the forward pass, which writes a record for each piece of each row.
#pragma once

#include "ops/token_logprobs/ascend/records.h"

namespace torch_ascend_ops::token_logprobs {

// Widens and masks the logits, and puts the largest of each row at the start of its block. That is
// finite, so that -inf minus it is never NaN.
template <bool HasBits, typename T>
__simd_vf__ inline void stage_rows(__ubuf__ float* staged, __ubuf__ float* tops, __ubuf__ T* x,
                                   uint32_t pitch, __ubuf__ uint8_t* bits, uint32_t bits_pitch,
                                   uint32_t covered, uint16_t rows, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<float>();
  Floats forbidden, largest, a, b, c, d, ab, cd;
  Reg::Duplicate(forbidden, -ascend::kInfinity);
  for (uint16_t row = 0; row < rows; ++row) {
    uint32_t left = covered;
    Reg::Duplicate(largest, -__FLT_MAX__);
    for (uint16_t i = 0; i < steps; ++i) {
      __ubuf__ T* const from = x + row * pitch + i * kStep;
      __ubuf__ uint8_t* const set = bits + row * bits_pitch + i * (kStep / 8);
      __ubuf__ float* const to = staged + (row * steps + i) * kStep;
      load_two<HasBits>(a, b, from, set, left, forbidden, all);
      load_two<HasBits>(c, d, from + kStep / 2, set + kStep / 16, left, forbidden, all);
      Reg::StoreAlign(to, a, all);
      Reg::StoreAlign(to + kFloatLanes, b, all);
      Reg::StoreAlign(to + 2 * kFloatLanes, c, all);
      Reg::StoreAlign(to + 3 * kFloatLanes, d, all);
      Reg::Max(ab, a, b, all);
      Reg::Max(cd, c, d, all);
      Reg::Max(ab, ab, cd, all);
      Reg::Max(largest, largest, ab, all);
    }
    Reg::Reduce<Reg::ReduceType::MAX>(largest, largest, all);
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(tops + row * kBlockFloats,
                                                                   largest, all);
  }
}

SIMD_CALLEE void add_term(Floats& sum, Floats& weighted, __ubuf__ float* staged, Floats& offset,
                          Floats& shrink, float reciprocal, Reg::MaskReg& all) {
  Floats z, weight;
  Reg::LoadAlign(z, staged);
  weigh(weight, z, offset, shrink, reciprocal, all);
  Reg::Add(sum, sum, weight, all);
  Reg::MulAddDst(weighted, weight, z, all);
}

SIMD_CALLEE void clear_four(Floats& a, Floats& b, Floats& c, Floats& d) {
  Reg::Duplicate(a, 0.0f);
  Reg::Duplicate(b, 0.0f);
  Reg::Duplicate(c, 0.0f);
  Reg::Duplicate(d, 0.0f);
}

SIMD_CALLEE void add_four(Floats& a, Floats& b, Floats& c, Floats& d, Reg::MaskReg& all) {
  Reg::Add(a, a, b, all);
  Reg::Add(c, c, d, all);
  Reg::Add(a, a, c, all);
}

// The staged logit of a row's id, or kNotChosen. The piece starts at column (`high`, `low`), and
// does not cross a multiple of 2^32.
SIMD_CALLEE void pick_logit(ascend::Words& chosen, __ubuf__ float* staged, __ubuf__ uint32_t* id,
                            uint32_t id_words, uint32_t high, uint32_t low, uint32_t count,
                            Reg::MaskReg& all) {
  ascend::Words place, upper, none;
  Reg::MaskReg is_near, is_here;
  Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_BRC_B32>(place, id);
  Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_BRC_B32>(upper, id + id_words - 1);
  Reg::Muls(upper, upper, id_words - 1, all);  // An int32 has no upper word.
  Reg::Adds(place, place, 0u - low, all);
  Reg::Compares<uint32_t, AscendC::CMPMODE::EQ>(is_near, upper, high, all);
  Reg::Compares<uint32_t, AscendC::CMPMODE::LT>(is_here, place, count, is_near);
  Reg::And(place, place, place, is_here);  // Idle lanes must point into UB too.
  Reg::Gather(chosen, (__ubuf__ uint32_t*)staged, place, is_here);
  Reg::Duplicate(none, kNotChosen);
  Reg::Select(chosen, chosen, none, is_here);
}

__simd_vf__ inline void sum_rows(__ubuf__ float* records, __ubuf__ float* staged,
                                 __ubuf__ float* tops, __ubuf__ uint32_t* ids, uint32_t id_words,
                                 uint32_t high, uint32_t low, uint32_t count, float shrink_by,
                                 float reciprocal, uint16_t rows, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<float>();
  Floats shrink, largest, offset, sum_a, sum_b, sum_c, sum_d;
  Floats weighted_a, weighted_b, weighted_c, weighted_d;
  ascend::Words chosen;
  Reg::Duplicate(shrink, shrink_by);
  for (uint16_t row = 0; row < rows; ++row) {
    Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(largest, tops + row * kBlockFloats);
    make_offset(offset, largest, shrink, all);
    pick_logit(chosen, staged + row * steps * kStep, ids + row * id_words, id_words, high, low,
               count, all);
    clear_four(sum_a, sum_b, sum_c, sum_d);
    clear_four(weighted_a, weighted_b, weighted_c, weighted_d);
    for (uint16_t i = 0; i < steps; ++i) {
      __ubuf__ float* const from = staged + (row * steps + i) * kStep;
      add_term(sum_a, weighted_a, from, offset, shrink, reciprocal, all);
      add_term(sum_b, weighted_b, from + kFloatLanes, offset, shrink, reciprocal, all);
      add_term(sum_c, weighted_c, from + 2 * kFloatLanes, offset, shrink, reciprocal, all);
      add_term(sum_d, weighted_d, from + 3 * kFloatLanes, offset, shrink, reciprocal, all);
    }
    add_four(sum_a, sum_b, sum_c, sum_d, all);
    add_four(weighted_a, weighted_b, weighted_c, weighted_d, all);
    store_record(records + row * kBlockFloats, sum_a, weighted_a, largest, chosen, all);
  }
}

template <typename T>
__global__ __vector__ void summarize_kernel(GM_ADDR records, GM_ADDR logits, GM_ADDR ids,
                                            GM_ADDR mask, ascend::RowTiles tiles, Inputs inputs) {
  AscendC::TPipe pipe;
  LogitTiles<T> at(pipe, tiles, inputs);
  __ubuf__ float* const staged = ascend::allocate<float>(pipe, tiles.height * tiles.width);
  __ubuf__ float* const tops = ascend::allocate<float>(pipe, tiles.height * kBlockFloats);
  ascend::OutputQueue<float> output;
  output.init(pipe, floats_for_blocks(tiles.height));
  ascend::InputQueue<uint32_t> tokens;
  tokens.init(pipe, tiles.height * inputs.id_words);
  while (at.next()) {
    const auto words = tokens.fetch(ids, at.row * inputs.id_words, at.rows * inputs.id_words);
    at.fetch(logits, mask);
    if (at.has_bits()) {
      asc_vf_call<stage_rows<true, T>>(staged, tops, at.x, at.pitch, at.bits, at.bits_pitch,
                                       at.covered, at.rows, at.steps());
    } else {
      asc_vf_call<stage_rows<false, T>>(staged, tops, at.x, at.pitch, at.bits, at.bits_pitch,
                                        at.covered, at.rows, at.steps());
    }
    at.release();  // The next copy need not wait for the sums.
    asc_vf_call<sum_rows>(output.reserve(), staged, tops, words, inputs.id_words,
                          static_cast<uint32_t>(at.column >> 32), static_cast<uint32_t>(at.column),
                          at.count, inputs.scale.shrink, inputs.scale.reciprocal, at.rows,
                          at.steps());
    tokens.release();
    send_records(output, records, at.row, at.rows, at.column / tiles.width, tiles.pieces);
  }
}

}  // namespace torch_ascend_ops::token_logprobs
