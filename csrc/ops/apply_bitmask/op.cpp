#include "ops/apply_bitmask/op.h"

#include <ATen/Parallel.h>

#include <utility>
#include <vector>

#include "common/autograd.h"
#include "common/definition.h"
#include "cpu/row_finder.h"
#include "cpu/scalars.h"
#include "ops/apply_bitmask/cpu/kernel.h"

namespace torch_ascend_ops::apply_bitmask {
namespace {

constexpr int64_t kBytesPerThread = 1 << 17;

// For each input row, a linked list of the mask rows that `rows` assigns to it.
struct MaskRowLists {
  static constexpr int64_t kNone = -1;

  MaskRowLists(const at::Tensor& rows, int64_t input_rows, int64_t mask_rows, bool compact)
      : first(input_rows, kNone), next(compact ? mask_rows : 0) {
    check_has_memory(rows);
    const void* const data = rows.const_data_ptr();
    const bool is_int64 = rows.scalar_type() == at::kLong;
    for (int64_t i = 0, size = rows.size(0), step = rows.stride(0); i < size; ++i) {
      const int64_t row =
          is_int64 ? stored<int64_t>(data, i * step) : stored<int32_t>(data, i * step);
      if (row < 0 || row >= input_rows) continue;
      if (compact) {
        next[i] = std::exchange(first[row], i);
      } else if (row < mask_rows) {
        first[row] = row;
      }
    }
  }

  int64_t after(int64_t mask_row) const {
    return mask_row == kNone || next.empty() ? kNone : next[mask_row];
  }

  std::vector<int64_t> first, next;
};

int64_t last_stride(const at::Tensor& tensor) {
  return row_length(tensor) == 1 ? 1 : tensor.stride(-1);
}

// The tensors of a call. The mask's rows must be contiguous.
struct Job {
  Job(const at::Tensor& out, const at::Tensor& input, const at::Tensor& mask, uint64_t value,
      bool is_listed)
      : targets(out, out),
        sources(input, out),
        masks(mask, is_listed ? mask : out),
        masking{out.element_size(), value, last_stride(out), last_stride(input)},
        length(row_length(out)),
        rows(out.numel() / length),
        covered(8 * row_bytes(mask)) {}

  // Up to `width` elements of a row, from column `left`. If mask_row is kNone, all are kept.
  Run run(int64_t row, int64_t left, int64_t width, int64_t mask_row) const {
    const bool is_masked = mask_row != MaskRowLists::kNone;
    const int64_t count = std::min(width, length - left), size = masking.element_size;
    const int64_t bits = std::clamp<int64_t>(covered - left, 0, count);
    return {targets[row] + left * masking.out_step * size,
            sources[row] + left * masking.input_step * size,
            is_masked && bits > 0 ? masks[mask_row] + left / 8 : nullptr, is_masked ? bits : count,
            count};
  }

  RowFinder targets, sources, masks;
  Masking masking;
  int64_t length, rows, covered;
};

// Calls visit(i, left, width) for the pieces of `count` rows.
template <typename Visit>
void for_each_piece(const Job& job, int64_t count, Visit visit) {
  const int64_t width = std::min<int64_t>(job.length, 1 << 14),
                pieces = at::divup(job.length, width);
  const int64_t grain = at::divup(kBytesPerThread, width * job.masking.element_size + 256);
  at::parallel_for(0, count * pieces, grain, [&](int64_t task, int64_t end) {
    for (int64_t i = task / pieces, piece = task % pieces; task < end; ++task) {
      visit(i, piece * width, width);
      if (++piece == pieces) piece = 0, ++i;
    }
  });
}

// For rows that are very short, or transposed.
void mask_by_columns(const Job& job) {
  constexpr int64_t kHeight = 256, kWidth = 64;
  const int64_t group = job.targets.group(), down = at::divup(group, kHeight);
  const int64_t across = at::divup(job.length, kWidth);
  const int64_t tile = std::min(group, kHeight) * std::min(job.length, kWidth);
  at::parallel_for(0, job.rows / group * down * across, at::divup(kBytesPerThread / 8, tile),
                   [&](int64_t task, int64_t end) {
                     for (; task < end; ++task) {
                       const int64_t band = task / across, top = band % down * kHeight;
                       const int64_t row = band / down * group + top;
                       CPU_KERNEL(mask_columns)(
                           job.masking, job.run(row, task % across * kWidth, kWidth, row),
                           {std::min(kHeight, group - top), job.targets.pitch(),
                            job.sources.pitch(), job.masks.pitch()});
                     }
                   });
}

void fill(const at::Tensor& out, const at::Tensor& input, const at::Tensor& bitmask, Value value,
          Rows rows, bool compact) {
  if (out.numel() == 0) return;
  const at::Tensor mask = with_contiguous_rows(bitmask, row_length(out));
  const Job job(out, input, mask, fill_value(value, input).bits, is_given(rows));
  const auto mask_run = CPU_KERNEL(mask_run);

  if (!is_given(rows)) {
    const bool is_transposed = job.targets.pitch() < job.masking.out_step * out.element_size();
    if (job.targets.group() >= 8 && (job.length < 16 || is_transposed)) return mask_by_columns(job);
    return for_each_piece(job, job.rows, [&](int64_t row, int64_t left, int64_t width) {
      mask_run(job.masking, job.run(row, left, width, row));
    });
  }
  const MaskRowLists lists(*rows, job.rows, mask.size(0), compact);
  const Job again(out, out, mask, job.masking.value, true);
  const auto mask_piece = [&](int64_t row, int64_t left, int64_t width) {
    int64_t mask_row = lists.first[row];
    mask_run(job.masking, job.run(row, left, width, mask_row));
    while ((mask_row = lists.after(mask_row)) != MaskRowLists::kNone) {
      mask_run(again.masking, again.run(row, left, width, mask_row));
    }
  };
  if (!are_same_elements(out, input)) return for_each_piece(job, job.rows, mask_piece);
  // In place, divide only the rows that change among the threads.
  std::vector<int64_t> changed;
  for (int64_t row = 0; row < job.rows; ++row) {
    if (lists.first[row] != MaskRowLists::kNone) changed.push_back(row);
  }
  for_each_piece(job, std::ssize(changed), [&](int64_t i, int64_t left, int64_t width) {
    mask_piece(changed[i], left, width);
  });
}

// The operator is affine, so both derivatives are the same operator with a value of 0.
struct ApplyBitmaskBackward : BackwardRule<ApplyBitmaskBackward> {
  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const variable_list saved = context->get_saved_variables();
    const auto rows = saved[1].defined() ? std::optional(saved[1]) : std::nullopt;
    return {
        ApplyBitmask::call(grads[0], saved[0], 0.0, rows, context->saved_data["compact"].toBool())};
  }
};

at::Tensor with_autograd(const at::Tensor& input, const at::Tensor& bitmask, Value value, Rows rows,
                         bool compact) {
  at::Tensor out = ApplyBitmask::call_below_autograd(input, bitmask, value, rows, compact);
  record<ApplyBitmaskBackward>(out, input, [&](auto& context) {
    context.save_for_backward({bitmask, rows.value_or(at::Tensor())});
    context.saved_data["compact"] = compact;
  });
  if (const at::Tensor dx = tangent(input); dx.defined())
    set_tangent(out, ApplyBitmask::call(dx, bitmask, 0.0, rows, compact));
  return out;
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  Definition<ApplyBitmask, fill>::define(
      m,
      "Tensor input, Tensor bitmask, float? value=None, Tensor? rows=None, *, bool compact=False",
      with_autograd);
}

}  // namespace torch_ascend_ops::apply_bitmask
