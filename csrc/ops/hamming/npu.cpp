#include "include/ops/hamming/aclnn.h"
#include "npu/kernel.h"
#include "ops/hamming/ascend/tiling.h"
#include "ops/hamming/op.h"

namespace torch_ascend_ops::hamming {
namespace {

constexpr int64_t kMaxCopiedBytes = 8 << 20;

void fill_distances(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor queries = in_base_format(a).contiguous();
  const at::Tensor codes = in_base_format(b).contiguous();
  npu::Call call;
  call.run(ACLNN(HammingDistance), call.describe(queries, queries.sizes()),
           call.describe(codes, codes.sizes()), call.describe(out, out.sizes()));
}

// Yields step() rows of codes at a time, contiguous. Strided ones are copied into a reused buffer.
class Pieces {
 public:
  Pieces(const at::Tensor& codes, int64_t fewest, int64_t most)
      : codes_(in_base_format(codes)), step_(std::clamp<int64_t>(codes.size(0), 1, most)) {
    if (codes_.is_contiguous()) return;
    const int64_t fitting = kMaxCopiedBytes / (codes.size(1) * codes.element_size());
    step_ = std::min(step_, std::max(fewest, fitting));
    buffer_ = at::empty({step_, codes.size(1)}, codes.options());
  }

  int64_t step() const { return step_; }

  at::Tensor from(int64_t first) const {
    const at::Tensor rows = codes_.slice(0, first, first + step_);
    return buffer_.defined() ? buffer_.slice(0, 0, rows.size(0)).copy_(rows) : rows;
  }

 private:
  at::Tensor codes_, buffer_;
  int64_t step_;
};

// The mask as a matrix: a row for each query, or a single row if all queries share it.
at::Tensor mask_as_rows(const at::Tensor& mask) {
  const at::Tensor flags = in_base_format(mask);
  if (flags.dim() == 1) return flags.unsqueeze(0);
  return flags.stride(0) == 0 ? flags.narrow(0, 0, 1) : flags;
}

// Searches in pieces, so that scratch memory does not grow with the number of codes.
void fill_nearest(const TwoTensors& out, const at::Tensor& queries, const at::Tensor& database,
                  c10::SymInt, Mask mask, MaxDistance max_distance) {
  // The most keys that one launch may keep in its workspace, where each takes 16 bytes.
  constexpr int64_t kMaxKeys = 1 << 20;
  const auto& [distances, indices] = out;
  const int64_t k = indices.size(1), rows = database.size(0);
  const bool sorts_all = k > int64_t{kLongestRun};
  const at::Tensor flags = is_given(mask) ? mask_as_rows(*mask) : at::Tensor();
  const bool is_shared = !flags.defined() || flags.size(0) == 1;
  const bool copies_flags = flags.defined() && !npu::view_as_matrix(flags);

  int64_t most_queries = copies_flags && !is_shared ? 1024 : queries.size(0);
  int64_t most_rows = sorts_all ? std::max(4 * k, kMaxKeys / queries.size(0)) : INT64_MAX;
  if (copies_flags)
    most_rows =
        std::min(most_rows, std::max(k, kMaxCopiedBytes / std::min(flags.size(0), most_queries)));
  const Pieces codes(database, k, most_rows);
  // An extra run of k keys holds the results of earlier pieces, or pads a result that is too short.
  const int64_t keys = (sorts_all ? codes.step() : 0) + (codes.step() < rows || k > rows ? k : 0);
  if (keys > 0) most_queries = std::clamp<int64_t>(kMaxKeys / keys, 1, most_queries);
  const Pieces groups(queries, 1, most_queries);

  for (int64_t query = 0; query < queries.size(0); query += groups.step()) {
    const at::Tensor group = groups.from(query);
    // An empty database still gets one launch, which fills the result with padding.
    for (int64_t row = 0; row < std::max<int64_t>(rows, 1); row += codes.step()) {
      const at::Tensor piece = codes.from(row);
      at::Tensor allowed;
      if (flags.defined()) {
        allowed = is_shared ? flags : flags.narrow(0, query, group.size(0));
        allowed = npu::as_matrix(allowed.narrow(1, row, piece.size(0)));
      }
      npu::Call call;
      const auto describe = [&](const at::Tensor& part) {
        return call.describe(part, part.sizes());
      };
      call.run(ACLNN(HammingTopk), describe(group), describe(piece),
               allowed.defined() ? call.describe_matrix(allowed) : nullptr,
               largest_distance(max_distance), row,
               describe(distances.narrow(0, query, group.size(0))),
               describe(indices.narrow(0, query, group.size(0))));
    }
  }
}

}  // namespace

TORCH_LIBRARY_IMPL(torch_ascend_ops, PrivateUse1, m) {
  constexpr auto& kFindFallbackReason = npu::kNeedsDtype<ascend::kIntegerDtypes>;
  npu::Kernel<Distance, kFindFallbackReason, fill_distances>::register_in(m);
  npu::Kernel<TopK, kFindFallbackReason, fill_nearest>::register_in(m);
}

}  // namespace torch_ascend_ops::hamming
