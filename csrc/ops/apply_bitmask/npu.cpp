#include "include/ops/apply_bitmask/aclnn.h"
#include "npu/kernel.h"
#include "ops/apply_bitmask/op.h"

namespace torch_ascend_ops::apply_bitmask {
namespace {

// Broadcasts the mask to one row per input row. A 1-D mask stays a single shared row.
at::Tensor rows_of_mask(const at::Tensor& bitmask, const at::Tensor& input) {
  const at::Tensor mask = in_base_format(bitmask);
  return mask.dim() < 2 ? mask : expand_rows(mask, input);
}

void fill(const at::Tensor& out, const at::Tensor& input, const at::Tensor& bitmask, Value value,
          Rows rows, bool compact) {
  at::Tensor from = npu::as_matrix(input);
  if (from.size(0) > 1 && from.stride(0) == 0) from = from.contiguous();
  const at::Tensor mask = npu::as_matrix(is_given(rows) ? bitmask : rows_of_mask(bitmask, input));
  const at::Tensor list = is_given(rows) ? in_base_format(*rows).contiguous() : at::Tensor();
  const std::optional<at::Tensor> view = npu::view_as_matrix(out);
  const at::Tensor to = view ? *view : at::empty(from.sizes(), from.options());
  const uint64_t bits = fill_value(value, input).bits;
  npu::Call call;
  call.run(compact ? ACLNN(ApplyCompactBitmask) : ACLNN(ApplyBitmask), call.describe_matrix(from),
           call.describe_matrix(mask), &bits, list.defined() ? call.describe_flat(list) : nullptr,
           call.describe_matrix(to));
  if (!view) out.copy_(to.view(out.sizes()));
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<ApplyBitmask, npu::kNeedsDtype<ascend::kRealDtypes>, fill>::register_in(m);
}

}  // namespace torch_ascend_ops::apply_bitmask
