// The backward pass, in one launch: applies each row's factors to its logits.
#pragma once

#include "ops/token_logprobs/ascend/factors.h"

namespace torch_ascend_ops::token_logprobs {

// As gradient_at. The id is in the lane where `distances` equals `column`.
template <typename T>
SIMD_CALLEE void store_gradient(__ubuf__ T* out, Floats& x, uint32_t column,
                                ascend::Words& distances, Floats& offset, Floats& shrink,
                                Floats& constant, Floats& linear, Floats& chosen, Floats& zero,
                                float reciprocal, float over_temperature, Reg::MaskReg& is_live,
                                Reg::MaskReg& all) {
  Reg::MaskReg has_gradient, is_id;
  Floats weight, slope;
  Reg::Compares<float, AscendC::CMPMODE::NE>(has_gradient, x, -ascend::kInfinity, is_live);
  Reg::Compares<uint32_t, AscendC::CMPMODE::EQ>(is_id, distances, column, all);
  Reg::Select(slope, chosen, zero, is_id);
  weigh(weight, x, offset, shrink, reciprocal, all);
  Reg::MulDstAdd(x, linear, constant, all);
  Reg::MulAddDst(slope, weight, x, all);
  Reg::Muls(slope, slope, over_temperature, has_gradient);
  ascend::store(out, slope, all);
}

SIMD_CALLEE void load_factor(Floats& to, __ubuf__ float* factor) {
  Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(to, factor);
}

// `first` is the low word of the tile's first column.
template <bool HasBits, typename T>
__simd_vf__ inline void differentiate_rows(__ubuf__ T* out, uint32_t out_pitch,
                                           __ubuf__ float* factors, __ubuf__ T* x, uint32_t pitch,
                                           __ubuf__ uint8_t* bits, uint32_t bits_pitch,
                                           uint32_t covered, uint32_t first, float shrink_by,
                                           float reciprocal, float over_temperature, uint16_t rows,
                                           uint16_t pairs) {
  Reg::MaskReg all = Reg::CreateMask<float>(), is_live;
  ascend::Words lanes, distances;
  Floats forbidden, zero, shrink, offset, constant, linear, chosen, flag, a, b;
  Reg::Arange((Reg::RegTensor<int32_t>&)lanes, 0);
  Reg::Duplicate(forbidden, -ascend::kInfinity);
  Reg::Duplicate(zero, 0.0f);
  Reg::Duplicate(shrink, shrink_by);
  for (uint16_t row = 0; row < rows; ++row) {
    load_factor(offset, factors + row + kOffset);
    load_factor(constant, factors + row + kConstant);
    load_factor(linear, factors + row + kLinear);
    load_factor(chosen, factors + row + kChosen);
    load_factor((Floats&)distances, factors + row + kPlace);
    load_factor(flag, factors + row + kIsLive);
    Reg::Sub(distances, distances, lanes, all);
    Reg::Compares<float, AscendC::CMPMODE::NE>(is_live, flag, 0.0f, all);
    uint32_t left = covered;
    for (uint16_t i = 0; i < pairs; ++i) {
      const uint32_t column = i * 2 * kFloatLanes;
      __ubuf__ T* const to = out + row * out_pitch + column;
      load_two<HasBits>(a, b, x + row * pitch + column,
                        bits + row * bits_pitch + i * (kFloatLanes / 4), left, forbidden, all);
      store_gradient(to, a, first + column, distances, offset, shrink, constant, linear, chosen,
                     zero, reciprocal, over_temperature, is_live, all);
      store_gradient(to + kFloatLanes, b, first + column + kFloatLanes, distances, offset, shrink,
                     constant, linear, chosen, zero, reciprocal, over_temperature, is_live, all);
    }
  }
}

template <bool HasBits, typename T>
__aicore__ inline void differentiate_tile(__ubuf__ T* out, uint32_t width, __ubuf__ float* factors,
                                          const LogitTiles<T>& at, const Scale<float>& scale) {
  const uint16_t pairs = (at.count + 2 * kFloatLanes - 1) / (2 * kFloatLanes);
  asc_vf_call<differentiate_rows<HasBits, T>>(
      out, width, factors, at.x, at.pitch, at.bits, at.bits_pitch, at.covered,
      static_cast<uint32_t>(at.column), scale.shrink, scale.reciprocal,
      scale.shrink * scale.reciprocal, at.rows, pairs);
}

template <typename T>
__global__ __vector__ void gradient_kernel(GM_ADDR out, GM_ADDR grad_logprobs, GM_ADDR grad_entropy,
                                           GM_ADDR statistics, GM_ADDR logits, GM_ADDR ids,
                                           GM_ADDR mask, ascend::RowTiles tiles, Inputs inputs) {
  AscendC::TPipe pipe;
  const ascend::UnsaturatedCasts casts;
  LogitTiles<T> at(pipe, tiles, inputs);
  ascend::OutputQueue<T> output;
  output.init(pipe, tiles.height * tiles.width);
  Factors factors(pipe, inputs);
  while (at.next()) {
    const auto own =
        factors.of(at.row, at.rows, at.column, grad_logprobs, grad_entropy, statistics, ids);
    at.fetch(logits, mask);
    if (at.has_bits()) {
      differentiate_tile<true>(output.reserve(), tiles.width, own, at, inputs.scale);
    } else {
      differentiate_tile<false>(output.reserve(), tiles.width, own, at, inputs.scale);
    }
    at.release();
    output.send_rows(out, at.row * inputs.length + at.column,
                     {at.rows, at.count, inputs.length, tiles.width});
  }
}

}  // namespace torch_ascend_ops::token_logprobs
