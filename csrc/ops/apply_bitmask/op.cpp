#include "ops/apply_bitmask/op.h"

#include <ATen/Parallel.h>

#include <vector>

#include "common/autograd.h"
#include "common/definition.h"
#include "cpu/block_reader.h"
#include "cpu/stored.h"
#include "ops/apply_bitmask/cpu_kernel.h"

namespace torch_ascend_ops::apply_bitmask {
namespace {

// Finds the rows of a tensor whose leading dimensions broadcast to those of `model`.
class RowFinder {
 public:
  RowFinder(const at::Tensor& tensor, const at::Tensor& model)
      : data_(static_cast<const uint8_t*>(tensor.const_data_ptr())) {
    check_has_memory(tensor);
    for (int64_t d = -2; d >= -model.dim(); --d) {
      const bool spans = d >= -tensor.dim() && tensor.size(d) > 1;
      if (model.size(d) > 1)
        dimensions_.push_back(
            {model.size(d), spans ? tensor.stride(d) * tensor.element_size() : 0});
    }
    if (dimensions_.empty()) dimensions_.push_back({1, 0});
  }

  const uint8_t* operator[](int64_t row) const {
    const uint8_t* start = data_;
    for (size_t d = 0; d + 1 < dimensions_.size(); ++d) {
      start += row % dimensions_[d].size * dimensions_[d].bytes;
      row /= dimensions_[d].size;
    }
    return start + row * dimensions_.back().bytes;
  }

 private:
  struct Dimension {
    int64_t size, bytes;
  };

  const uint8_t* data_;
  c10::SmallVector<Dimension, 4> dimensions_;  // Innermost first.
};

// Whether `rows` lists each of the first `count`.
std::vector<bool> find_listed(const at::Tensor& rows, int64_t count) {
  check_has_memory(rows);
  std::vector<bool> listed(count);
  const void* const data = rows.const_data_ptr();
  const bool is_wide = rows.scalar_type() == at::kLong;
  for (int64_t i = 0, size = rows.size(0), step = rows.stride(0); i < size; ++i) {
    const int64_t row = is_wide ? stored<int64_t>(data, i * step) : stored<int32_t>(data, i * step);
    if (row >= 0 && row < count) listed[row] = true;
  }
  return listed;
}

int64_t step_of(const at::Tensor& tensor) {
  return row_length(tensor) == 1 ? 1 : tensor.stride(-1);
}

void fill(const at::Tensor& out, const at::Tensor& input, const at::Tensor& bitmask, Value value,
          Rows rows) {
  constexpr int64_t kBytesPerThread = 1 << 17, kLongPiece = 1 << 14, kTransposedPiece = 1 << 7;
  if (out.numel() == 0) return;
  const int64_t size = out.element_size(), length = row_length(out), count = out.numel() / length;
  const int64_t words =
      std::min(row_length(bitmask), at::divup(length, 8 * bitmask.element_size()));
  const at::Tensor mask =
      step_of(bitmask) == 1 ? bitmask : bitmask.narrow(-1, 0, words).contiguous();
  const RowFinder targets(out, out), sources(input, out), masks(mask, out);
  const Masking masking{size, bits_of(value, input), step_of(out), step_of(input)};
  const int64_t covered = words * 8 * mask.element_size();

  const bool selects = is_given(rows);
  const std::vector<bool> listed =
      selects ? find_listed(*rows, std::min(count, mask.size(0))) : std::vector<bool>();
  const auto is_masked = [&](int64_t row) {
    return !selects || (row < std::ssize(listed) && listed[row]);
  };
  // In place, the threads share only the rows that change.
  const bool skips = selects && are_same_elements(out, input);
  std::vector<int64_t> changed;
  for (int64_t row = 0; skips && row < std::ssize(listed); ++row) {
    if (listed[row]) changed.push_back(row);
  }
  const int64_t down = skips ? std::ssize(changed) : count;

  // If the next row is nearer than the next element, go down first, while its lines are cached.
  const bool is_transposed = count > 1 && (masking.out_step > 1 || masking.input_step > 1) &&
                             input.stride(-2) < input.stride(-1);
  const int64_t width = std::min(length, is_transposed ? kTransposedPiece : kLongPiece);
  const int64_t across = at::divup(length, width), inner = is_transposed ? down : across;
  const auto mask_run = CPU_KERNEL(mask_run);
  at::parallel_for(
      0, down * across, at::divup(kBytesPerThread, width * size), [&](int64_t task, int64_t end) {
        for (int64_t i = task / inner, j = task % inner; task < end; ++task) {
          const int64_t place = is_transposed ? j : i, left = (is_transposed ? i : j) * width;
          const int64_t row = skips ? changed[place] : place;
          const int64_t run = std::min(width, length - left);
          const int64_t bits = std::clamp<int64_t>(covered - left, 0, run);
          const bool is_kept = !is_masked(row);
          mask_run(masking, {const_cast<uint8_t*>(targets[row]) + left * masking.out_step * size,
                             sources[row] + left * masking.input_step * size,
                             is_kept || bits == 0 ? nullptr : masks[row] + left / 8,
                             is_kept ? run : bits, run});
          if (++j == inner) j = 0, ++i;
        }
      });
}

// The operator is linear but for `value`, so each derivative is itself with a value of 0.
struct ApplyBitmaskBackward : BackwardRule<ApplyBitmaskBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const variable_list saved = context->get_saved_variables();
    const auto rows = saved[1].defined() ? std::optional(saved[1]) : std::nullopt;
    return {ApplyBitmask::call(grads[0], saved[0], 0.0, rows)};
  }
};

at::Tensor with_autograd(const at::Tensor& input, const at::Tensor& bitmask, Value value,
                         Rows rows) {
  at::Tensor out = ApplyBitmask::call_below_autograd(input, bitmask, value, rows);
  record<ApplyBitmaskBackward>(out, input, [&](auto& context) {
    context.save_for_backward({bitmask, rows.value_or(at::Tensor())});
  });
  if (const at::Tensor change = tangent(input); change.defined())
    set_tangent(out, ApplyBitmask::call(change, bitmask, 0.0, rows));
  return out;
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<ApplyBitmask, fill>::define(
      m, "Tensor input, Tensor bitmask, float? value=None, Tensor? rows=None",
      TORCH_FN(with_autograd));
}

}  // namespace torch_ascend_ops::apply_bitmask
