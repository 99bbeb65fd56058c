#include <torch/library.h>

#include "common/fallback.h"
#include "npu/call.h"
#include "npu/routing.h"
#include "npu/tensors.h"
#include "ops/bincount/aclnn.h"
#include "ops/bincount/device_dtypes.h"
#include "ops/bincount/op.h"

namespace torch_ascend_ops::bincount {
namespace {

// When the whole tensor is counted, the order of its elements does not matter.
at::Tensor dense(const at::Tensor& input) {
  const at::Tensor plain = npu::in_base_format(input);
  return plain.is_non_overlapping_and_dense() ? plain : plain.contiguous();
}

at::Tensor on_npu(const at::Tensor& input, const Weights& weights, c10::SymInt bins, Dim dim) {
  checked_shape(input, weights, bins, dim);
  auto reason = npu::obstacle(input.scalar_type(), kDeviceIdDtypes);
  if (!reason && has_weights(weights))
    reason = npu::dtype_obstacle(weights->scalar_type(), kDeviceWeightDtypes);
  if (reason) return run_on_cpu(kName, *reason, input.device(), call, input, weights, bins, dim);

  npu::Call aclnn("aclnnBincountCustom", input.device());
  at::Tensor out = checked_output(input, weights, bins, dim);
  const auto counted = counted_dim(input, dim);
  const at::Tensor ids = counted ? npu::in_base_format(input).contiguous() : dense(input);
  const at::Tensor addends =
      has_weights(weights) ? npu::laid_out_like(*weights, ids) : at::Tensor();

  // Three dimensions at most, whatever the rank.
  const auto describe = [&](const at::Tensor& tensor) -> aclTensor* {
    if (!tensor.defined()) return nullptr;
    if (!counted) return aclnn.describe(tensor, {1, tensor.numel()});
    const auto sizes = tensor.sizes();
    return aclnn.describe(tensor,
                          {c10::multiply_integers(sizes.slice(0, *counted)), sizes[*counted],
                           c10::multiply_integers(sizes.slice(*counted + 1))});
  };
  aclnn.run(std::bind_front(aclnnBincountCustomGetWorkspaceSize, describe(ids), describe(addends),
                            1, describe(out)),
            aclnnBincountCustom);
  return out;
}

at::Tensor bins_on_npu(const at::Tensor& input, c10::SymInt minlength) {
  check_ids(input);
  if (const auto reason = npu::obstacle(input.scalar_type(), kDeviceIdDtypes)) {
    return run_on_cpu(kName, *reason, input.device(), call_bins, input, minlength);
  }
  npu::Call aclnn("aclnnBincountBinsCustom", input.device());
  at::Tensor out = checked_bins_output(input, minlength);
  const at::Tensor ids = dense(input);
  aclnn.run(std::bind_front(aclnnBincountBinsCustomGetWorkspaceSize, aclnn.describe_flat(ids),
                            minlength.expect_int(), aclnn.describe_flat(out)),
            aclnnBincountBinsCustom);
  return out;
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  m.impl(kFixedName, TORCH_FN(on_npu));
  m.impl(kBinsName, TORCH_FN(bins_on_npu));
}

}  // namespace torch_ascend_ops::bincount
