// All the distances between two sets of codes.
#pragma once

#include "ascend/launch.h"
#include "ops/hamming/ascend/codes.h"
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

// Each operator is compiled on its own, so each needs the kernel under a symbol of its own.
using Caller = uint32_t;  // Not an enum, which no kernel of CANN's takes as a template parameter.
constexpr Caller kForDistance = 0, kForTopk = 1;

// `out` is [rows, lanes], or [lanes, rows] if transposed, which needs all rows in one block.
template <Caller>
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

// Returns a function of the output's address and a stream. Neither set of codes may be empty.
template <Caller Which>
auto plan_distances(const Chip& chip, const Codes& codes) {
  constexpr uint64_t kLargestBlock = 32;
  // Few codes in `b` would leave most lanes idle.
  const bool swaps =
      codes.b.shape[0] <= int64_t{kLargestBlock} && codes.a.shape[0] > codes.b.shape[0];
  const Tensor& rows = swaps ? codes.b : codes.a;
  const Tensor& lanes = swaps ? codes.a : codes.b;
  Tiling tiling = make_tiling(rows.shape[0], lanes.shape[0], codes.bytes);
  tiling.block = even_block(tiling.rows, kLargestBlock);
  fit_tile(tiling, chip, (kBuffers + swaps) * sizeof(int32_t), 0, 0);

  // Shrink the tiles until each core has several, then the blocks if cores are still idle.
  const uint64_t wanted = kTilesPerCore * chip.cores, blocks = ceil_div(tiling.rows, tiling.block);
  tiling.tile = std::min<uint64_t>(
      tiling.tile, round_up(ceil_div(tiling.lanes, ceil_div(wanted, blocks)), kCodesPerRegister));
  const uint64_t tiles = ceil_div(tiling.lanes, tiling.tile);
  if (!swaps && blocks * tiles < chip.cores)
    tiling.block = std::min<uint64_t>(tiling.block, ceil_div(tiling.rows, chip.cores / tiles));

  const uint32_t cores = balanced_cores(chip, ceil_div(tiling.rows, tiling.block) * tiles);
  const uint32_t ub_bytes = chip.simt_ub_bytes();
  return [=, a = rows.data, b = lanes.data](uint8_t* out, aclrtStream stream) {
    ASCEND_LAUNCH(distance_kernel<Which>, cores, ub_bytes, stream, out, a, b, tiling, swaps);
  };
}

}  // namespace torch_ascend_ops::hamming
