// This calls torch_npu through the dispatcher, because the operator library does not link it.
#include "common/formats.h"

#include <ATen/ops/empty_strided.h>

#include "common/operator.h"

namespace torch_ascend_ops {
namespace {

// The values of CANN's aclFormat.
enum Format : int64_t {
  kNCHW = 0,
  kNHWC = 1,
  kND = 2,
  kNC1HWC0 = 3,
  kFractalZ = 4,
  kNDHWC = 27,
  kNCDHW = 30,
  kNDC1HWC0 = 32,
  kFractalZ3D = 33
};

c10::IValue call_torch_npu(const c10::OperatorHandle& op, torch::jit::Stack stack) {
  const auto& parameters = op.schema().arguments();  // Their number differs between releases.
  while (stack.size() < parameters.size())
    stack.push_back(*parameters[stack.size()].default_value());
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), &stack);
  return std::move(stack[0]);
}

int64_t format_of(const at::Tensor& tensor) {
  if (!is_npu(tensor.device())) return kND;
  static const auto op = find_operator("npu::get_npu_format");
  return call_torch_npu(op, {tensor}).toInt();
}

int64_t base_of(int64_t format) {
  switch (format) {
    case kNCHW:
    case kNHWC:
    case kNCDHW:
      return format;
    case kNC1HWC0:
    case kFractalZ:
      return kNCHW;
    case kNDHWC:
    case kNDC1HWC0:
    case kFractalZ3D:
      return kNCDHW;
    default:
      return kND;
  }
}

}  // namespace

bool is_npu(c10::Device device) {
  return device.is_privateuseone() && c10::get_privateuse1_backend() == "npu";
}

bool has_base_format(const at::Tensor& tensor) {
  const int64_t format = format_of(tensor);
  return format == base_of(format);
}

at::Tensor allocate_in_base_format(const Result& result) {
  if (has_base_format(result.model)) return result.allocate();
  return at::empty_symint(result.sizes(), result.model.options().dtype(result.dtype));
}

at::Tensor in_base_format(const at::Tensor& tensor) {
  if (has_base_format(tensor)) return tensor;
  static const auto op = find_operator("npu::npu_format_cast");
  return call_torch_npu(op, {tensor, base_of(format_of(tensor))}).toTensor();
}

at::Tensor laid_out_like(const at::Tensor& tensor, const at::Tensor& model) {
  const at::Tensor plain = in_base_format(tensor);
  if (have_same_layout(plain, model)) return plain;
  return at::empty_strided(model.sizes(), model.strides(), plain.options()).copy_(plain);
}

}  // namespace torch_ascend_ops
