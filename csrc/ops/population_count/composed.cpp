// Looks up the count of each byte in a table, and adds those of each word.
#include <ATen/ops/ne.h>

#include "composed/bits.h"
#include "ops/population_count/op.h"

namespace torch_ascend_ops::population_count {

void PopulationCount::compose(const at::Tensor& out, const at::Tensor& input) {
  using namespace composed;
  const at::Tensor counts = flat(out), words = flat(laid_out_like(input, out));
  if (input.scalar_type() == at::kBool) {
    at::Tensor bools = counts.view(at::kBool);
    return void(at::ne_out(bools, words.view(at::kByte), 0));
  }
  const at::Tensor every_byte = at::arange(256, out.options().dtype(at::kInt)).unsqueeze(1);
  const at::Tensor bits = BitReader(counts).isolate(every_byte, {0, 8}).ne(0);
  const at::Tensor table = bits.to(at::kInt).sum(1, false, at::kInt);
  const int64_t width = input.element_size();
  for_each_piece(words.numel(), kScratchBytes / (8 * width + 4), [&](Piece piece) {
    const at::Tensor each = table.index_select(0, piece.of(words).view(at::kByte).to(at::kInt));
    piece.of(counts).copy_(width == 1 ? each : each.view({-1, width}).sum(1, false, at::kInt));
  });
}

}  // namespace torch_ascend_ops::population_count
