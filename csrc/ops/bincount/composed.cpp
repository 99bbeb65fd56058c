// Adds with index_add_ into int32, the only exact scatter that the Ascend910B runs on all its
// cores.
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <bit>
#include <cmath>

#include "composed/integers.h"
#include "composed/pieces.h"
#include "ops/bincount/op.h"

namespace torch_ascend_ops::bincount {
namespace {

using namespace composed;

// Ids in one piece. 2^23 bytes cannot overflow an int32 sum; add_floats explains its own limit.
constexpr int64_t kMaxIds = 1 << 23, kMaxFloatWeights = 1 << 21;

// Each id's place in the flat result. CANN checks no index, so an id without a bin gets the nearest
// one, and must add nothing.
class Slots {
 public:
  // `given` is [outer, counted, inner].
  Slots(const at::Tensor& given, int64_t bins) : count_(given.size(0) * bins * given.size(2)) {
    const at::Tensor ids = widen(given, int32_or_int64(given)).contiguous();
    const int64_t inner = ids.size(2);
    const at::Tensor places = ids.clamp(0, bins - 1);
    has_bin = places.eq(ids).view(-1);
    // By a tensor, because CANN may round a product with a number.
    if (inner > 1)
      places.mul_(at::full({}, inner, ids.options())).add_(at::arange(inner, ids.options()));
    if (ids.size(0) > 1)
      places.add_(at::arange(0, count_, bins * inner, ids.options()).view({-1, 1, 1}));
    index = places.view(-1);
  }

  // `addends` has an element or a row for each id.
  at::Tensor add(const at::Tensor& addends) const {
    at::DimVector shape(addends.sizes());
    shape[0] = count_;
    return at::zeros(shape, addends.options()).index_add_(0, index, addends);
  }

  at::Tensor with_zeros_for_skipped(const at::Tensor& weights) const {
    return weights.reshape(-1).masked_fill(has_bin.logical_not(), 0);
  }

  at::Tensor index, has_bin;

 private:
  int64_t count_;
};

// In int64, from the sums of each byte of the weights.
at::Tensor add_integers(const Slots& slots, const at::Tensor& given) {
  const at::Tensor weights = given.scalar_type() == at::kBool ? plain_bools(given) : given;
  at::Tensor sums;
  for (int64_t byte = weights.element_size() - 1; byte >= 0; --byte) {
    const bool has_sign = !sums.defined() && c10::isSignedType(weights.scalar_type());
    const at::Tensor digits = parts_of(weights, has_sign ? at::kChar : at::kByte).select(-1, byte);
    const at::Tensor part =
        slots.add(slots.with_zeros_for_skipped(digits.to(at::kInt))).to(at::kLong);
    sums = sums.defined() ? sums.mul_(at::full({}, 256, sums.options())).add_(part) : part;
  }
  return sums;
}

// Float sums are kept in two columns, times kLift and over it. The first has no subnormals, which
// atomic adds may flush. The second cannot overflow.
constexpr double kLift = 0x1p32;

at::Tensor is_finite(const at::Tensor& floats) {
  return floats.abs().lt(INFINITY);
}

at::Tensor from_two_scales(const at::Tensor& sums) {
  const at::Tensor lifted = sums.select(1, 0);
  return lifted.mul(1 / kLift).where(is_finite(lifted), sums.select(1, 1).mul(kLift));
}

// A plain float32 sum of n weights may be off by n / 2^24 of their magnitudes. That is good enough
// to find each bin's unit, in which its weights become fixed-point numbers of two int32. For 2^21
// weights in a bin, the sum of those is off by at most 2.2e-6 of the magnitudes.
at::Tensor add_floats(const Slots& slots, const at::Tensor& given) {
  constexpr double kHighScale = 0x1p29;
  constexpr int32_t kExponent = 0x7f800000, kSmallestNormal = 0x00800000;
  const double low_scale = std::ldexp(1, 31 - std::bit_width<uint64_t>(given.size(1) - 1));
  const at::Tensor weights = slots.with_zeros_for_skipped(given).to(at::kFloat).unsqueeze(1);
  const at::Tensor scales = at::full(2, kLift, weights.options());
  scales.select(0, 1).fill_(1 / kLift);

  // Where the second column is not finite, it is the bin's result.
  const at::Tensor sizes = weights.abs(), is_number = sizes.lt(INFINITY);
  const at::Tensor rough = slots.add(sizes.mul(scales).where(is_number, weights));
  const at::Tensor lifted = rough.narrow(1, 0, 1), lowered = rough.narrow(1, 1, 1);
  const at::Tensor fits = lifted.lt(INFINITY);
  const at::Tensor scale = scales.narrow(0, 0, 1).where(fits, scales.narrow(0, 1, 1));
  const at::Tensor exponents = lifted.where(fits, lowered).view(at::kInt).bitwise_and(kExponent);
  const at::Tensor unit = exponents.clamp_min(kSmallestNormal).view(at::kFloat);

  const at::Tensor scaled = weights.masked_fill_(is_number.logical_not(), 0)
                                .mul_(scale.index_select(0, slots.index))
                                .div_(unit.index_select(0, slots.index))
                                .mul_(kHighScale);
  const at::Tensor high = scaled.round(), low = scaled.sub_(high).mul_(low_scale).round_();
  const at::Tensor parts = slots.add(at::cat({high, low}, 1).to(at::kInt)).to(at::kFloat);
  const at::Tensor fixed = parts.narrow(1, 1, 1).mul(1 / low_scale).add_(parts.narrow(1, 0, 1));
  const at::Tensor sums = fixed.mul_(1 / kHighScale).mul_(unit).mul(scales.div(scale));
  return sums.where(is_finite(lowered), lowered);
}

class Counter {
 public:
  // `out` is [outer, bins, inner], and `weights` may be undefined.
  Counter(const at::Tensor& out, const at::Tensor& weights)
      : most_ids(weights.defined() && weights.is_floating_point() ? kMaxFloatWeights : kMaxIds),
        bins_(out.size(1)),
        result_(out.scalar_type()) {}

  // The flat sums, in a dtype that holds them.
  at::Tensor sums(const at::Tensor& ids, const at::Tensor& weights) const {
    const at::Tensor found = add_halves(ids, weights);
    return found.scalar_type() == at::kFloat ? from_two_scales(found) : found;
  }

  const int64_t most_ids;

 private:
  // Pairwise, which keeps the error of float sums small.
  at::Tensor add_halves(const at::Tensor& ids, const at::Tensor& weights) const {
    const int64_t length = ids.size(1);
    if (ids.numel() <= most_ids || length == 1) return add(Slots(ids, bins_), weights);
    const auto half = [&](Piece piece) {
      const at::Tensor part =
          add_halves(piece.of(ids, 1), weights.defined() ? piece.of(weights, 1) : weights);
      return part.is_floating_point() ? part : part.to(at::kLong);
    };
    const at::Tensor first = half({0, length / 2});
    return first.add_(half({length / 2, length - length / 2}));
  }

  at::Tensor add(const Slots& slots, const at::Tensor& weights) const {
    if (!weights.defined()) return slots.add(slots.has_bin.to(at::kInt));
    if (sums_in_float64(weights.scalar_type(), result_))
      return slots.add(slots.with_zeros_for_skipped(widen(weights, at::kDouble)));
    if (weights.is_floating_point()) return add_floats(slots, weights);
    if (weights.scalar_type() == at::kInt && result_ == at::kInt)
      return slots.add(slots.with_zeros_for_skipped(weights));
    return add_integers(slots, weights);
  }

  int64_t bins_;
  c10::ScalarType result_;
};

}  // namespace

FallbackReason Bincount::composed_limit(const at::Tensor& input, const Weights& weights,
                                        c10::SymInt, Dim, Dtype dtype) {
  return float64_sum_limit(input.device(), is_given(weights) ? weights->scalar_type() : at::kBool,
                           dtype);
}

void Bincount::compose(const at::Tensor& out, const at::Tensor& input, const Weights& weights,
                       c10::SymInt, Dim dim, Dtype) {
  if (input.numel() == 0) return void(flat(out).view(at::kByte).zero_());
  const Dim counted = counted_dim(input, dim);
  const at::Tensor ids = input.reshape(three_sizes(input, counted));
  const at::Tensor addends = is_given(weights) ? weights->reshape(ids.sizes()) : at::Tensor();
  const at::Tensor result = flat(out).view(three_sizes(out, counted));
  const Counter counter(result, addends);
  // Such counts are exact in float32, which spares narrow_into its rounding to odd.
  const bool casts =
      !addends.defined() && out.scalar_type() == at::kBFloat16 && ids.size(1) <= 1 << 24;
  const int64_t row = std::max(ids.size(1), result.size(1)) * ids.size(2);
  for_each_piece(ids.size(0), counter.most_ids / row, [&](Piece rows) {
    const at::Tensor sums =
        counter.sums(rows.of(ids), addends.defined() ? rows.of(addends) : addends);
    narrow_into(flat(rows.of(result)), casts ? sums.to(at::kFloat) : sums);
  });
}

void BinsNeeded::compose(const at::Tensor& out, const at::Tensor& input, c10::SymInt minlength) {
  const at::Tensor ids = input.reshape(-1);
  const c10::ScalarType dtype =
      ids.element_size() < 4 || ids.scalar_type() == at::kInt ? at::kInt : at::kLong;
  at::Tensor lowest = at::zeros({}, out.options());
  at::Tensor highest = at::full({}, minlength.expect_int() - 1, out.options());
  for_each_piece(ids.numel(), kScratchBytes / 8, [&](Piece piece) {
    const at::Tensor wide = widen(piece.of(ids), dtype);
    lowest = lowest.minimum(wide.amin().to(at::kLong));
    highest = highest.maximum(wide.amax().to(at::kLong));
  });
  // A uint64 that looks negative is too large.
  const at::Tensor refusal =
      ids.scalar_type() == at::kUInt64 ? at::full({}, INT64_MAX, out.options()) : lowest;
  out.copy_(refusal.where(lowest.lt(0), highest.clamp_max(INT64_MAX - 1).add(1)));
}

void Gather::compose(const at::Tensor& out, const at::Tensor& grad, const at::Tensor& input,
                     Dim dim) {
  if (grad.numel() == 0) return void(out.zero_());
  const Dim counted = counted_dim(input, dim);
  const at::Tensor ids = input.reshape(three_sizes(input, counted));
  const at::Tensor bins = grad.reshape(three_sizes(grad, counted)).contiguous();
  const at::Tensor result = flat(out).view(ids.sizes());
  for_each_block(ids.size(0), ids.size(1), 32 * ids.size(2), [&](Piece rows, Piece some) {
    const at::Tensor block = some.of(rows.of(result), 1);
    const Slots slots(some.of(rows.of(ids), 1), bins.size(1));
    const at::Tensor gathered = flat(rows.of(bins)).index_select(0, slots.index);
    block.copy_(gathered.masked_fill_(slots.has_bin.logical_not(), 0).view(block.sizes()));
  });
}

}  // namespace torch_ascend_ops::bincount
