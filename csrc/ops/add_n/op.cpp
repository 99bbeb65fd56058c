#include "ops/add_n/op.h"

#include <ATen/ops/add_cpu_dispatch.h>

#include "common/autograd.h"
#include "common/definition.h"
#include "cpu/fill_blocks.h"
#include "cpu/simd/kernel.h"
#include "ops/add_n/cpu/kernel.h"

namespace torch_ascend_ops::add_n {
namespace {

constexpr int64_t kBytesReadPerThread = 1 << 17;

// What inputs are converted to before they are added, when the result is wider than they are.
c10::ScalarType addend_dtype(c10::ScalarType input, c10::ScalarType result) {
  if (kIntegers.contains(result)) return at::kLong;
  return kHalves.contains(input) && result == at::kFloat ? at::kFloat : at::kDouble;
}

// With two inputs, fusing saves no pass over memory, so copying a strided one in blocks only adds
// work. Torch's loop gives the same bits, and is slower only for small, half or transposed inputs.
bool stock_is_quicker(const at::Tensor& out, std::span<const BlockReader> readers) {
  constexpr Dtypes<uint8_t, int8_t, int16_t, int32_t, int64_t, float, double> kDtypes;
  constexpr int64_t kFewElements = 1024, kMaxDimensions = 8, kCachedBytes = 1 << 20;
  const bool gains_by_tiles = (out.element_size() < 4 || out.nbytes() > kCachedBytes) &&
                              std::ranges::any_of(readers, &BlockReader::transposed_row_length);
  return readers.size() == 2 && !std::ranges::all_of(readers, &BlockReader::is_contiguous) &&
         !gains_by_tiles && kDtypes.contains(out.scalar_type()) && out.numel() > kFewElements &&
         out.dim() <= kMaxDimensions;
}

void fill(const at::Tensor& out, at::TensorList tensors, Dtype) {
  const auto order = memory_order(out);
  c10::SmallVector<BlockReader, kGroup> readers;
  for (const at::Tensor& tensor : tensors) readers.emplace_back(tensor, order);

  const auto from = c10::toRealValueType(tensors[0].scalar_type());
  const auto to = c10::toRealValueType(out.scalar_type());
  if (from == to && stock_is_quicker(out, readers)) {
    at::Tensor sum = out;
    return void(at::cpu::add_out(sum, tensors[0], tensors[1]));
  }
  const auto added = from == to ? to : addend_dtype(from, to);
  const int64_t reals_per_element = out.is_complex() ? 2 : 1;
  const int64_t widest = c10::elementSize(added) * reals_per_element;
  const int64_t grain = kBytesReadPerThread / widest / std::ssize(tensors);
  const bool stream = from == to && should_stream(out, tensors);
  const bool any_length = from == to && readers.size() <= kGroup;

  fill_blocks(out, readers, grain, widest, any_length, [&](void* result, const Tile& tile) {
    const int64_t count = tile.count() * reals_per_element;
    Block scratches[kGroup], unconverted;
    Block partial_sums[2];  // Half types accumulate in float, at twice the size.
    const auto read = [&](const BlockReader& reader, Block& scratch) -> const void* {
      if (from == added) return reader.read(tile, scratch);
      widen(from, added, count, scratch.bytes, reader.read(tile, unconverted));
      return scratch.bytes;
    };
    const void* inputs[kGroup];
    for (size_t first = 0; first < readers.size(); first += kGroup) {
      const size_t size = std::min(kGroup, readers.size() - first);
      for (size_t i = 0; i < size; ++i) inputs[i] = read(readers[first + i], scratches[i]);
      const bool last = first + size == readers.size();
      CPU_KERNEL(add_group)(added, count,
                            {.inputs = {inputs, size},
                             .partial_sums = partial_sums,
                             .resume = first > 0,
                             .out = last && added == to ? result : nullptr,
                             .stream = stream && tile.pitch == 0});
    }
    if (added != to) narrow(added, to, count, result, 1, partial_sums);
  });
}

struct AddNBackward : BackwardRule<AddNBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    return variable_list(context->saved_data["count"].toInt(),
                         grads[0].to(context->saved_data["dtype"].toScalarType()));
  }
};

at::Tensor with_autograd(at::TensorList tensors, Dtype dtype) {
  at::Tensor out = AddN::call_below_autograd(tensors, dtype);
  record<AddNBackward>(out, tensors, [&](auto& context) {
    context.saved_data["count"] = std::ssize(tensors);
    context.saved_data["dtype"] = tensors[0].scalar_type();
  });
  variable_list tangents;
  for (const at::Tensor& tensor : tensors) {
    if (at::Tensor dx = tangent(tensor); dx.defined()) tangents.push_back(std::move(dx));
  }
  if (!tangents.empty()) set_tangent(out, AddN::call(tangents, dtype));
  return out;
}

// For legacy vmap, which torch.autograd.functional uses. Its fallback does not take tensor lists.
at::Tensor add_sequentially(at::TensorList tensors, Dtype wanted) {
  const auto dtype = AddN::check(tensors, wanted).dtype;
  at::Tensor sum = tensors[0].to(at::isReducedFloatingType(dtype) ? at::kFloat : dtype);
  for (const at::Tensor& tensor : tensors.slice(1)) sum = sum.add(tensor);
  return sum.to(dtype, /*non_blocking=*/false, /*copy=*/true);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<AddN, fill>::define(m, "Tensor[] tensors, *, ScalarType? dtype=None", with_autograd);
  m.impl(AddN::kName, c10::DispatchKey::Batched, add_sequentially);
}

}  // namespace torch_ascend_ops::add_n
