// Expands the mask's bits to bools for masked_fill_. A row that is not listed gets set bits.
#include <ATen/TensorUtils.h>
#include <ATen/ops/zeros.h>

#include "composed/bits.h"
#include "ops/apply_bitmask/op.h"

namespace torch_ascend_ops::apply_bitmask {
namespace {

using namespace composed;

// A copy of `mask` in int32 or int64, broadcast to `shape` but for its rows, which zeros fill up.
at::Tensor padded_copy(const at::Tensor& mask, at::IntArrayRef shape) {
  const at::Tensor copy = at::empty(shape, mask.options().dtype(int32_or_int64(mask)));
  if (mask.size(-1) < shape.back()) copy.zero_();
  const at::Tensor words = mask.element_size() < 4 ? mask : mask.view(copy.scalar_type());
  copy.narrow(-1, 0, mask.size(-1)).copy_(words);
  return copy;
}

// Allows every token in the flagged rows. CANN fills int32 quickly, but not int64.
void allow_all(const at::Tensor& words, const at::Tensor& flags) {
  parts_of(words, at::kInt).masked_fill_(flags.view({-1, 1, 1}), -1);
}

class Masker {
 public:
  Masker(const at::Tensor& bitmask, const at::Tensor& logits, Value value)
      : reader_(bitmask), value_(fill_value(value, logits).value) {}

  // `words` has a row for each row of `logits`, or one for all.
  void mask_rows(const at::Tensor& logits, const at::Tensor& words) const {
    for_each_block(
        words.size(0), logits.size(1), reader_.kBytesPerBit, [&](Piece rows, Piece bits) {
          const at::Tensor block = words.size(0) == 1 ? logits : rows.of(logits);
          bits.of(block, 1).masked_fill_(reader_.isolate(rows.of(words), bits).eq(0), value_);
        });
  }

  // Counts how many of a row's masks forbid each token, since a row may be listed twice.
  void mask_by_entries(const at::Tensor& logits, const at::Tensor& words,
                       const at::Tensor& rows) const {
    const int64_t bytes = reader_.kBytesPerBit * (words.size(0) + logits.size(0));
    for_each_columns(logits.size(1), bytes, [&](Piece bits) {
      const at::Tensor forbids = reader_.isolate(words, bits).eq(0).to(at::kInt);
      const at::Tensor counts = at::zeros({logits.size(0), bits.count}, forbids.options());
      bits.of(logits, 1).masked_fill_(counts.index_add_(0, rows, forbids).ne(0), value_);
    });
  }

 private:
  BitReader reader_;
  double value_;
};

// `logits` is a matrix of the rows of a tensor of `shape`.
void mask_in_place(const at::Tensor& logits, at::IntArrayRef shape, const at::Tensor& bitmask,
                   Value value, Rows rows, bool compact) {
  const int64_t word_bits = 8 * bitmask.element_size();
  const int64_t needed = (logits.size(1) + word_bits - 1) / word_bits;
  const at::Tensor mask = needed_words(bitmask, logits.size(1));
  const Masker masker(mask, logits, value);
  if (!is_given(rows)) {
    const int64_t count = c10::multiply_integers(mask.sizes().slice(0, mask.dim() - 1));
    const bool fits = mask.size(-1) == needed && (count == 1 || count == logits.size(0));
    at::DimVector padded(count == 1 ? at::IntArrayRef(needed) : shape);
    padded.back() = needed;
    const at::Tensor given = count == 1 ? mask.flatten() : mask;
    return masker.mask_rows(logits,
                            (fits ? given : padded_copy(given, padded)).reshape({-1, needed}));
  }
  const int64_t count = compact ? logits.size(0) : std::min(logits.size(0), mask.size(0));
  if (count == 0 || rows->numel() == 0) return;
  // CANN's index_add_ checks no index.
  const at::Tensor clamped = rows->clamp(0, count - 1);
  if (compact) {
    const at::Tensor words = padded_copy(mask, {mask.size(0), needed});
    allow_all(words, clamped.ne(*rows));
    return masker.mask_by_entries(logits, words, clamped);
  }
  const at::Tensor words = padded_copy(mask.narrow(0, 0, count), {count, needed});
  const at::Tensor entries = at::zeros(count, mask.options().dtype(at::kInt));
  allow_all(words, entries.index_add_(0, clamped, clamped.eq(*rows).to(at::kInt)).eq(0));
  masker.mask_rows(logits.narrow(0, 0, count), words);
}

}  // namespace

void ApplyBitmask::compose(const at::Tensor& out, const at::Tensor& input,
                           const at::Tensor& bitmask, Value value, Rows rows, bool compact) {
  const at::DimVector matrix{out.numel() / row_length(out), row_length(out)};
  const bool has_rows = at::detail::computeStride(out.sizes(), out.strides(), matrix).has_value();
  const at::Tensor logits = has_rows ? out : at::empty(out.sizes(), out.options());
  if (!are_same_elements(logits, input)) logits.copy_(input);
  mask_in_place(logits.view(matrix), out.sizes(), bitmask, value, rows, compact);
  if (!has_rows) out.copy_(logits);
}

}  // namespace torch_ascend_ops::apply_bitmask
