#include "ops/hamming/aclnn.h"

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/hamming/ascend_kernel.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::hamming;

aclnnStatus aclnnHammingDistanceCustomGetWorkspaceSize(const aclTensor* a, const aclTensor* b,
                                                       aclTensor* out, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor queries = read_tensor(a, kBoolAndIntegerDtypes);
    const Tensor codes = read_tensor(b, {queries.dtype});
    const Tensor distances = read_tensor(out, {ACL_INT32});
    require(queries.dtype != ACL_BOOL && queries.shape.size() == 2 && codes.shape.size() == 2);
    const uint64_t columns = queries.shape[1];
    require(codes.shape[1] == queries.shape[1] && columns <= INT32_MAX / 8 / queries.element_size);
    require(distances.shape == std::vector<int64_t>{queries.shape[0], codes.shape[0]});
    require_apart(distances, queries);
    require_apart(distances, codes);
    if (distances.count == 0) return Plan{};

    // The widest word to which every code is aligned.
    const uint64_t bytes = columns * queries.element_size;
    const uint64_t starts = 8 | bytes | reinterpret_cast<uintptr_t>(queries.data) |
                            reinterpret_cast<uintptr_t>(codes.data);
    const uint64_t width = starts & -starts;
    const uint32_t words = bytes / width;
    const uint32_t cores = cores_for(chip, distances.count * std::max(words, 1u));
    const uint64_t rows = codes.shape[0];
    return plan_for_width(width, [&](auto word) {
      using Word = decltype(word);
      return Plan{0, [=](uint8_t*, aclrtStream stream) {
                    ASCEND_LAUNCH(distance_kernel<Word>, cores, 0, stream, distances.data,
                                  queries.data, codes.data, rows, words, distances.count);
                  }};
    });
  });
}

DEFINE_PHASE_TWO(HammingDistance)
