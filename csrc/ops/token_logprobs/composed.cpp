// Works on a float32 copy of a piece of the logits, in place where it can.
#include <ATen/ops/cat.h>

#include <limits>

#include "composed/bits.h"
#include "ops/token_logprobs/op.h"
#include "ops/token_logprobs/scale.h"

namespace torch_ascend_ops::token_logprobs {
namespace {

using namespace composed;

// Finite, yet its exponential is 0 in any dtype.
constexpr double kVanishing = -1e4;

// Reads pieces of the logits, with their mask applied.
class LogitReader {
 public:
  LogitReader(In logits, double temperature, Bitmask bitmask)
      : logits_(logits), scale_(scale_for(temperature)) {
    if (!is_given(bitmask)) return;
    mask_ = needed_words(*bitmask, logits.size(-1));
    while (mask_.dim() < logits.dim()) mask_ = mask_.unsqueeze(0);
    bits_.emplace(mask_);
  }

  // Calls visit(rows) for pieces of rows that fit the scratch memory, or else for single rows.
  template <typename Visit>
  void for_each_rows(Visit visit) const {
    constexpr int64_t kBytesPerRow = 128;
    for_each_slab(logits_.sizes().slice(0, logits_.dim() - 1),
                  logits_.size(-1) * bytes_per_logit() + kBytesPerRow, visit);
  }

  template <typename Visit>
  void for_each_part_of_a_row(Visit visit) const {
    for_each_columns(logits_.size(-1), bytes_per_logit(), visit);
  }

  at::Tensor read(const Slab& rows, Piece columns) const {
    const at::Tensor piece = columns.of(rows.of(logits_), -1);
    const at::Tensor x = at::empty(piece.sizes(), piece.options().dtype(result_dtype(piece)));
    x.copy_(piece);
    if (!bits_) return x;
    const int64_t covered =
        std::clamp<int64_t>(8 * row_bytes(mask_) - columns.first, 0, columns.count);
    if (covered < columns.count) x.slice(-1, covered).fill_(-INFINITY);
    if (covered == 0) return x;
    const at::Tensor words = rows.of(mask_);
    at::DimVector shape(words.sizes());
    shape.back() = covered;
    const at::Tensor is_forbidden =
        bits_->isolate(words.reshape({-1, words.size(-1)}), {columns.first, covered}).eq(0);
    x.narrow(-1, 0, covered).masked_fill_(is_forbidden.view(shape), -INFINITY);
    return x;
  }

  // (x - largest) / temperature, in place.
  at::Tensor shift(In x, In largest) const {
    if (scale_.shrink == 1) {
      x.sub_(largest);
    } else {
      x.mul_(scale_.shrink).sub_(largest.mul(scale_.shrink));
    }
    return scale_.divisor == 1 ? x : x.mul_(scale_.reciprocal);
  }

 private:
  // Two tensors of the results' dtype and a bool. The bits are freed before the second is made.
  int64_t bytes_per_logit() const {
    const int64_t size = c10::elementSize(result_dtype(logits_));
    return size + std::max(size + 1, BitReader::kBytesPerBit) + 1;
  }

  at::Tensor logits_, mask_;
  std::optional<BitReader> bits_;
  Scale<double> scale_;
};

// Where each row's id is among `columns`.
struct Places {
  Places(In ids, Piece columns) {
    const at::Tensor wanted = ids.sub(columns.first);
    index = wanted.clamp(0, columns.count - 1);
    is_elsewhere = index.ne(wanted);
  }

  at::Tensor index, is_elsewhere;
};

// Here every tensor of a number for each row has a last dimension of 1.
at::Tensor column_of(const Slab& rows, In per_row) {
  return rows.of(per_row).unsqueeze(-1);
}

// As the kernels' Summary.
struct RowSums {
  at::Tensor largest, sum, weighted, chosen;
};

RowSums summarize(const LogitReader& reader, const Slab& rows, Piece columns, In ids) {
  const at::Tensor x = reader.read(rows, columns);
  const double lowest = x.scalar_type() == at::kDouble ? std::numeric_limits<double>::lowest()
                                                       : std::numeric_limits<float>::lowest();
  const at::Tensor largest = x.amax(-1, true).clamp_min_(lowest);
  const Places places(ids, columns);
  const at::Tensor chosen = x.gather(-1, places.index).masked_fill_(places.is_elsewhere, -INFINITY);
  const at::Tensor z = reader.shift(x, largest).clamp_min_(kVanishing), weights = z.exp();
  return {largest, weights.sum(-1, true), z.mul_(weights).sum(-1, true), chosen};
}

RowSums merge(const LogitReader& reader, const std::vector<RowSums>& parts) {
  if (parts.size() == 1) return parts[0];
  const auto all = [&](at::Tensor RowSums::* member) {
    std::vector<at::Tensor> tensors;
    for (const RowSums& part : parts) tensors.push_back(part.*member);
    return at::cat(tensors, -1);
  };
  const at::Tensor tops = all(&RowSums::largest), largest = tops.amax(-1, true);
  const at::Tensor z = reader.shift(tops, largest).clamp_min_(kVanishing), weights = z.exp();
  const at::Tensor sums = all(&RowSums::sum);
  return {largest, weights.mul(sums).sum(-1, true),
          z.mul(sums).add_(all(&RowSums::weighted)).mul_(weights).sum(-1, true),
          all(&RowSums::chosen).amax(-1, true)};
}

}  // namespace

void Forward::compose(const Outputs& out, In logits, In ids, double temperature, Bitmask bitmask) {
  const int64_t length = logits.size(-1);
  if (length == 0) return fill_for_empty_rows(out, ids);
  const LogitReader reader(logits, temperature, bitmask);
  reader.for_each_rows([&](const Slab& rows) {
    const at::Tensor id = column_of(rows, ids).to(at::kLong);
    std::vector<RowSums> parts;
    reader.for_each_part_of_a_row(
        [&](Piece columns) { parts.push_back(summarize(reader, rows, columns, id)); });
    const auto [largest, sum, weighted, chosen] = merge(reader, parts);
    const at::Tensor log_sum = sum.masked_fill_(sum.eq(0), NAN).log(), mean = weighted.div(sum);
    const at::Tensor logprobs = reader.shift(chosen, largest).sub_(log_sum);
    logprobs.masked_fill_(id.gt(length - 1), NAN).masked_fill_(id.lt(0), 0);
    column_of(rows, std::get<0>(out)).copy_(logprobs);
    column_of(rows, std::get<1>(out)).copy_(log_sum.sub_(mean));
    rows.of(std::get<2>(out)).copy_(at::cat({largest, sum, mean}, -1));
  });
}

void Backward::compose(In out, In grad_logprobs, In grad_entropy, In statistics, In logits, In ids,
                       double temperature, Bitmask bitmask) {
  const LogitReader reader(logits, temperature, bitmask);
  reader.for_each_rows([&](const Slab& rows) {
    const auto statistic = [&](int which) { return rows.of(statistics).narrow(-1, which, 1); };
    const at::Tensor id = column_of(rows, ids).to(at::kLong);
    const at::Tensor of_entropy = column_of(rows, grad_entropy);
    const at::Tensor chosen = column_of(rows, grad_logprobs).masked_fill(id.lt(0), 0);
    chosen.masked_fill_(id.gt(logits.size(-1) - 1).logical_and_(chosen.ne(0)), NAN);
    const at::Tensor is_zero = chosen.eq(0).logical_and_(of_entropy.eq(0));
    const at::Tensor constant = of_entropy.mul(statistic(kMean)).sub_(chosen).div_(statistic(kSum));
    const at::Tensor linear = of_entropy.neg().div_(statistic(kSum));
    reader.for_each_part_of_a_row([&](Piece columns) {
      const at::Tensor x = reader.read(rows, columns);
      const at::Tensor has_none = x.eq(-INFINITY).logical_or_(is_zero);
      const at::Tensor z = reader.shift(x, statistic(kLargest)).clamp_min_(kVanishing);
      const at::Tensor weights = z.exp(), slopes = z.mul_(linear).add_(constant).mul_(weights);
      const Places places(id, columns);
      const at::Tensor index = at::arange(id.numel(), id.options()).mul_(columns.count);
      slopes.view(-1).index_add_(0, index.add_(places.index.reshape(-1)),
                                 chosen.masked_fill(places.is_elsewhere, 0).reshape(-1));
      if (temperature != 1) slopes.mul_(1 / temperature);
      columns.of(rows.of(out), -1).copy_(slopes.masked_fill_(has_none, 0));
    });
  });
}

}  // namespace torch_ascend_ops::token_logprobs
