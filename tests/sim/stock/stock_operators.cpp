// Serves PyTorch's own operators on NPU tensors with ATen's CPU kernels, in place of CANN's.
//
// A call runs its stream ahead, computes from the inputs at once, and queues the writing of its
// results. Reading as early and writing as late as stream order allows exposes a missing wait on
// either side, and needs no advance knowledge of the results' shapes.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/copy_native.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>
#include <torch_npu/csrc/core/npu/NPUFormat.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "internal.h"

namespace {

using c10::DispatchKey;

// Allocation and copies stay with torch_npu, as do views.
const std::set<std::string> kLeftToTorchNpu = {
    "aten::_copy_from_and_resize",
    "aten::_lazy_clone",
    "aten::_local_scalar_dense",
    "aten::_pin_memory",
    "aten::_to_copy",
    "aten::clone",
    "aten::copy_",
    "aten::empty",
    "aten::empty_like",
    "aten::empty_strided",
    "aten::is_pinned",
    "aten::is_set_to",
    "aten::new_empty_strided",
    "aten::record_stream",
    "aten::resize_",
    "aten::resize_as_",
    "aten::set_",
    "aten::_efficientzerotensor",
    "aten::special_ndtri",  // It has no kernel there, which accelerate_torch is about.
};

bool is_npu(const at::Tensor& tensor) {
  return tensor.defined() && tensor.is_privateuseone();
}

bool has_private_format(const at::Tensor& tensor) {
  const int64_t format = at_npu::native::get_npu_format(tensor);
  return format != ACL_FORMAT_ND && format != ACL_FORMAT_NCHW && format != ACL_FORMAT_NCDHW;
}

// Device memory is host memory, so a CPU tensor can look at it. This one does not keep it alive.
at::Tensor host_view(const at::Tensor& tensor) {
  c10::Storage storage(c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                       c10::DataPtr(tensor.storage().mutable_data(), at::kCPU));
  at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(DispatchKey::CPU), tensor.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                    tensor.storage_offset());
  view._set_conj(tensor.is_conj());
  view._set_neg(tensor.is_neg());
  return view;
}

// Applies `change` to the tensor, or to each tensor of the list, that `value` holds.
c10::IValue map_tensors(const c10::IValue& value,
                        const std::function<at::Tensor(const at::Tensor&)>& change) {
  if (value.isTensor()) return value.toTensor().defined() ? change(value.toTensor()) : value;
  if (!value.isList()) return value;
  c10::impl::GenericList changed(value.toList().elementType());
  for (const c10::IValue& item : value.toListRef()) changed.push_back(map_tensors(item, change));
  return changed;
}

c10::Device device_of_call(c10::ArrayRef<c10::IValue> arguments) {
  std::optional<c10::Device> device;
  for (const c10::IValue& argument : arguments) {
    if (argument.isDevice() && argument.toDevice().is_privateuseone()) return argument.toDevice();
    map_tensors(argument, [&](const at::Tensor& tensor) {
      if (!device && is_npu(tensor)) device = tensor.device();
      return tensor;
    });
  }
  return device.value_or(c10::Device(c10::kPrivateUse1));
}

bool is_mask(const c10::IValue& index) {
  return index.isTensor() && index.toTensor().defined() &&
         index.toTensor().scalar_type() == at::kBool;
}

// Whether the host would have to learn something from the device before it could return.
bool needs_host_wait(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments) {
  if (op.schema().name() == "aten::index") {
    return std::ranges::any_of(arguments[1].toListRef(), is_mask);
  }
  return op.hasTag(at::Tag::dynamic_output_shape) || op.hasTag(at::Tag::data_dependent_output);
}

// Seeds a CPU generator from the device's, so that seeding and saving the device's state work.
at::Generator host_generator(at::Generator generator) {
  constexpr uint64_t kOffsetStep = 4;  // torch_npu accepts only multiples of this.
  constexpr uint64_t kScramble = 0x9E3779B97F4A7C15;
  const std::lock_guard lock(generator.mutex());
  const uint64_t offset = generator.get_offset();
  generator.set_offset(offset + kOffsetStep);
  return at::detail::createCPUGenerator(generator.current_seed() * kScramble + offset);
}

class Call {
 public:
  Call(const c10::OperatorHandle& op, c10::Device device) : op_(op), device_(device) {}

  c10::IValue to_host(const c10::Argument& argument, const c10::IValue& value) {
    if (value.isDevice()) return c10::Device(at::kCPU);
    if (*argument.type() == *c10::OptionalType::create(c10::GeneratorType::get())) {
      return host_generator(value.isNone() ? at::globalContext().defaultGenerator(device_)
                                           : value.toGenerator());
    }
    const bool written = argument.alias_info() && argument.alias_info()->isWrite();
    return map_tensors(value, [&](const at::Tensor& tensor) {
      if (tensor.is_cpu() && !written && (tensor.dim() == 0 || argument.name() == "indices")) {
        return tensor;
      }
      TORCH_CHECK(tensor.device() == device_, "Expected all tensors to be on the same device, but ",
                  op_.operator_name(), " got ", device_, " and ", tensor.device());
      return written ? scratch_for(tensor) : read(tensor);
    });
  }

  void write_back() const {
    for (const auto& [tensor, scratch] : written_) {
      if (tensor.sizes() != scratch.sizes()) tensor.resize_(scratch.sizes());
      queue_write(tensor, scratch);
    }
  }

  at::Tensor to_device(const at::Tensor& result) const {
    for (const auto& [tensor, scratch] : written_) {
      if (scratch.is_same(result)) return tensor;
    }
    TORCH_CHECK(result.layout() == at::kStrided, "The simulator has only strided tensors");
    // A view of an input, which is never resizable, could change before it is written.
    const bool usable = result.storage().resizable() && result.is_non_overlapping_and_dense();
    const at::Tensor owned = usable ? result : result.clone();
    const at::Tensor tensor =
        at::empty_strided(owned.sizes(), owned.strides(), owned.options().device(device_));
    queue_write(tensor, owned);
    return tensor;
  }

  // Asking torch_npu for the stream first empties its task queue into it.
  aclrtStream stream() const { return c10_npu::getCurrentNPUStream(device_.index()).stream(); }

 private:
  at::Tensor read(const at::Tensor& tensor) {
    if (!has_private_format(tensor)) return host_view(tensor);
    plain_copies_.push_back(at_npu::native::npu_format_cast(tensor, ACL_FORMAT_ND));
    sim::run_ahead(stream());
    return host_view(plain_copies_.back());
  }

  at::Tensor scratch_for(const at::Tensor& tensor) {
    TORCH_CHECK(!has_private_format(tensor), "The simulator cannot write to a private format");
    // An expanded tensor cannot be copied into; the kernel itself will accept or refuse it.
    const bool expanded = at::has_internal_overlap(tensor) == at::MemOverlap::Yes;
    written_.emplace_back(tensor, expanded ? host_view(tensor) : host_view(tensor).clone());
    return written_.back().second;
  }

  void queue_write(const at::Tensor& tensor, const at::Tensor& values) const {
    if (tensor.numel() == 0 || tensor.const_data_ptr() == values.const_data_ptr()) return;
    sim::enqueue(stream(), [target = host_view(tensor), values]() mutable {
      // Whichever thread waits runs this, so its dispatcher modes must not see the copy.
      const c10::impl::ForceDispatchKeyGuard no_modes({}, c10::autograd_dispatch_keyset);
      at::native::copy_(target, values);
    });
  }

  const c10::OperatorHandle& op_;
  c10::Device device_;
  std::vector<std::pair<at::Tensor, at::Tensor>> written_;
  std::vector<at::Tensor> plain_copies_;
};

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const auto& parameters = op.schema().arguments();
  const auto arguments = torch::jit::pop(*stack, parameters.size());
  const c10::DeviceGuard guard(device_of_call(arguments));
  Call call(op, guard.current_device());

  if (needs_host_wait(op, arguments)) {
    TORCH_CHECK(aclrtSynchronizeStream(call.stream()) == ACL_SUCCESS, aclGetRecentErrMsg());
  } else {
    sim::run_ahead(call.stream());
  }

  torch::jit::Stack host_stack;
  for (size_t i = 0; i < arguments.size(); ++i) {
    host_stack.push_back(call.to_host(parameters[i], arguments[i]));
  }
  op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), &host_stack);

  call.write_back();
  for (const c10::IValue& result : host_stack) {
    stack->push_back(map_tensors(result, [&](const at::Tensor& t) { return call.to_device(t); }));
  }
}

template <DispatchKey kKey>
void run_kernel_of(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  op.callBoxedForDispatchKey(kKey, *stack);
}

bool is_left_to_torch_npu(const c10::OperatorHandle& op) {
  const auto is_view = [](const c10::Argument& result) {
    return result.alias_info() && !result.alias_info()->isWrite();
  };
  return kLeftToTorchNpu.contains(op.schema().name()) || op.hasTag(at::Tag::inplace_view) ||
         std::ranges::any_of(op.schema().returns(), is_view);
}

template <c10::BoxedKernel::BoxedKernelFunction* kKernel>
void replace(const c10::OperatorHandle& op, DispatchKey key) {
  static auto* const library =
      new torch::Library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  library->impl(toString(op.operator_name()).c_str(),
                torch::dispatch(key, torch::CppFunction::makeFromBoxedFunction<kKernel>()));
}

// Makes the operator behave on the device as it does on the CPU.
void serve(const c10::OperatorHandle& op) {
  constexpr auto kNpu = DispatchKey::PrivateUse1;
  constexpr auto kNpuAutograd = DispatchKey::AutogradPrivateUse1;
  constexpr auto kComposite = DispatchKey::CompositeImplicitAutograd;
  const auto has = [&](DispatchKey key) { return op.hasKernelForDispatchKey(key); };

  if (!has(DispatchKey::CPU) && !has(kNpu) && !has(kNpuAutograd)) return;
  if (!has(DispatchKey::CPU) && has(kComposite)) {
    replace<run_kernel_of<kComposite>>(op, kNpu);
    replace<run_kernel_of<kComposite>>(op, kNpuAutograd);
    return;
  }
  replace<run_on_host>(op, kNpu);
  if (has(kNpuAutograd) && has(DispatchKey::Autograd)) {
    replace<run_kernel_of<DispatchKey::Autograd>>(op, kNpuAutograd);
  }
}

struct IgnoreWarnings : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

}  // namespace

// Must be called after torch_npu has registered the kernels that these replace.
extern "C" void sim_serve_stock_operators() {
  IgnoreWarnings about_replaced_kernels;
  const c10::WarningUtils::WarningHandlerGuard guard(&about_replaced_kernels);
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto op = dispatcher.findSchema(name);
    if (op && name.getNamespace() == "aten" && !is_left_to_torch_npu(*op)) serve(*op);
  }
}
