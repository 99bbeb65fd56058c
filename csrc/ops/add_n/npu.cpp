#include <dlfcn.h>

#include "npu/kernel.h"
#include "ops/add_n/aclnn.h"
#include "ops/add_n/device_dtypes.h"
#include "ops/add_n/op.h"

namespace torch_ascend_ops::add_n {
namespace {

// CANN's own operator, for the chips that it supports and we do not. Older toolkits lack it.
using StockAddN =
    npu::Function<aclnnStatus(const aclTensorList*, aclTensor*, uint64_t*, aclOpExecutor**)>;

const std::optional<StockAddN>& stock_add_n() {
  static const auto found = []() -> std::optional<StockAddN> {
    if (npu::chip_architecture() != 2201) return std::nullopt;  // Ascend910B and 910_93.
    void* const library = dlopen("libopapi.so", RTLD_LAZY);
    if (library == nullptr) return std::nullopt;
    const StockAddN stock{
        "aclnnAddN",
        reinterpret_cast<decltype(StockAddN::prepare)>(dlsym(library, "aclnnAddNGetWorkspaceSize")),
        reinterpret_cast<npu::Execute>(dlsym(library, "aclnnAddN")), nullptr};
    return stock.prepare && stock.execute ? std::optional(stock) : std::nullopt;
  }();
  return found;
}

npu::Obstacle find_obstacle(at::TensorList tensors) {
  const auto find = stock_add_n() ? npu::dtype_obstacle : npu::obstacle;
  return find(tensors[0].scalar_type(), std::span(kDeviceDtypes));
}

void fill(const at::Tensor& out, at::TensorList tensors) {
  std::vector<at::Tensor> inputs;
  for (const at::Tensor& tensor : tensors) inputs.push_back(npu::laid_out_like(tensor, out));

  npu::Call call;
  if (const auto& stock = stock_add_n()) {
    // CANN does not promise that the result may be an input.
    const bool shared = std::ranges::any_of(inputs, [&](auto& x) { return x.is_alias_of(out); });
    const at::Tensor sum = shared ? at::empty_like(out) : out;
    call.run(*stock, call.describe_flat(inputs), call.describe_flat(sum));
    if (shared) out.copy_(sum);
  } else {
    std::vector<const aclTensor*> descriptors;
    for (const at::Tensor& input : inputs) descriptors.push_back(call.describe_flat(input));
    call.run(ACLNN(AddN), descriptors.data(), descriptors.size(), call.describe_flat(out));
  }
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<AddN, find_obstacle, fill>::register_in(m);
}

}  // namespace torch_ascend_ops::add_n
