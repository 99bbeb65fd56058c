// Bits are loaded into a mask register, which selects between the input and the value. Elements are
// moved as integers, to preserve their bits.
#pragma once

#include "ascend/short_rows.h"
#include "ops/apply_bitmask/ascend/rows.h"

namespace torch_ascend_ops::apply_bitmask {

namespace Reg = AscendC::Reg;
using ascend::kLanes;

struct Masking {
  uint64_t out_pitch, input_pitch;  // In elements.
  uint64_t mask_pitch;              // In bytes.
  uint64_t mask_bits;               // Per row.
  uint32_t value;
};

// Masks one register. The mask has bits for only the next `covered` elements.
template <typename Word>
SIMD_CALLEE void select(__ubuf__ Word* out, __ubuf__ Word* input, Reg::MaskReg& kept,
                        Reg::RegTensor<Word>& values, uint32_t& covered, Reg::MaskReg& all) {
  Reg::MaskReg has_bit = Reg::UpdateMask<Word>(covered);
  Reg::RegTensor<Word> words;
  Reg::LoadAlign(words, input);
  Reg::Select(words, words, values, kept);
  Reg::Select(words, words, values, has_bit);
  Reg::StoreAlign(out, words, all);
}

// Each step masks as many elements as a register has 16-bit lanes.
template <typename Word>
__simd_vf__ inline void select_rows(__ubuf__ Word* out, __ubuf__ Word* input,
                                    __ubuf__ uint8_t* bits, uint32_t bits_pitch, uint32_t covered,
                                    Word value, uint16_t rows, uint16_t steps) {
  constexpr uint32_t kStep = kLanes<uint16_t>;
  Reg::MaskReg all = Reg::CreateMask<Word>(), kept;
  Reg::RegTensor<Word> values;
  Reg::Duplicate(values, value);
  for (uint16_t row = 0; row < rows; ++row) {
    uint32_t left = covered;
    for (uint16_t i = 0; i < steps; ++i) {
      const uint32_t at = (row * steps + i) * kStep;
      Reg::LoadAlign<uint8_t, Reg::MaskDist::DIST_US>(kept,
                                                      bits + row * bits_pitch + i * (kStep / 8));
      if constexpr (sizeof(Word) == 2) {
        select(out + at, input + at, kept, values, left, all);
      } else {
        Reg::MaskReg half_of_them;
        Reg::UnPack<Reg::HighLowPart::LOWEST>(half_of_them, kept);
        select(out + at, input + at, half_of_them, values, left, all);
        Reg::UnPack<Reg::HighLowPart::HIGHEST>(half_of_them, kept);
        select(out + at + kStep / 2, input + at + kStep / 2, half_of_them, values, left, all);
      }
    }
  }
}

template <typename Word>
__simd_vf__ inline void copy_registers(__ubuf__ Word* out, __ubuf__ Word* input, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<Word>();
  Reg::RegTensor<Word> words;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::LoadAlign(words, input + i * kLanes<Word>);
    Reg::StoreAlign(out + i * kLanes<Word>, words, all);
  }
}

template <typename Word>
__global__ __vector__ void mask_kernel(GM_ADDR out, GM_ADDR elements, GM_ADDR mask, GM_ADDR list,
                                       ascend::RowTiles tiles, Masking masking, Listing listing) {
  AscendC::TPipe pipe;
  ascend::InputQueue<Word> input;
  ascend::InputQueue<uint8_t> bits;
  ascend::OutputQueue<Word> output;
  input.init(pipe, tiles.height * tiles.width);
  bits.init(pipe, tiles.height * tiles.width / 8);
  output.init(pipe, tiles.height * tiles.width);
  ListedRows listed(pipe, list, listing);

  for (ascend::RowCursor at(tiles); at.rows > 0; at.advance()) {
    uint64_t mask_row = listed.first_mask_row(at.row);
    if (mask_row == kNoMaskRow && listing.is_in_place) continue;
    const auto fetched = at.fetch(input, elements, masking.input_pitch);
    const auto to = output.reserve();
    auto from = fetched;
    if (mask_row == kNoMaskRow) {
      asc_vf_call<copy_registers<Word>>(to, from,
                                        static_cast<uint16_t>(tiles.width / kLanes<Word>));
    }
    const uint32_t covered =
        at.column < masking.mask_bits ? ascend::lesser(masking.mask_bits - at.column, at.count) : 0;
    for (; mask_row != kNoMaskRow; mask_row = listed.next_mask_row(mask_row)) {
      // Past the end of the mask no bit is used, so any buffer will do.
      const auto set = covered > 0
                           ? at.fetch_bits(bits, mask, mask_row, masking.mask_pitch, covered)
                           : (__ubuf__ uint8_t*)fetched;
      asc_vf_call<select_rows<Word>>(to, from, set, at.bits_pitch(masking.mask_pitch), covered,
                                     static_cast<Word>(masking.value), at.rows,
                                     static_cast<uint16_t>(tiles.width / kLanes<uint16_t>));
      if (covered > 0) bits.release();
      from = to;
    }
    input.release();
    at.send(output, out, masking.out_pitch);
  }
}

// `out` and `elements` are contiguous. A row of `mask` has `bytes` bytes.
template <typename Word>
__global__ __vector__ void mask_short_kernel(GM_ADDR out, GM_ADDR elements, GM_ADDR mask,
                                             ascend::ShortRows tiles, uint64_t bytes,
                                             uint32_t value) {
  AscendC::TPipe pipe;
  ascend::InputQueue<Word> input;
  ascend::JoinedBits bits(pipe, tiles, bytes);
  ascend::OutputQueue<Word> output;
  input.init(pipe, ascend::padded_tile(tiles));
  input.bypass_l2(tiles.bypasses_l2);
  output.init(pipe, ascend::padded_tile(tiles));
  for (ascend::ShortCursor at(tiles); at.rows > 0; at.advance()) {
    bits.fetch(mask, at);
    const auto from = input.fetch(elements, at.begin, at.count);
    const uint16_t steps = (at.count + kLanes<uint16_t> - 1) / kLanes<uint16_t>;
    asc_vf_call<select_rows<Word>>(output.reserve(), from, bits.join(at), 0u, at.count,
                                   static_cast<Word>(value), uint16_t{1}, steps);
    input.release();
    output.send(out, at.begin, at.count);
  }
}

}  // namespace torch_ascend_ops::apply_bitmask
