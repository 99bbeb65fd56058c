#include "composed/integers.h"
#include "include/ops/bincount/aclnn.h"
#include "npu/kernel.h"
#include "ops/bincount/op.h"

namespace torch_ascend_ops::bincount {
namespace {

// When the whole tensor is counted, the order of its elements does not matter.
at::Tensor dense(const at::Tensor& input) {
  const at::Tensor plain = in_base_format(input);
  return plain.is_non_overlapping_and_dense() ? plain : plain.contiguous();
}

FallbackReason find_fallback_reason(const at::Tensor& input, const Weights& weights, c10::SymInt,
                                    Dim, Dtype dtype) {
  FallbackReason reason = npu::fallback_reason(input.scalar_type(), ascend::kBoolAndIntegerDtypes);
  const auto added = is_given(weights) ? weights->scalar_type() : at::kBool;
  if (!reason) reason = npu::dtype_fallback_reason(added, ascend::kWeightDtypes);
  return reason ? reason : float64_sum_limit(input.device(), added, dtype);
}

void count(const at::Tensor& out, const at::Tensor& input, const Weights& weights, Dim dim) {
  const auto counted = counted_dim(input, dim);
  const at::Tensor ids = counted ? in_base_format(input).contiguous() : dense(input);
  const at::Tensor addends = is_given(weights) ? laid_out_like(*weights, ids) : at::Tensor();

  npu::Call call;
  const auto describe = [&](const at::Tensor& tensor) {
    return tensor.defined() ? call.describe(tensor, three_sizes(tensor, counted)) : nullptr;
  };
  call.run(ACLNN(Bincount), describe(ids), describe(addends), 1, describe(out));
}

void fill(const at::Tensor& out, const at::Tensor& input, const Weights& weights, c10::SymInt,
          Dim dim, Dtype) {
  const auto natural = natural_dtype(weights);
  if (kFloats.contains(natural) || out.scalar_type() == natural || out.scalar_type() == at::kLong) {
    return count(out, input, weights, dim);
  }
  const at::Tensor sums = at::empty_like(out, at::kLong);
  count(sums, input, weights, dim);
  composed::narrow_into(out, sums);
}

void fill_bins(const at::Tensor& out, const at::Tensor& input, c10::SymInt minlength) {
  const at::Tensor ids = dense(input);
  npu::Call call;
  call.run(ACLNN(BincountBins), call.describe_flat(ids), minlength.expect_int(),
           call.describe_flat(out));
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<Bincount, find_fallback_reason, fill>::register_in(m);
  npu::Kernel<BinsNeeded, npu::kNeedsDtype<ascend::kBoolAndIntegerDtypes>, fill_bins>::register_in(
      m);
}

}  // namespace torch_ascend_ops::bincount
