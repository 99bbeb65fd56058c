#include "composed/integers.h"
#include "include/ops/add_n/aclnn.h"
#include "npu/kernel.h"
#include "ops/add_n/ascend/tiling.h"
#include "ops/add_n/op.h"

// How torch_npu finds its own aclnn functions: in custom packages, then CANN's libopapi_*.so, then
// libopapi.so. It is exported, but its header needs all of op-plugin's on the include path.
void* GetOpApiFuncAddr(const char* name);

namespace torch_ascend_ops::add_n {
namespace {

// CANN's own operator, for the chips that it supports and we do not. Older toolkits lack it.
using StockAddN =
    npu::Function<aclnnStatus(const aclTensorList*, aclTensor*, uint64_t*, aclOpExecutor**)>;

const std::optional<StockAddN>& stock_add_n() {
  static const auto found = []() -> std::optional<StockAddN> {
    if (npu::chip_architecture() != 2201) return std::nullopt;  // Ascend910B and 910_93.
    const StockAddN stock{"aclnnAddN",
                          reinterpret_cast<decltype(StockAddN::prepare)>(
                              GetOpApiFuncAddr("aclnnAddNGetWorkspaceSize")),
                          reinterpret_cast<npu::Execute>(GetOpApiFuncAddr("aclnnAddN")), nullptr};
    return stock.prepare && stock.execute ? std::optional(stock) : std::nullopt;
  }();
  return found;
}

// The device adds narrower integers in int64, and halves in float32.
c10::ScalarType wide_dtype(c10::ScalarType input) {
  return kFloats.contains(input) ? at::kFloat : at::kLong;
}

FallbackReason find_fallback_reason(at::TensorList tensors, Dtype dtype) {
  const auto find = stock_add_n() ? npu::dtype_fallback_reason : npu::fallback_reason;
  const auto input = tensors[0].scalar_type();
  if (stock_add_n() && kHalves.contains(input)) return "CANN's operator rounds after each add";
  const bool widens = dtype && dtype != input;
  const FallbackReason reason =
      find(widens && kIntegers.contains(input) ? at::kLong : input, std::span(kDeviceDtypes));
  return reason ? reason : float64_sum_limit(tensors[0].device(), input, dtype);
}

// All the tensors must be dense, with the same layout.
void add(const at::Tensor& out, const std::vector<at::Tensor>& inputs) {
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

bool needs_copy(const at::Tensor& tensor, const at::Tensor& model) {
  return !have_same_layout(tensor, model) || !has_base_format(tensor);
}

int64_t count_copies(at::TensorList tensors, const at::Tensor& model) {
  return std::ranges::count_if(tensors, [&](auto& tensor) { return needs_copy(tensor, model); });
}

// The tensor in whose layout to sum: `out`, unless an input's layout needs fewer copies, counting
// the final copy into `out`.
const at::Tensor& best_layout(const at::Tensor& out, at::TensorList tensors) {
  const auto other = std::ranges::find_if(tensors, [&](auto& tensor) {
    return tensor.is_non_overlapping_and_dense() && !have_same_layout(tensor, out);
  });
  return other != tensors.end() && count_copies(tensors, *other) + 1 < count_copies(tensors, out)
             ? *other
             : out;
}

// Inputs in other layouts or too narrow a dtype are copied, a few at a time, into a running sum.
void fill(const at::Tensor& out, at::TensorList tensors, Dtype) {
  constexpr int64_t kMaxCopies = 2;
  const at::Tensor& model = best_layout(out, tensors);
  const auto input = tensors[0].scalar_type();
  const bool is_half = kHalves.contains(input), widens = out.scalar_type() != input;
  const bool uses_running_sum = count_copies(tensors, model) > kMaxCopies || (widens && !is_half);
  // Halves are still rounded only once.
  const at::ScalarType dtype = uses_running_sum && (is_half || widens) ? wide_dtype(input) : input;
  const auto allocate = [&](at::ScalarType wanted) {
    return at::empty_strided(model.sizes(), model.strides(), out.options().dtype(wanted));
  };
  const at::Tensor sum = uses_running_sum     ? allocate(dtype)
                         : model.is_same(out) ? out
                                              : allocate(out.scalar_type());

  std::vector<at::Tensor> inputs;
  int64_t copies = 0;
  for (const at::Tensor& tensor : tensors) {
    if (tensor.scalar_type() == dtype && !needs_copy(tensor, model)) {
      inputs.push_back(tensor);
      continue;
    }
    if (copies > 0 && copies % kMaxCopies == 0) {
      add(sum, inputs);
      inputs = {sum};
    }
    inputs.push_back(allocate(dtype).copy_(in_base_format(tensor)));
    ++copies;
  }
  add(sum, inputs);
  if (!sum.is_same(out)) composed::narrow_into(out, sum);
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  npu::Kernel<AddN, find_fallback_reason, fill>::register_in(m);
}

}  // namespace torch_ascend_ops::add_n
