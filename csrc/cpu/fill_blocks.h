// Runs element-wise kernels on torch's thread pool.
#pragma once

#include <c10/util/FunctionRef.h>

#include <span>

#include "cpu/block_reader.h"

namespace torch_ascend_ops {

// Writes the elements of `tile`, one after another, at `to`.
using FillBlock = c10::function_ref<void(void* to, const Tile& tile)>;

// Fills the dense `out`, in whose memory order `inputs` read. No thread is woken for fewer than
// `grain` elements. A tile fits a Block at `widest` bytes an element, unless `any_length` is set
// and no input needs copying.
void fill_blocks(const at::TensorBase& out, std::span<const BlockReader> inputs, int64_t grain,
                 int64_t widest, bool any_length, FillBlock fill);

}  // namespace torch_ascend_ops
