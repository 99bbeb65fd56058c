// Sharing elements among the cores of a SIMT kernel.
#pragma once

#include "ascend/tiling.h"
#include "kernel_operator.h"
#include "simt_api/common_functions.h"

namespace torch_ascend_ops::ascend {

// Those of `count` elements that belong to this core.
struct Share {
  __aicore__ inline explicit Share(uint64_t count)
      : begin(count * AscendC::GetBlockIdx() / AscendC::GetBlockNum()),
        end(count * (AscendC::GetBlockIdx() + 1) / AscendC::GetBlockNum()) {}

  uint64_t begin;
  uint64_t end;
};

}  // namespace torch_ascend_ops::ascend
