#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include "npu/kernel.h"
#include "ops/hamming/aclnn.h"
#include "ops/hamming/op.h"

namespace torch_ascend_ops::hamming {
namespace {

void fill_distances(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor queries = npu::in_base_format(a).contiguous();
  const at::Tensor codes = npu::in_base_format(b).contiguous();
  npu::Call call;
  call.run(ACLNN(HammingDistance), call.describe(queries, queries.sizes()),
           call.describe(codes, codes.sizes()), call.describe(out, out.sizes()));
}

// A block has about this many pairs, and takes some 50 bytes for each.
constexpr int64_t kBlockPairs = 1 << 20;
// A strided database is copied a block at a time.
constexpr int64_t kMostCopiedBytes = 16 << 20;

// Our kernel measures each block of the database. torch's topk merges it with the nearest so far.
TwoTensors search(const at::Tensor& queries, const at::Tensor& database, int64_t k) {
  const int64_t count = queries.size(0), rows = database.size(0);
  int64_t step = kBlockPairs / count;
  if (!database.is_contiguous())
    step = std::min(step, kMostCopiedBytes / (database.size(1) * database.element_size()));
  step = std::max(step, k);

  const auto longs = queries.options().dtype(at::kLong);
  at::Tensor distances, indices;
  for (int64_t begin = 0; begin < rows; begin += step) {
    const int64_t end = std::min(rows, begin + step);
    const at::Tensor found = Distance::call(queries, database.slice(0, begin, end));
    const at::Tensor places = at::arange(begin, end, longs).expand_as(found);
    distances = begin == 0 ? found : at::cat({distances, found}, 1);
    indices = begin == 0 ? places : at::cat({indices, places}, 1);
    // topk breaks ties as it likes, so there must be none.
    const at::Tensor keys = distances.to(at::kLong).mul_(rows).add_(indices);
    const at::Tensor chosen = std::get<1>(keys.topk(k, 1, /*largest=*/false));
    distances = distances.gather(1, chosen);
    indices = indices.gather(1, chosen);
  }
  return {distances, indices};
}

void fill_nearest(const TwoTensors& out, const at::Tensor& queries, const at::Tensor& database,
                  c10::SymInt) {
  const auto& [distances, indices] = out;
  const at::Tensor plain_queries = npu::in_base_format(queries),
                   codes = npu::in_base_format(database);
  const int64_t k = indices.size(1);
  // Few enough queries that a block is much wider than k, unless it is the whole database.
  const int64_t width = std::min(codes.size(0), std::max<int64_t>(4096, 4 * k));
  const int64_t group = std::max<int64_t>(kBlockPairs / width, 1);
  for (int64_t first = 0; first < queries.size(0); first += group) {
    const auto rows = [&](const at::Tensor& tensor) {
      return tensor.slice(0, first, first + group);
    };
    const auto [lengths, places] = search(rows(plain_queries).contiguous(), codes, k);
    rows(distances).copy_(lengths);
    rows(indices).copy_(places);
  }
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  constexpr auto& kFindObstacle = npu::kNeedsDtype<ascend::kBoolAndIntegerDtypes>;
  npu::Kernel<Distance, kFindObstacle, fill_distances>::register_in(m);
  npu::Kernel<TopK, kFindObstacle, fill_nearest>::register_in(m);
}

}  // namespace torch_ascend_ops::hamming
