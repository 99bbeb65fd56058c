#include "ops/bincount/id_range.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "common/dtypes.h"
#include "cpu/block_reader.h"
#include "ops/bincount/cpu_kernel.h"

namespace torch_ascend_ops::bincount {
namespace {

constexpr int64_t kElementsPerThread = 1 << 16;

// Folds summarise(dtype, count, ids) over all blocks of `ids` with `combine`, starting from zero.
template <typename T, typename Summarise, typename Combine>
T reduce_blocks(const at::TensorBase& ids, Summarise summarise, Combine combine) {
  const BlockReader reader(ids, memory_order(ids));
  const int64_t block = kBlockBytes / ids.element_size();
  const auto fold = [&](int64_t begin, int64_t end, T result) {
    Block spare;
    for (; begin < end; begin += block) {
      const int64_t count = std::min(block, end - begin);
      result =
          combine(result, summarise(ids.scalar_type(), count, reader.read(begin, count, spare)));
    }
    return result;
  };
  return at::parallel_reduce(0, ids.numel(), kElementsPerThread, T{0}, fold, combine);
}

int64_t smallest_id(c10::ScalarType dtype, int64_t count, const void* data) {
  int64_t smallest = 0;
  kIntegers.dispatch(dtype, [&]<typename Id>() {
    const auto* const ids = static_cast<const Id*>(data);
    smallest = *std::min_element(ids, ids + count);
  });
  return smallest;
}

}  // namespace

int64_t bins_needed(const at::TensorBase& ids) {
  if (ids.numel() == 0) return 0;
  const auto largest = reduce_blocks<uint64_t>(ids, CPU_KERNEL(largest_word), std::ranges::max);
  const bool top_bit = largest >> (8 * ids.element_size() - 1);
  if (top_bit && c10::isSignedType(ids.scalar_type())) {
    return reduce_blocks<int64_t>(ids, smallest_id, std::ranges::min);
  }
  return std::min<uint64_t>(largest, INT64_MAX - 1) + 1;
}

bool ends_are_below(const at::TensorBase& ids, uint64_t limit) {
  const BlockReader reader(ids, memory_order(ids));
  const int64_t count = std::min(ids.numel(), kBlockBytes / ids.element_size());
  const auto is_below = [&](int64_t begin) {
    Block spare;
    return CPU_KERNEL(largest_word)(ids.scalar_type(), count, reader.read(begin, count, spare)) <
           limit;
  };
  return is_below(0) && is_below(ids.numel() - count);
}

}  // namespace torch_ascend_ops::bincount
