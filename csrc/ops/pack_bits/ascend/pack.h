// A comparison leaves its results in a mask register, which is stored as bits.
#pragma once

#include "ascend/short_rows.h"
#include "ops/pack_bits/ascend/order.h"

namespace torch_ascend_ops::pack_bits {

using ascend::kThreads;

// Compares `Registers` registers of input; `count` elements are left in the row. Bools are compared
// as bytes, and other types as float32.
template <int Registers, typename T>
SIMD_CALLEE void compare_registers(Reg::MaskReg& bits, __ubuf__ T* input, float threshold,
                                   uint32_t& count) {
  if constexpr (sizeof(T) == 1) {
    Reg::MaskReg present = Reg::UpdateMask<uint8_t>(count);
    Bytes bools;
    Reg::LoadAlign(bools, input);
    Reg::Compares<uint8_t, AscendC::CMPMODE::NE>(bits, bools, uint8_t{0}, present);
  } else if constexpr (Registers == 1) {
    Reg::MaskReg present = Reg::UpdateMask<float>(count);
    ascend::Floats values;
    ascend::load(values, input, present);
    Reg::Compares<float, AscendC::CMPMODE::GT>(bits, values, threshold, present);
  } else {
    Reg::MaskReg first, second, odd;
    compare_registers<Registers / 2>(first, input, threshold, count);
    compare_registers<Registers / 2>(second, input + Registers / 2 * ascend::kLanes<float>,
                                     threshold, count);
    Reg::DeInterleave<uint8_t>(bits, odd, first, second);
  }
}

// Rows of `count` elements lie `steps` mask registers apart. Their padding bits become 0.
template <typename T>
__simd_vf__ inline void compare_rows(__ubuf__ uint8_t* out, __ubuf__ T* input, float threshold,
                                     uint32_t count, uint16_t rows, uint16_t steps) {
  Reg::MaskReg bits;
  for (uint16_t row = 0; row < rows; ++row) {
    uint32_t left = count;
    for (uint16_t i = 0; i < steps; ++i) {
      const uint32_t at = (row * steps + i) * ascend::kMaskBits;
      compare_registers<sizeof(float)>(bits, input + at, threshold, left);
      Reg::StoreAlign(out + at / 8, bits);
    }
  }
}

// Each row of `out` has `bytes` bytes.
template <typename T>
__global__ __vector__ void pack_kernel(GM_ADDR out, GM_ADDR elements, ascend::RowTiles tiles,
                                       uint64_t bytes, float threshold, bool is_big) {
  AscendC::TPipe pipe;
  ascend::InputQueue<T> input;
  ascend::OutputQueue<uint8_t> output;
  input.init(pipe, tiles.height * tiles.width);
  output.init(pipe, ascend::bytes_for_bits(tiles.height * tiles.width));
  for (ascend::RowCursor at(tiles); at.rows > 0; at.advance()) {
    const auto bits = output.reserve();
    asc_vf_call<compare_rows<T>>(bits, at.fetch(input, elements, tiles.length), threshold, at.count,
                                 at.rows, at.masks_per_row());
    input.release();
    if (is_big) reverse_bits(bits, at.rows * tiles.width / 8);
    output.send_rows(
        out, at.row * bytes + at.column / 8,
        {at.rows, ascend::lesser(bytes - at.column / 8, tiles.width / 8), bytes, tiles.width / 8});
  }
}

// `bits` holds rows of `length` bits with no padding between them. Each thread extracts one byte of
// the padded result.
__simt_vf__ __launch_bounds__(kThreads) inline void extract_bytes(__gm__ uint8_t* out,
                                                                  __ubuf__ uint8_t* bits,
                                                                  uint32_t rows, uint32_t length,
                                                                  uint32_t bytes, uint32_t is_big) {
  for (uint32_t i = threadIdx.x; i < rows * bytes; i += kThreads) {
    const uint32_t row = i / bytes, column = 8 * (i - row * bytes);
    uint32_t byte = 0;
    if (column < length) {
      const uint32_t count = length - column < 8 ? length - column : 8, at = row * length + column;
      const uint32_t first = bits[at / 8], second = bits[(at + count - 1) / 8];
      byte = is_big ? (first << 8 | second) << at % 8 >> 8 & 0xff00 >> count
                    : (second << 8 | first) >> at % 8 & ((1u << count) - 1);
    }
    out[i] = static_cast<uint8_t>(byte);
  }
}

template <typename T>
__global__ __vector__ void pack_short_kernel(GM_ADDR out, GM_ADDR elements, ascend::ShortRows tiles,
                                             float threshold, bool is_big) {
  AscendC::TPipe pipe;
  ascend::InputQueue<T> input;
  input.init(pipe, ascend::padded_tile(tiles));
  input.bypass_l2(tiles.bypasses_l2);
  const auto bits =
      ascend::allocate<uint8_t>(pipe, ascend::bytes_for_bits(ascend::padded_tile(tiles)));
  for (ascend::ShortCursor at(tiles); at.rows > 0; at.advance()) {
    asc_vf_call<compare_rows<T>>(bits, input.fetch(elements, at.begin, at.count), threshold,
                                 at.count, uint16_t{1}, ascend::masks_for(at.count));
    input.release();
    if (is_big) reverse_bits(bits, (at.count + 7) / 8);
    asc_vf_call<extract_bytes>(dim3(kThreads), out + at.row * tiles.pitch, bits, at.rows,
                               tiles.length, tiles.pitch, uint32_t{is_big});
  }
}

}  // namespace torch_ascend_ops::pack_bits
