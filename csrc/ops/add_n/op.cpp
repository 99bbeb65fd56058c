#include "ops/add_n/op.h"

#include "common/derivatives.h"
#include "cpu/definition.h"
#include "cpu/elementwise.h"
#include "cpu/streaming.h"
#include "ops/add_n/cpu_kernel.h"

namespace torch_ascend_ops::add_n {
namespace {

constexpr int64_t kBytesReadPerThread = 1 << 17;

void fill(const at::Tensor& out, at::TensorList tensors) {
  const auto order = memory_order(out);
  c10::SmallVector<BlockReader, kGroup> readers;
  for (const at::Tensor& tensor : tensors) readers.emplace_back(tensor, order);

  const auto add = CPU_KERNEL(add_group);
  const auto real_dtype = c10::toRealValueType(out.scalar_type());
  const int64_t reals_per_element = out.is_complex() ? 2 : 1;
  const int64_t grain = kBytesReadPerThread / out.element_size() / std::ssize(tensors);
  const bool stream = should_stream(out, tensors);

  const bool needs_partial_sums = readers.size() > kGroup;
  fill_blocks(out, readers, grain, !needs_partial_sums, [&](void* to, const Tile& tile) {
    Block spares[kGroup];
    Block partial_sums[2];  // Half types take twice their size.
    const void* inputs[kGroup];
    for (size_t first = 0; first < readers.size(); first += kGroup) {
      const size_t size = std::min(kGroup, readers.size() - first);
      for (size_t i = 0; i < size; ++i) inputs[i] = readers[first + i].read(tile, spares[i]);
      const bool last = first + size == readers.size();
      add(real_dtype, tile.count() * reals_per_element,
          {.inputs = {inputs, size},
           .partial_sums = partial_sums,
           .resume = first > 0,
           .out = last ? to : nullptr,
           .stream = stream && tile.pitch == 0});
    }
  });
}

struct AddNBackward : torch::autograd::Function<AddNBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    return variable_list(context->saved_data["count"].toInt(), grads[0]);
  }
};

at::Tensor with_autograd(at::TensorList tensors) {
  at::Tensor out = AddN::check_and_call(tensors);
  record<AddNBackward>(out, tensors,
                       [&](auto& context) { context.saved_data["count"] = std::ssize(tensors); });
  variable_list changes;
  for (const at::Tensor& tensor : tensors) {
    if (at::Tensor change = tangent(tensor); change.defined()) changes.push_back(std::move(change));
  }
  if (!changes.empty()) set_tangent(out, AddN::call(changes));
  return out;
}

// For the older vmap, which torch.autograd.functional uses and whose own fallback takes no lists.
at::Tensor one_by_one(at::TensorList tensors) {
  const auto dtype = AddN::check(tensors).dtype;
  at::Tensor sum = tensors[0].to(at::isReducedFloatingType(dtype) ? at::kFloat : dtype);
  for (const at::Tensor& tensor : tensors.slice(1)) sum = sum.add(tensor);
  return sum.to(dtype, /*non_blocking=*/false, /*copy=*/true);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<AddN, fill>::define(m, "Tensor[] tensors", TORCH_FN(with_autograd));
  m.impl(AddN::kName, c10::DispatchKey::Batched, TORCH_FN(one_by_one));
}

}  // namespace torch_ascend_ops::add_n
