// The kernel and the plan of an element-wise operator with one or two inputs.
//
// Op gives the types In and Out, the constants kInputs and kStep, and the vector function
// compute(out, inputs..., steps), which handles kStep elements in each step.
#pragma once

#include "ascend/launch.h"
#include "ascend/queues.h"
#include "ascend/registers.h"
#include "ascend/wrapper.h"

namespace torch_ascend_ops::ascend {

template <typename Op>
__global__ __vector__ void map_kernel(GM_ADDR out, GM_ADDR first, GM_ADDR second, Tiles tiles) {
  AscendC::TPipe pipe;
  UnsaturatedCasts unsaturated;
  Inbound<typename Op::In> inputs[Op::kInputs];
  Outbound<typename Op::Out> output;
  for (int i = 0; i < Op::kInputs; ++i) inputs[i].init(pipe, tiles.tile);
  output.init(pipe, tiles.tile);

  for (TileCursor at(tiles); at.count > 0; at.advance()) {
    const auto a = inputs[0].fetch(first, at.begin, at.count);
    if constexpr (Op::kInputs == 1) {
      asc_vf_call<Op::compute>(output.reserve(), a, at.registers(Op::kStep));
    } else {
      const auto b = inputs[1].fetch(second, at.begin, at.count);
      asc_vf_call<Op::compute>(output.reserve(), a, b, at.registers(Op::kStep));
    }
    for (int i = 0; i < Op::kInputs; ++i) inputs[i].release();
    output.send(out, at.begin, at.count);
  }
}

// With one input, pass it twice.
template <typename Op>
Plan plan_map(const Chip& chip, const Tensor& out, const Tensor& first, const Tensor& second) {
  require_elementwise(out, first);
  require_elementwise(out, second);
  if (out.count == 0) return {};
  const uint64_t element_bytes = Op::kInputs * first.element_size + out.element_size;
  const Tiles tiles = make_tiles(chip, out.count, kBuffers * element_bytes);
  return {0, [tiles, to = out.data, a = first.data, b = second.data](uint8_t*, aclrtStream stream) {
            ASCEND_LAUNCH(map_kernel<Op>, tiles.cores, 0, stream, to, a, b, tiles);
          }};
}

}  // namespace torch_ascend_ops::ascend
