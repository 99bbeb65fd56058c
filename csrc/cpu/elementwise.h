// Runs element-wise kernels on torch's thread pool.
#pragma once

#include <ATen/Parallel.h>

#include <algorithm>

#include "cpu/block_reader.h"

namespace torch_ascend_ops {

// Calls visit(begin, count) on runs of at most `block` elements that cover [0, total). No thread is
// woken for fewer than `grain` elements.
template <typename Visit>
void for_each_block(int64_t total, int64_t block, int64_t grain, const Visit& visit) {
  at::parallel_for(0, at::divup(total, block), at::divup(grain, block),
                   [&](int64_t first, int64_t last) {
                     for (int64_t begin = first * block; begin < last * block; begin += block) {
                       visit(begin, std::min(block, total - begin));
                     }
                   });
}

// Fills the dense tensor `out` by calls of kernel(dtype, count, out, inputs...). The inputs have
// the shape of `out`, and one dtype whose elements are no narrower than its own.
template <typename Kernel, typename... Rest>
void map_elements(Kernel kernel, int64_t grain, const at::TensorBase& out,
                  const at::TensorBase& first, const Rest&... rest) {
  const auto order = memory_order(out);
  auto* const out_data = static_cast<std::byte*>(out.mutable_data_ptr());
  const int64_t out_size = out.element_size();
  const c10::ScalarType dtype = first.scalar_type();
  const auto run = [&](const auto&... readers) {
    for_each_block(out.numel(), kBlockBytes / first.element_size(), grain,
                   [&](int64_t begin, int64_t count) {
                     Block spares[sizeof...(readers)];
                     [&]<size_t... I>(std::index_sequence<I...>) {
                       kernel(dtype, count, out_data + begin * out_size,
                              readers.read(begin, count, spares[I])...);
                     }(std::make_index_sequence<sizeof...(readers)>());
                   });
  };
  run(BlockReader(first, order), BlockReader(rest, order)...);
}

}  // namespace torch_ascend_ops
