#include "ops/add_n/op.h"

#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include "common/fallback.h"
#include "cpu/elementwise.h"
#include "ops/add_n/cpu_kernel.h"

namespace torch_ascend_ops::add_n {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr int64_t kBytesReadPerThread = 1 << 18;

// Inputs are added this many at a time: the prefetcher follows only a few streams.
constexpr size_t kGroup = 8;

at::Tensor on_cpu(at::TensorList tensors) {
  at::Tensor out = checked_output(tensors);
  const auto order = memory_order(out);
  c10::SmallVector<BlockReader, kGroup> readers;
  for (const at::Tensor& tensor : tensors) readers.emplace_back(tensor, order);

  const auto add = CPU_KERNEL(add_group);
  const auto real_dtype = c10::toRealValueType(out.scalar_type());
  const int64_t reals_per_element = out.is_complex() ? 2 : 1;
  const int64_t element_size = out.element_size();
  auto* const out_data = static_cast<std::byte*>(out.mutable_data_ptr());
  const int64_t grain = kBytesReadPerThread / element_size / std::ssize(tensors);

  for_each_block(out.numel(), kBlockBytes / element_size, grain, [&](int64_t begin, int64_t count) {
    Block spares[kGroup];
    Block partial_sums[2];  // Half types take twice their size.
    const void* inputs[kGroup];
    for (size_t first = 0; first < readers.size(); first += kGroup) {
      const size_t size = std::min(kGroup, readers.size() - first);
      for (size_t i = 0; i < size; ++i)
        inputs[i] = readers[first + i].read(begin, count, spares[i]);
      const bool last = first + size == readers.size();
      add(real_dtype, count * reals_per_element,
          {.inputs = {inputs, size},
           .partial_sums = partial_sums,
           .resume = first > 0,
           .out = last ? out_data + begin * element_size : nullptr});
    }
  });
  return out;
}

at::Tensor elsewhere(at::TensorList tensors) {
  check(tensors);
  return run_elsewhere(kName, tensors[0].device(), on_cpu, tensors);
}

struct AddN : torch::autograd::Function<AddN> {
  static at::Tensor forward(AutogradContext* context, at::TensorList tensors) {
    context->saved_data["count"] = static_cast<int64_t>(tensors.size());
    return call_below_autograd(call, tensors);
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    return variable_list(context->saved_data["count"].toInt(), grads[0]);
  }
};

at::Tensor with_autograd(at::TensorList tensors) {
  check(tensors);  // Fake tensors show their devices only here: the meta kernel sees all as meta.
  return std::any_of(tensors.begin(), tensors.end(), needs_derivative)
             ? AddN::apply(tensors)
             : call_below_autograd(call, tensors);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  m.def("add_n(Tensor[] tensors) -> Tensor", {at::Tag::pt2_compliant_tag});
  m.impl(kName, c10::kCPU, TORCH_FN(on_cpu));
  m.impl(kName, c10::kMeta, TORCH_FN(checked_output));
  // This also receives the empty list, which has no device to dispatch on.
  m.impl(kName, c10::DispatchKey::CompositeExplicitAutograd, TORCH_FN(elsewhere));
  m.impl(kName, c10::DispatchKey::Autograd, TORCH_FN(with_autograd));
}

}  // namespace torch_ascend_ops::add_n
