// Brings tiles of logits into UB, and from there into registers with their mask applied.
#pragma once

#include "ascend/registers.h"
#include "ops/token_logprobs/ascend/tiling.h"

namespace torch_ascend_ops::token_logprobs {

namespace Reg = AscendC::Reg;
using ascend::Floats;

constexpr uint32_t kFloatLanes = ascend::kLanes<float>;
// A step of a register loop takes four registers, which is one mask register of bits.
constexpr uint32_t kStep = ascend::kMaskBits;
// Finite, yet its exponential is 0.
constexpr float kVanishing = -200;

// Walks through the tiles of this core. Call next, then fetch, load the tile, and call release.
template <typename T>
class LogitTiles {
 public:
  __aicore__ inline LogitTiles(AscendC::TPipe& pipe, const ascend::RowTiles& tiles,
                               const Inputs& inputs)
      : at_(tiles), inputs_(inputs), width_(tiles.width) {
    padded_rows_ = (inputs.batch_rows + tiles.height - 1) / tiles.height * tiles.height;
    pitch = inputs.pitch == 0 ? 0 : tiles.width;
    logits_.init(pipe, tiles.height * tiles.width);
    logits_.bypass_l2(tiles.bypasses_l2);
    bits_.init(pipe, tiles.height * tiles.width / 8);
  }

  // Returns false after the last tile.
  __aicore__ inline bool next() {
    if (at_.rows == 0) return false;
    batch_ = at_.row < padded_rows_ ? 0 : at_.row / padded_rows_;
    top_ = at_.row - batch_ * padded_rows_;
    row = batch_ * inputs_.batch_rows + top_;
    rows = ascend::lesser(inputs_.batch_rows - top_, at_.rows);
    column = at_.column;
    count = at_.count;
    covered = column < inputs_.covered ? ascend::lesser(inputs_.covered - column, count) : 0;
    return true;
  }

  __aicore__ inline void fetch(GM_ADDR logits, GM_ADDR mask) {
    x = logits_.fetch_rows(logits, batch_ * inputs_.batch_pitch + top_ * inputs_.pitch + column,
                           {pitch == 0 ? 1u : rows, count, inputs_.pitch, width_});
    // Where no bit is used, any buffer will do.
    bits = (__ubuf__ uint8_t*)x;
    bits_pitch = at_.bits_pitch(inputs_.mask_pitch);
    if (has_bits()) {
      bits = bits_.fetch_rows(
          mask, batch_ * inputs_.mask_batch_pitch + top_ * inputs_.mask_pitch + column / 8,
          {bits_pitch == 0 ? 1u : rows, (covered + 7) / 8, inputs_.mask_pitch, width_ / 8});
    }
  }

  __aicore__ inline void release() {
    logits_.release();
    if (has_bits()) bits_.release();
    at_.advance();
  }

  __aicore__ inline bool has_bits() const { return inputs_.has_mask && covered > 0; }
  __aicore__ inline uint16_t steps() const { return ascend::masks_for(count); }

  uint64_t row, column;
  uint16_t rows;
  uint32_t count, covered;  // Columns, and how many of them may be allowed.
  __ubuf__ T* x;
  __ubuf__ uint8_t* bits;
  uint32_t pitch, bits_pitch;

 private:
  ascend::RowCursor at_;
  Inputs inputs_;
  uint32_t width_;
  uint64_t padded_rows_, batch_, top_;
  ascend::InputQueue<T> logits_;
  ascend::InputQueue<uint8_t> bits_;
};

// Loads two registers. A logit becomes -inf if its bit is clear, or it is past the next `covered`.
template <bool HasBits, typename T>
SIMD_CALLEE void load_two(Floats& a, Floats& b, __ubuf__ T* x, __ubuf__ uint8_t* bits,
                          uint32_t& covered, Floats& forbidden, Reg::MaskReg& all) {
  ascend::load(a, x, all);
  ascend::load(b, x + kFloatLanes, all);
  if constexpr (HasBits) {
    Reg::MaskReg both, allowed;
    Reg::LoadAlign<uint8_t, Reg::MaskDist::DIST_US>(both, bits);
    Reg::UnPack<Reg::HighLowPart::LOWEST>(allowed, both);
    Reg::Select(a, a, forbidden, allowed);
    Reg::UnPack<Reg::HighLowPart::HIGHEST>(allowed, both);
    Reg::Select(b, b, forbidden, allowed);
  }
  Reg::MaskReg is_covered = Reg::UpdateMask<float>(covered);
  Reg::Select(a, a, forbidden, is_covered);
  is_covered = Reg::UpdateMask<float>(covered);
  Reg::Select(b, b, forbidden, is_covered);
}

// x becomes (x - largest) / temperature, given the offset of `largest`. See Scale.
SIMD_CALLEE void shift(Floats& x, Floats& offset, Floats& shrink, float reciprocal,
                       Reg::MaskReg& mask) {
  Reg::MulDstAdd(x, shrink, offset, mask);
  Reg::Muls(x, x, reciprocal, mask);
}

// As term_of: x becomes z.
SIMD_CALLEE void weigh(Floats& weight, Floats& x, Floats& offset, Floats& shrink, float reciprocal,
                       Reg::MaskReg& mask) {
  shift(x, offset, shrink, reciprocal, mask);
  Reg::Maxs(x, x, kVanishing, mask);
  Reg::Exp(weight, x, mask);
}

// Each lane reads one field of a struct of words, which begins at its entry of `starts`.
SIMD_CALLEE void gather_field(Floats& to, __ubuf__ float* structs, ascend::Words& starts,
                              uint32_t field, Reg::MaskReg& used) {
  ascend::Words places;
  Reg::Adds(places, starts, field, used);
  Reg::Gather((ascend::Words&)to, (__ubuf__ uint32_t*)structs, places, used);
}

SIMD_CALLEE void make_offset(Floats& offset, Floats& largest, Floats& shrink, Reg::MaskReg& all) {
  Reg::Mul(offset, largest, shrink, all);
  Reg::Neg(offset, offset, all);
}

}  // namespace torch_ascend_ops::token_logprobs
