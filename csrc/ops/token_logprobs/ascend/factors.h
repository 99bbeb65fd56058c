// What the backward pass needs of each row, for kMaxTileRows consecutive rows at a time.
#pragma once

#include "ops/token_logprobs/ascend/logits.h"
#include "ops/token_logprobs/statistics.h"

namespace torch_ascend_ops::token_logprobs {

// Where each factor's register starts. kPlace holds the low word of the id, and kIsLive is 0 if the
// row's gradient is.
constexpr uint32_t kOffset = 0, kConstant = kFloatLanes, kLinear = 2 * kFloatLanes,
                   kChosen = 3 * kFloatLanes, kPlace = 4 * kFloatLanes, kIsLive = 5 * kFloatLanes,
                   kFactorFloats = 6 * kFloatLanes;

// As slopes_of, with a row in each of `count` lanes. They serve the columns whose upper word is
// `high`. A row's last column is (`last_high`, `last_low`).
__simd_vf__ inline void prepare_factors(__ubuf__ float* factors, __ubuf__ float* grad_logprobs,
                                        __ubuf__ float* grad_entropy, __ubuf__ float* statistics,
                                        __ubuf__ float* ids, uint32_t id_words, uint32_t count,
                                        uint32_t high, uint32_t last_high, uint32_t last_low,
                                        float shrink) {
  Reg::MaskReg used = Reg::UpdateMask<float>(count), is_used, holds;
  ascend::Words lanes, starts, lower, upper;
  Floats zero, nan, chosen, of_entropy, sum, factor;
  Reg::Duplicate(zero, 0.0f);
  Reg::Duplicate(nan, ascend::kNaN);
  Reg::Arange((Reg::RegTensor<int32_t>&)lanes, 0);
  Reg::Muls(starts, lanes, id_words, used);
  gather_field((Floats&)lower, ids, starts, 0, used);
  gather_field((Floats&)upper, ids, starts, id_words - 1, used);
  Reg::StoreAlign(factors + kPlace, (Floats&)lower, used);
  Reg::LoadAlign(chosen, grad_logprobs);
  Reg::LoadAlign(of_entropy, grad_entropy);

  Reg::Compares<uint32_t, AscendC::CMPMODE::GT>(holds, upper, uint32_t{INT32_MAX}, used);
  Reg::Select(chosen, zero, chosen, holds);
  Reg::Muls(upper, upper, id_words - 1, used);  // An int32 has no upper word.
  Reg::Compares<float, AscendC::CMPMODE::NE>(is_used, chosen, 0.0f, used);
  Reg::Compares<uint32_t, AscendC::CMPMODE::GT>(holds, upper, last_high, is_used);
  Reg::Select(chosen, nan, chosen, holds);
  Reg::Compares<uint32_t, AscendC::CMPMODE::EQ>(holds, upper, last_high, is_used);
  Reg::Compares<uint32_t, AscendC::CMPMODE::GT>(holds, lower, last_low, holds);
  Reg::Select(chosen, nan, chosen, holds);
  Reg::Select(factor, chosen, of_entropy, is_used);
  Reg::StoreAlign(factors + kIsLive, factor, used);
  Reg::Compares<uint32_t, AscendC::CMPMODE::EQ>(holds, upper, high, used);
  Reg::Select(factor, chosen, zero, holds);
  Reg::StoreAlign(factors + kChosen, factor, used);

  Reg::Muls(starts, lanes, uint32_t{kStatistics}, used);
  gather_field(factor, statistics, starts, kLargest, used);
  Reg::Muls(factor, factor, shrink, used);
  Reg::Neg(factor, factor, used);
  Reg::StoreAlign(factors + kOffset, factor, used);
  gather_field(sum, statistics, starts, kSum, used);
  gather_field(factor, statistics, starts, kMean, used);
  Reg::Mul(factor, factor, of_entropy, used);
  Reg::Sub(factor, factor, chosen, used);
  Reg::Div(factor, factor, sum, used);
  Reg::StoreAlign(factors + kConstant, factor, used);
  Reg::Neg(factor, of_entropy, used);
  Reg::Div(factor, factor, sum, used);
  Reg::StoreAlign(factors + kLinear, factor, used);
}

class Factors {
 public:
  __aicore__ inline Factors(AscendC::TPipe& pipe, const Inputs& inputs) : inputs_(inputs) {
    grad_logprobs_.init(pipe, kMaxTileRows, 1);
    grad_entropy_.init(pipe, kMaxTileRows, 1);
    statistics_.init(pipe, kMaxTileRows * kStatistics, 1);
    ids_.init(pipe, kMaxTileRows * inputs.id_words, 1);
    factors_ = ascend::allocate<float>(pipe, kFactorFloats);
  }

  // Returns those of `row`, which those of the next rows follow. Rows must come in order.
  __aicore__ inline __ubuf__ float* of(uint64_t row, uint32_t rows, uint64_t column,
                                       GM_ADDR grad_logprobs, GM_ADDR grad_entropy,
                                       GM_ADDR statistics, GM_ADDR ids) {
    if (row + rows > top_ + count_ || column >> 32 != high_) {
      top_ = row;
      count_ = ascend::lesser(inputs_.rows - row, kMaxTileRows);
      high_ = column >> 32;
      const uint64_t last = inputs_.length - 1;
      const uint32_t words = inputs_.id_words;
      asc_vf_call<prepare_factors>(
          factors_, grad_logprobs_.fetch(grad_logprobs, row, count_),
          grad_entropy_.fetch(grad_entropy, row, count_),
          statistics_.fetch(statistics, row * kStatistics, count_ * kStatistics),
          ids_.fetch(ids, row * words, count_ * words), words, count_, high_,
          static_cast<uint32_t>(last >> 32), static_cast<uint32_t>(last), inputs_.scale.shrink);
      grad_logprobs_.release();
      grad_entropy_.release();
      statistics_.release();
      ids_.release();
    }
    return factors_ + (row - top_);
  }

 private:
  Inputs inputs_;
  ascend::InputQueue<float> grad_logprobs_, grad_entropy_, statistics_, ids_;
  __ubuf__ float* factors_;
  uint64_t top_ = 0;
  uint32_t count_ = 0, high_ = 0;
};

}  // namespace torch_ascend_ops::token_logprobs
