#include <ATen/ops/full.h>
#include <ATen/ops/ne.h>
#include <ATen/ops/zeros.h>

#include "composed/bits.h"
#include "ops/pack_bits/op.h"

namespace torch_ascend_ops::pack_bits {

// A byte is the weighted sum of eight bits, which is exact in float16.
void PackBits::compose(const at::Tensor& out, const at::Tensor& input, Threshold threshold,
                       std::string_view bitorder, WordDtype) {
  using namespace composed;
  const int64_t length = row_length(input);
  const at::Tensor elements = input.reshape({-1, length});
  const at::Tensor bytes = flat(out).view(at::kByte).view({-1, row_bytes(out)});
  const at::Tensor weights = powers_of_two(8, out.device(), bitorder == "big").to(at::kHalf);
  // As a tensor, because CANN compares with some numbers in float64.
  const at::Tensor limit =
      threshold
          ? at::full({}, RoundedNumber(*threshold, input.scalar_type()).value, input.options())
          : at::Tensor();
  for_each_block(bytes.size(0), 8 * bytes.size(1), 4, [&](Piece rows, Piece bits) {
    const Piece present{bits.first, std::min(bits.count, length - bits.first)};
    const at::Tensor block = present.of(rows.of(elements), 1);
    const at::Tensor padded = at::empty({rows.count, bits.count}, weights.options());
    if (present.count < bits.count) padded.zero_();
    padded.narrow(1, 0, present.count).copy_(threshold ? block.gt(limit) : plain_bools(block));
    const at::Tensor sums = padded.view({rows.count, -1, 8}).mul_(weights).sum(2);
    rows.of(bytes).narrow(1, bits.first / 8, bits.count / 8).copy_(sums);
  });
}

void UnpackBits::compose(const at::Tensor& out, const at::Tensor& input, Count,
                         std::string_view bitorder) {
  using namespace composed;
  const at::Tensor words = input.reshape({-1, row_length(input)});
  const at::Tensor bools = flat(out).view({words.size(0), -1});
  const BitReader reader(words, bitorder == "big");
  for_each_block(bools.size(0), bools.size(1), reader.kBytesPerBit, [&](Piece rows, Piece bits) {
    at::Tensor block = bits.of(rows.of(bools), 1);
    at::ne_out(block, reader.isolate(rows.of(words), bits), 0);
  });
}

}  // namespace torch_ascend_ops::pack_bits
