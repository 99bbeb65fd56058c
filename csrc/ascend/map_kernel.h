// The kernel and the plan of an element-wise operator.
//
// Op defines the types In and Out, the constants kInputs, kStep and kScratchFloats (for each
// element), and start(out, inputs, scratch, steps, n), which calls vector functions that handle
// kStep elements per step.
#pragma once

#include "ascend/launch.h"
#include "ascend/queues.h"
#include "ascend/registers.h"
#include "ascend/wrapper.h"

namespace torch_ascend_ops::ascend {

// The kStep of an Op that runs on SIMT threads.
constexpr uint32_t kSimtStep = 1;

// The Op that turns each Word into a byte, by Vector::compute(out, input, steps).
template <typename Word, typename Vector>
struct ToBytes {
  using In = Word;
  using Out = uint8_t;
  static constexpr int kInputs = 1;
  static constexpr uint32_t kStep = kLanes<uint8_t>;
  static constexpr uint32_t kScratchFloats = 0;

  __aicore__ static inline void start(__ubuf__ Out* out, __ubuf__ In** inputs, __ubuf__ float*,
                                      uint16_t steps, int32_t) {
    asc_vf_call<Vector::compute>(out, inputs[0], steps);
  }
};

template <typename Op>
__global__ __vector__ void map_kernel(GM_ADDR out, GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR d,
                                      Tiles tiles, int32_t n) {
  AscendC::TPipe pipe;
  UnsaturatedCasts unsaturated;
  GM_ADDR arrays[] = {a, b, c, d};
  InputQueue<typename Op::In> inputs[Op::kInputs];
  OutputQueue<typename Op::Out> output;
  for (int i = 0; i < Op::kInputs; ++i) {
    inputs[i].init(pipe, tiles.tile);
    inputs[i].bypass_l2(tiles.bypasses_l2);
  }
  output.init(pipe, tiles.tile);
  __ubuf__ float* scratch = nullptr;
  if constexpr (Op::kScratchFloats > 0)
    scratch = allocate<float>(pipe, Op::kScratchFloats * tiles.tile);

  for (TileCursor at(tiles); at.count > 0; at.advance()) {
    __ubuf__ typename Op::In* fetched[Op::kInputs];
    for (int i = 0; i < Op::kInputs; ++i)
      fetched[i] = inputs[i].fetch(arrays[i], at.begin, at.count);
    Op::start(output.reserve(), fetched, scratch, at.registers(Op::kStep), n);
    for (int i = 0; i < Op::kInputs; ++i) inputs[i].release();
    output.send(out, at.begin, at.count);
  }
}

template <typename Op>
Plan plan_map(const Chip& chip, const Tensor& out, const std::vector<Tensor>& inputs,
              int32_t n = 0) {
  uint8_t* from[4];
  for (size_t i = 0; i < std::size(from); ++i) from[i] = inputs[i % inputs.size()].data;
  for (const Tensor& input : inputs) require_elementwise(out, input);
  if (out.count == 0) return {};
  const uint64_t element_bytes =
      kBuffers * (Op::kInputs * inputs[0].element_size + out.element_size) +
      Op::kScratchFloats * sizeof(float);
  // SIMT threads need part of UB as cache, and are slow enough that small tiles are worthwhile.
  constexpr bool kHasThreads = Op::kStep == kSimtStep;
  const uint32_t ub_bytes = kHasThreads ? chip.simt_ub_bytes() : chip.ub_bytes;
  Tiles tiles = make_tiles(chip.with_ub(ub_bytes), out.count, element_bytes,
                           kHasThreads ? kSimtFormulaThreads : kSmallestTile);
  tiles.bypasses_l2 = chip.overflows_l2(Op::kInputs * inputs[0].bytes());
  return {0, [=, to = out.data](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(map_kernel<Op>, tiles.cores, kHasThreads ? ub_bytes : 0, stream, to,
                          from[0], from[1], from[2], from[3], tiles, n);
          }};
}

}  // namespace torch_ascend_ops::ascend
