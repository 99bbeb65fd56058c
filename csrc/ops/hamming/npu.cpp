#include "include/ops/hamming/aclnn.h"
#include "npu/kernel.h"
#include "ops/hamming/ascend/passes.h"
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

// How much one call may search, for its workspace to stay within kMaxBytes unless k is huge.
class Workspace {
 public:
  Workspace(int64_t k, int64_t rows, const Digits& digits)
      : k_(k),
        rows_(rows),
        per_row_(searches_by_counting(k, rows) ? digits.workspace_bytes() : 0) {}

  int64_t most_rows(int64_t queries) const {
    if (per_row_ == 0) return INT64_MAX;
    const auto fitting = [&](int64_t group) {
      return (kMaxBytes / group - kMergeBytes * k_) / per_row_;
    };
    // Several queries share the cost of reading the codes, but that is worth little if it makes
    // pieces so short that merging their results takes longer.
    const int64_t wanted = std::max(fitting(std::min<int64_t>(queries, 8)), 64 * k_);
    return std::max(std::min(wanted, fitting(1)), 3 * k_);
  }

  int64_t most_queries(int64_t piece) const {
    const bool merges = piece < rows_ || (per_row_ == 0 && k_ > rows_);
    const int64_t bytes = piece * per_row_ + (merges ? kMergeBytes * k_ : 0);
    return bytes == 0 ? INT64_MAX : std::max<int64_t>(kMaxBytes / bytes, 1);
  }

 private:
  static constexpr int64_t kMaxBytes = 16 << 20;
  // For each of the k: a new key, and one that is an earlier piece's result or padding.
  static constexpr int64_t kMergeBytes = 16;

  int64_t k_, rows_;
  int64_t per_row_;  // For each query. 0 if the search picks, and so keeps no distances.
};

// Searches in pieces, so that scratch memory does not grow with the number of codes.
void fill_nearest(const TwoTensors& out, const at::Tensor& queries, const at::Tensor& database,
                  c10::SymInt, Mask mask, MaxDistance max_distance) {
  const auto& [distances, indices] = out;
  const int64_t k = indices.size(1), rows = database.size(0);
  const Digits digits(rows, database.size(1) * database.element_size(),
                      largest_distance(max_distance));
  const Workspace workspace(k, rows, digits);
  const at::Tensor flags = is_given(mask) ? mask_as_rows(*mask) : at::Tensor();
  const bool is_shared = !flags.defined() || flags.size(0) == 1;
  const bool copies_flags = flags.defined() && !npu::view_as_matrix(flags);

  int64_t most_queries = copies_flags && !is_shared ? 1024 : queries.size(0);
  int64_t most_rows = workspace.most_rows(queries.size(0));
  if (copies_flags)
    most_rows =
        std::min(most_rows, std::max(k, kMaxCopiedBytes / std::min(flags.size(0), most_queries)));
  const Pieces codes(database, k, most_rows);
  most_queries = std::min(most_queries, workspace.most_queries(codes.step()));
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
