#pragma once

#include <c10/core/ScalarType.h>

#include "cpu/instruction_set.h"

namespace torch_ascend_ops::token_logprobs {

// A row is cut every kPiece columns, so its bits depend on nothing else. A piece stays in L1.
constexpr int64_t kPiece = 4096;
constexpr int64_t kMaxTileRows = 64;

// What all rows of a call have in common.
struct Call {
  c10::ScalarType dtype;
  int64_t length;
  int64_t covered;  // The columns past these are forbidden.
  double temperature;
};

// The same piece of consecutive rows, one after another in memory.
struct Logits {
  const void* data;
  int64_t rows, first_column, columns;
  const int64_t* ids;
  const uint8_t* const* masks;  // The start of each row's mask, or null if there is no mask.
};

// The Summary of one piece. `chosen` is -inf if the id is in another.
struct Partial {
  double largest, sum, weighted, chosen;
};

// The tensors of these two hold the results' dtype, and are indexed from row `top`.
struct Results {
  void *logprobs, *entropy, *statistics;
  int64_t top;
};
struct Upstream {
  const void *grad_logprobs, *grad_entropy, *statistics;
  int64_t top;
};

DECLARE_CPU_KERNELS(
    // Writes every `step`th Partial.
    void summarize(const Call& call, const Logits& logits, Partial* out, int64_t step);
    // Merges `pieces` consecutive Partials for each row.
    void finish(const Call& call, const Partial* partials, const int64_t* ids, int64_t rows,
                int64_t pieces, const Results& out);
    // `out` is the gradient of the first of `logits`. Its rows are `call.length` apart.
    void differentiate(const Call& call, const Logits& logits, const Upstream& upstream,
                       void* out);)

}  // namespace torch_ascend_ops::token_logprobs
