// All the distances between two sets of codes.
#pragma once

#include "ops/hamming/ascend/measure.h"

namespace torch_ascend_ops::hamming {

__simd_vf__ inline void transpose(__ubuf__ uint32_t* out, __ubuf__ uint32_t* sums, uint32_t tile,
                                  uint16_t rows, uint32_t count, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words starts, places, distances;
  strided_offsets(starts, rows, all);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint32_t>(count);
    for (uint16_t row = 0; row < rows; ++row) {
      Reg::LoadAlign(distances, sums + row * tile + i * kCodesPerRegister);
      Reg::Adds(places, starts, i * kCodesPerRegister * rows + row, all);
      Reg::Scatter(out, distances, places, present);
    }
  }
}

// `out` is [rows, lanes], or [lanes, rows] if transposed, which needs all rows in one block.
__global__ __vector__ void distance_kernel(GM_ADDR out, GM_ADDR rows, GM_ADDR lanes, Tiling tiling,
                                           bool is_transposed) {
  AscendC::TPipe pipe;
  Measurer measurer(pipe, rows, lanes, tiling);
  ascend::OutputQueue<uint32_t> output;
  output.init(pipe, tiling.block * tiling.tile);
  __ubuf__ uint32_t* sums = nullptr;
  if (is_transposed) sums = ascend::allocate<uint32_t>(pipe, tiling.block * tiling.tile);

  const uint64_t tiles = (tiling.lanes + tiling.tile - 1) / tiling.tile;
  for (uint64_t task = AscendC::GetBlockIdx();; task += AscendC::GetBlockNum()) {
    const uint64_t row = task / tiles * tiling.block, lane = task % tiles * tiling.tile;
    if (row >= tiling.rows) break;
    const Span block{row, lesser(tiling.rows - row, tiling.block)};
    const Span tile{lane, lesser(tiling.lanes - lane, tiling.tile)};
    if (is_transposed) {
      measurer.measure(sums, tiling.tile, block, tile);
      asc_vf_call<transpose>(output.reserve(), sums, tiling.tile,
                             static_cast<uint16_t>(block.count), tile.count,
                             registers_for(tile.count));
      output.send(out, lane * block.count, tile.count * block.count);
    } else {
      measurer.measure(output.reserve(), tiling.tile, block, tile);
      output.send_rows(out, row * tiling.lanes + lane,
                       {block.count, tile.count, tiling.lanes, tiling.tile});
    }
  }
}

}  // namespace torch_ascend_ops::hamming
