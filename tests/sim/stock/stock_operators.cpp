// Serves PyTorch's own operators on NPU tensors with ATen's CPU kernels, in place of CANN's. Those
// that torch_npu has no kernel for are left to its own fallback, which copies to the CPU and waits.
//
// A call runs its stream ahead, computes from the inputs at once, and queues the writing of its
// results. Reading as early and writing as late as stream order allows exposes a missing wait on
// either side, and needs no advance knowledge of the results' shapes.
//
// A captured call computes at each replay. At once it computes only on zeros, to learn the shapes.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/copy_native.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>
#include <torch_npu/csrc/core/npu/NPUFormat.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "calls.h"
#include "internal.h"

namespace {

using c10::DispatchKey;
using torch::jit::Stack;
using TensorMap = std::function<at::Tensor(const at::Tensor&)>;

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
c10::IValue map_tensors(const c10::IValue& value, const TensorMap& change) {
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
  if (op.schema().name() ==
      "aten::histc") {  // Without a range, it reads the least and the largest.
    return arguments[2].toScalar().toDouble() == arguments[3].toScalar().toDouble();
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

// Whichever thread waits runs queued work, so its dispatcher modes must not see that.
c10::impl::ForceDispatchKeyGuard without_modes() {
  return {c10::DispatchKeySet(DispatchKey::BackendSelect),
          c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::default_excluded_set};
}

Stack on_cpu(const c10::OperatorHandle& op, Stack stack) {
  // CANN's histc takes integers too, and counts in their dtype.
  if (op.schema().name() == "aten::histc" && !stack[0].toTensor().is_floating_point()) {
    const at::Tensor& ids = stack[0].toTensor();
    const at::Tensor counts =
        ids.to(at::kDouble).histc(stack[1].toInt(), stack[2].toScalar(), stack[3].toScalar());
    const at::Tensor out = stack.size() > 4 ? stack[4].toTensor() : ids.new_empty(0);
    return {out.resize_(counts.sizes()).copy_(counts)};
  }
  op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), &stack);
  return stack;
}

std::vector<at::Tensor> tensors_in(const Stack& values) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : values) {
    map_tensors(value, [&](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
  }
  return tensors;
}

at::Tensor zeros_laid_out_like(const at::Tensor& tensor) {
  const at::Tensor zeros = at::empty_strided(tensor.sizes(), tensor.strides(), tensor.dtype());
  std::fill_n(static_cast<char*>(zeros.mutable_data_ptr()), zeros.storage().nbytes(), 0);
  return zeros;
}

class Call {
 public:
  Call(const c10::OperatorHandle& op, Stack arguments)
      : op_(op), arguments_(std::move(arguments)), guard_(device_of_call(arguments_)) {}

  Stack run() {
    if (needs_host_wait(op_, arguments_)) {
      TORCH_CHECK(aclrtSynchronizeStream(stream()) == ACL_SUCCESS, aclGetRecentErrMsg());
    }
    const Stack results = sim::is_captured(stream()) ? capture() : compute();
    sim::record_stock_call(op_, arguments_, results);
    return results;
  }

 private:
  Stack compute() {
    sim::run_ahead(stream());
    const auto to_scratch = [&](const at::Tensor& tensor) {
      // An expanded tensor cannot be copied into; the kernel itself will accept or refuse it.
      const bool expanded = at::has_internal_overlap(tensor) == at::MemOverlap::Yes;
      return expanded ? host_view(tensor) : host_view(tensor).clone();
    };
    const Stack results =
        to_device(on_cpu(op_, to_host(std::bind_front(&Call::read, this), to_scratch)));
    for (const auto& [tensor, values] : outputs_) {
      if (tensor.numel() == 0 || tensor.const_data_ptr() == values.const_data_ptr()) continue;
      sim::enqueue(stream(), [target = host_view(tensor), values]() mutable {
        const auto guard = without_modes();
        at::native::copy_(target, values);
      });
    }
    return results;
  }

  // Like a real graph, the task holds addresses and keeps no device memory alive.
  Stack capture() {
    const Stack results = to_device(on_cpu(op_, to_host(zeros_laid_out_like, zeros_laid_out_like)));
    std::vector<at::Tensor> targets = tensors_in(results);
    std::ranges::transform(targets, targets.begin(), host_view);
    const Stack views = to_host(std::bind_front(&Call::read, this), host_view);
    sim::enqueue(stream(), [op = op_, views, targets]() mutable {
      const auto guard = without_modes();
      const std::vector<at::Tensor> values = tensors_in(on_cpu(op, views));
      for (size_t i = 0; i < targets.size(); ++i) {
        if (targets[i].const_data_ptr() == values[i].const_data_ptr()) continue;
        at::native::copy_(targets[i], values[i]);
      }
    });
    return results;
  }

  // The arguments of the CPU kernel. The two functions stand in for the device's tensors.
  Stack to_host(const TensorMap& for_reading, const TensorMap& for_writing) {
    Stack stack;
    for (const c10::Argument& parameter : op_.schema().arguments()) {
      stack.push_back(to_host(parameter, arguments_[stack.size()], for_reading, for_writing));
    }
    return stack;
  }

  c10::IValue to_host(const c10::Argument& parameter, const c10::IValue& value,
                      const TensorMap& for_reading, const TensorMap& for_writing) {
    if (value.isDevice()) return c10::Device(at::kCPU);
    if (*parameter.type() == *c10::OptionalType::create(c10::GeneratorType::get())) {
      return host_generator(value.isNone() ? at::globalContext().defaultGenerator(device())
                                           : value.toGenerator());
    }
    const bool written = parameter.alias_info() && parameter.alias_info()->isWrite();
    return map_tensors(value, [&](const at::Tensor& tensor) {
      if (tensor.is_cpu() && !written && (tensor.dim() == 0 || parameter.name() == "indices")) {
        // A replay must see today's value. A copy of a Python number would promote differently.
        return tensor.unsafeGetTensorImpl()->is_wrapped_number() ? tensor : tensor.clone();
      }
      TORCH_CHECK(tensor.device() == device(),
                  "Expected all tensors to be on the same device, but ", op_.operator_name(),
                  " got ", device(), " and ", tensor.device());
      if (!written) return for_reading(tensor);
      TORCH_CHECK(!has_private_format(tensor), "The simulator cannot write to a private format");
      return outputs_.emplace_back(tensor, for_writing(tensor)).second;
    });
  }

  // Resizes the arguments that were written, and allocates the results. It writes neither.
  Stack to_device(Stack results) {
    for (const auto& [tensor, values] : outputs_) {
      if (tensor.sizes() != values.sizes()) tensor.resize_(values.sizes());
    }
    for (c10::IValue& result : results)
      result = map_tensors(result, std::bind_front(&Call::place, this));
    return results;
  }

  at::Tensor place(const at::Tensor& result) {
    for (const auto& [tensor, values] : outputs_) {
      if (values.is_same(result)) return tensor;
    }
    TORCH_CHECK(result.layout() == at::kStrided, "The simulator has only strided tensors");
    // A view of an input, which is never resizable, could change before it is written.
    const bool usable = result.storage().resizable() && result.is_non_overlapping_and_dense();
    const at::Tensor owned = usable ? result : result.clone();
    const at::Tensor tensor =
        at::empty_strided(owned.sizes(), owned.strides(), owned.options().device(device()));
    return outputs_.emplace_back(tensor, owned).first;
  }

  at::Tensor read(const at::Tensor& tensor) {
    if (!has_private_format(tensor)) return host_view(tensor);
    plain_copies_.push_back(at_npu::native::npu_format_cast(tensor, ACL_FORMAT_ND));
    sim::run_ahead(stream());
    return host_view(plain_copies_.back());
  }

  c10::Device device() const { return guard_.current_device(); }

  // Asking torch_npu for the stream first empties its task queue into it.
  aclrtStream stream() const { return c10_npu::getCurrentNPUStream(device().index()).stream(); }

  const c10::OperatorHandle& op_;
  const Stack arguments_;
  const c10::DeviceGuard guard_;
  std::vector<std::pair<at::Tensor, at::Tensor>> outputs_;  // On the device, and on the host.
  std::vector<at::Tensor> plain_copies_;
};

void run_on_host(const c10::OperatorHandle& op, Stack* stack) {
  Call call(op, torch::jit::pop(*stack, op.schema().arguments().size()));
  for (const c10::IValue& result : call.run()) stack->push_back(result);
}

template <DispatchKey kKey>
void run_kernel_of(const c10::OperatorHandle& op, Stack* stack) {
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

  if (!has(kNpu) && !has(kNpuAutograd)) return;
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
