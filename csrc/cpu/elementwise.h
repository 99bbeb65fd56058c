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

// Fills the dense tensor `out` by calls of kernel(dtype, count, out, inputs...). The inputs have
// the shape of `out`, and one dtype whose elements are no narrower than its own.
template <typename Kernel, typename... Rest>
void map_elements(Kernel kernel, int64_t grain, const at::TensorBase& out,
                  const at::TensorBase& first, const Rest&... rest) {
  const auto order = memory_order(out);
  const BlockReader readers[] = {BlockReader(first, order), BlockReader(rest, order)...};
  fill_blocks(out, readers, grain, first.element_size(), /*any_length=*/true,
              [&](void* to, const Tile& tile) {
                Block spares[1 + sizeof...(Rest)];
                [&]<size_t... I>(std::index_sequence<I...>) {
                  kernel(first.scalar_type(), tile.count(), to,
                         readers[I].read(tile, spares[I])...);
                }(std::make_index_sequence<1 + sizeof...(Rest)>());
              });
}

}  // namespace torch_ascend_ops
