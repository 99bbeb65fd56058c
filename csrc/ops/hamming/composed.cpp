// Distances are a matrix product of the bits as signs, in which every partial sum is exact.
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include "common/host.h"
#include "composed/bits.h"
#include "ops/hamming/op.h"

namespace torch_ascend_ops::hamming {
namespace {

using namespace composed;

// Up to these, a float holds every whole number.
constexpr int64_t kExactInFloat16 = 1 << 11, kExactInFloat32 = 1 << 24;
// Half of the scratch is for the signs, and half for the pairs of a query and a code.
constexpr int64_t kMaxPairs = kScratchBytes / 2 / 12;

int64_t bits_of(const at::Tensor& codes) {
  return 8 * codes.element_size() * codes.size(1);
}

class SignProduct {
 public:
  SignProduct(const at::Tensor& a, const at::Tensor& b)
      : reader_(a), bits_(bits_of(a)), dtype_(bits_ <= kExactInFloat16 ? at::kHalf : at::kFloat) {
    // With this many queries at a time, unpacking a code costs less than comparing it.
    constexpr int64_t kManyQueries = 1024;
    const int64_t code_bytes = reader_.kBytesPerBit * std::clamp<int64_t>(bits_, 1, kMaxBits);
    const int64_t most = kScratchBytes / 2 / code_bytes;
    const int64_t wanted = std::clamp<int64_t>(b.size(0), 1, most);
    queries = std::min({a.size(0), most, std::max(kManyQueries, kMaxPairs / wanted)});
    codes = std::min(most, kMaxPairs / queries);
  }

  // In any dtype that holds them.
  at::Tensor distances(const at::Tensor& a, const at::Tensor& b) const {
    if (bits_ > 0 && bits_ <= kMaxBits) return differences(a, b, {0, bits_});
    const at::Tensor sums = at::zeros({a.size(0), b.size(0)}, a.options().dtype(at::kInt));
    for_each_piece(bits_, kMaxBits,
                   [&](Piece bits) { sums.add_(differences(a, b, bits).to(at::kInt)); });
    return sums;
  }

  int64_t queries, codes;  // The most that one call may take.

 private:
  static constexpr int64_t kMaxBits = 1 << 20;

  // Each pair of bits adds 1/2 to the product if they differ, and else -1/2.
  at::Tensor differences(const at::Tensor& a, const at::Tensor& b, Piece bits) const {
    const auto halves = [&](const at::Tensor& rows) {
      const at::Tensor is_clear = reader_.isolate(rows, bits).eq(0);
      return is_clear.to(dtype_).sub_(0.5);
    };
    const at::Tensor signs = halves(a).mul_(-2);
    return signs.mm(halves(b).t()).add_(bits.count / 2);
  }

  BitReader reader_;
  int64_t bits_;
  c10::ScalarType dtype_;
};

// The nearest codes so far, nearest first. Distances are float32, as CANN sorts integers slowly.
struct Nearest {
  // The sort is stable, so a tie goes to the earlier code, or to the padding that was there first.
  void merge(const at::Tensor& more_distances, const at::Tensor& more_indices) {
    const int64_t rows = indices.size(0), k = indices.size(1), both = k + more_indices.size(1);
    const auto [sorted, order] = at::cat({distances, more_distances}, 1).sort(true, 1, false);
    const at::Tensor starts = at::arange(0, rows * both, both, order.options()).unsqueeze(1);
    const at::Tensor places = order.narrow(1, 0, k).add(starts).flatten();
    distances = sorted.narrow(1, 0, k);
    indices = at::cat({indices, more_indices}, 1).flatten().index_select(0, places).view({rows, k});
  }

  at::Tensor distances, indices;
};

}  // namespace

void Distance::compose(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b) {
  const SignProduct product(a, b);
  for_each_piece(a.size(0), product.queries, [&](Piece rows) {
    for_each_piece(b.size(0), product.codes, [&](Piece codes) {
      codes.of(rows.of(out), 1).copy_(product.distances(rows.of(a), codes.of(b)));
    });
  });
}

FallbackReason TopK::composed_limit(const at::Tensor& queries, const at::Tensor&, c10::SymInt, Mask,
                                    MaxDistance) {
  // The names of the first generation end in A or B, as Ascend910ProA does.
  const std::string chip = host().npu_name(queries.device());
  if (chip.starts_with("Ascend910") && (chip.ends_with('A') || chip.ends_with('B')))
    return "the " + chip + " sorts in float16";
  if (bits_of(queries) < kExactInFloat32) return std::nullopt;
  return "there is no composed form for codes of 2^24 bits or more";
}

void TopK::compose(const TwoTensors& out, const at::Tensor& queries, const at::Tensor& database,
                   c10::SymInt, Mask mask, MaxDistance max_distance) {
  const at::Tensor &distances = std::get<0>(out), &indices = std::get<1>(out);
  const SignProduct product(queries, database);
  const int64_t k = indices.size(1), bits = bits_of(queries);
  const int64_t too_far = std::min<int64_t>(largest_distance(max_distance), bits) + 1;
  // topk has no rule for ties, so it gets distinct keys: distance * codes + position.
  const int64_t most_codes = std::min(product.codes, kExactInFloat32 / (bits + 2));
  const auto floats = indices.options().dtype(at::kFloat);

  for_each_piece(queries.size(0), std::min(product.queries, kMaxPairs / 8 / k), [&](Piece rows) {
    Nearest nearest{at::full({rows.count, k}, too_far, floats), rows.of(indices).fill_(-1)};
    for_each_piece(database.size(0), most_codes, [&](Piece codes) {
      const at::Tensor found =
          product.distances(rows.of(queries), codes.of(database)).to(at::kFloat);
      if (is_given(mask)) {
        const at::Tensor flags = codes.of(mask->dim() == 1 ? *mask : rows.of(*mask), -1);
        found.masked_fill_(flags.view(at::kByte).eq(0), too_far);
      }
      const at::Tensor keys = found.mul(codes.count).add_(at::arange(codes.count, floats));
      const at::Tensor places = std::get<1>(keys.topk(std::min(k, codes.count), 1, false));
      // As a tensor, because CANN may round a number above 2^24.
      nearest.merge(found.gather(1, places),
                    places.add(at::full({}, codes.first, places.options())));
    });
    rows.of(distances).copy_(nearest.distances).masked_fill_(nearest.indices.eq(-1), INT32_MAX);
    rows.of(indices).copy_(nearest.indices);
  });
}

}  // namespace torch_ascend_ops::hamming
