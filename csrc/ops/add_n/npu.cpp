#include <dlfcn.h>
#include <torch/library.h>

#include "common/fallback.h"
#include "npu/call.h"
#include "npu/routing.h"
#include "npu/tensors.h"
#include "ops/add_n/aclnn.h"
#include "ops/add_n/device_dtypes.h"
#include "ops/add_n/op.h"

namespace torch_ascend_ops::add_n {
namespace {

// CANN's own operator, for the chips that it supports and we do not. Older toolkits lack it.
struct StockAddN {
  aclnnStatus (*prepare)(const aclTensorList*, aclTensor*, uint64_t*, aclOpExecutor**) = nullptr;
  npu::Call::Execute execute = nullptr;
};

const std::optional<StockAddN>& stock_add_n() {
  static const auto found = []() -> std::optional<StockAddN> {
    const std::string& chip = npu::chip_name();
    if (!chip.starts_with("Ascend910B") && !chip.starts_with("Ascend910_93")) return std::nullopt;
    void* const library = dlopen("libopapi.so", RTLD_LAZY);
    if (library == nullptr) return std::nullopt;
    const StockAddN stock{
        reinterpret_cast<decltype(StockAddN::prepare)>(dlsym(library, "aclnnAddNGetWorkspaceSize")),
        reinterpret_cast<npu::Call::Execute>(dlsym(library, "aclnnAddN"))};
    return stock.prepare && stock.execute ? std::optional(stock) : std::nullopt;
  }();
  return found;
}

at::Tensor on_npu(at::TensorList tensors) {
  check(tensors);
  const auto& stock = stock_add_n();
  const auto find_obstacle = stock ? npu::dtype_obstacle : npu::obstacle;
  if (const auto reason = find_obstacle(tensors[0].scalar_type(), std::span(kDeviceDtypes))) {
    return run_on_cpu(kName, *reason, tensors[0].device(), call, tensors);
  }
  npu::Call aclnn(stock ? "aclnnAddN" : "aclnnAddNCustom", tensors[0].device());
  const at::Tensor first = npu::in_base_format(tensors[0]);
  at::Tensor out = checked_output(first);
  if (out.numel() == 0) return out;
  std::vector<at::Tensor> inputs{npu::laid_out_like(first, out)};
  for (const at::Tensor& tensor : tensors.slice(1))
    inputs.push_back(npu::laid_out_like(tensor, out));

  if (stock) {
    aclnn.run(
        std::bind_front(stock->prepare, aclnn.describe_flat(inputs), aclnn.describe_flat(out)),
        stock->execute, nullptr);
  } else {
    std::vector<const aclTensor*> descriptors;
    for (const at::Tensor& input : inputs) descriptors.push_back(aclnn.describe_flat(input));
    aclnn.run(std::bind_front(aclnnAddNCustomGetWorkspaceSize, descriptors.data(),
                              descriptors.size(), aclnn.describe_flat(out)),
              aclnnAddNCustom);
  }
  return out;
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  m.impl(kName, TORCH_FN(on_npu));
}

}  // namespace torch_ascend_ops::add_n
