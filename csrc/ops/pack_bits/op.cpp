#include "ops/pack_bits/op.h"

#include <ATen/Parallel.h>

#include "common/definition.h"
#include "cpu/block_reader.h"
#include "ops/pack_bits/cpu_kernel.h"

namespace torch_ascend_ops::pack_bits {
namespace {

constexpr int64_t kBlocksPerThread = 32;

void fill(const at::Tensor& out, const at::Tensor& input) {
  if (out.numel() == 0) return;
  const auto [rows, length] = as_rows(input);
  const BlockReader reader(input, logical_order(input));
  auto* const bytes = out.mutable_data_ptr<uint8_t>();

  // A block is several whole rows, or a piece of one.
  const int64_t width = std::min(length, kBlockBytes), height = kBlockBytes / width;
  const int64_t pieces = at::divup(length, width), blocks = at::divup(rows, height) * pieces;
  at::parallel_for(0, blocks, kBlocksPerThread, [&](int64_t block, int64_t end) {
    Block spare;
    for (; block < end; ++block) {
      const int64_t top = block / pieces * height, left = block % pieces * width;
      const int64_t down = std::min(height, rows - top), across = std::min(width, length - left);
      CPU_KERNEL(pack_rows)(down, across, bytes + top * at::divup(length, 8) + left / 8,
                            reader.read(top * length + left, down * across, spare));
    }
  });
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<PackBits, fill>::define(m, "Tensor input");
}

}  // namespace torch_ascend_ops::pack_bits
