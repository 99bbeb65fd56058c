// bincount without a `size`. The CPU can often skip the pass that finds the largest id.
#include <numeric>

#include "common/definition.h"
#include "ops/bincount/cpu/bincount.h"
#include "ops/bincount/op.h"

namespace torch_ascend_ops::bincount {
namespace {

at::Tensor count_all(const at::Tensor& input, const c10::SymInt& bins) {
  return Bincount::call(input, std::nullopt, bins, std::nullopt, std::nullopt);
}

at::Tensor in_two_passes(const at::Tensor& input, int64_t minlength) {
  return count_all(input, bins_for(input, minlength));
}

// If a sample suggests that all ids are small, count into kGuess bins and trim the trailing zeros.
// Falls back to two passes if any id turns out to be out of range.
at::Tensor by_guessing(const at::Tensor& input, int64_t minlength) {
  constexpr int64_t kGuess = 1024;
  check_ids(input);
  if (input.numel() >= 16 * kGuess && 0 <= minlength && minlength <= kGuess &&
      ends_are_below(input, kGuess / 2)) {
    const at::Tensor padded = count_all(input, kGuess);
    const int64_t* const counts = padded.const_data_ptr<int64_t>();
    if (std::reduce(counts, counts + kGuess) == input.numel()) {
      int64_t bins = kGuess;
      while (bins > minlength && counts[bins - 1] == 0) --bins;
      return padded.narrow(0, 0, bins).clone();
    }
  }
  return in_two_passes(input, minlength);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  m.def(c10::str(Unsized::kName, "(Tensor input, int minlength) -> Tensor").c_str());
  m.impl(Unsized::kName, kEveryDevice, in_two_passes);
  m.impl(Unsized::kName, c10::kCPU, by_guessing);
  m.impl(Unsized::kName, c10::DispatchKey::Autograd, torch::CppFunction::makeFallthrough());
}

}  // namespace torch_ascend_ops::bincount
