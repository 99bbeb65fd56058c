#include "include/ops/pack_bits/aclnn.h"
#include "npu/kernel.h"
#include "ops/pack_bits/op.h"

namespace torch_ascend_ops::pack_bits {
namespace {

aclTensor* describe_dense(npu::Call& call, const at::Tensor& tensor) {
  return call.describe(tensor, {tensor.numel() / row_length(tensor), row_length(tensor)});
}

aclnnBitOrder order(std::string_view bitorder) {
  return bitorder == "big" ? ACLNN_BIT_ORDER_BIG : ACLNN_BIT_ORDER_LITTLE;
}

FallbackReason pack_fallback_reason(const at::Tensor& input, Threshold threshold, std::string_view,
                                    WordDtype) {
  return threshold ? npu::fallback_reason(input.scalar_type(), ascend::kRealDtypes)
                   : npu::chip_fallback_reason();
}

void pack(const at::Tensor& out, const at::Tensor& input, Threshold threshold,
          std::string_view bitorder, WordDtype) {
  const at::Tensor elements = in_base_format(input).contiguous();
  const float limit = threshold ? RoundedNumber(*threshold, input.scalar_type()).value : 0;
  npu::Call call;
  call.run(ACLNN(PackBitsV2), describe_dense(call, elements), limit, order(bitorder),
           describe_dense(call, out));
}

void unpack(const at::Tensor& out, const at::Tensor& input, Count, std::string_view bitorder) {
  const at::Tensor words = npu::as_matrix(input);
  npu::Call call;
  call.run(ACLNN(UnpackBits), call.describe_matrix(words), order(bitorder),
           describe_dense(call, out));
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<PackBits, pack_fallback_reason, pack>::register_in(m);
  npu::Kernel<UnpackBits, npu::kNeedsDtype<ascend::kIntegerDtypes>, unpack>::register_in(m);
}

}  // namespace torch_ascend_ops::pack_bits
