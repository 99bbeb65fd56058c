// A stand-in for CANN's own aclnnAddN, which rounds to the input type after every addition.
#include <algorithm>
#include <cstring>

#include "opapi/elements.h"
#include "opapi/executor.h"

namespace {

constexpr size_t kMaxRank = 8;
constexpr aclDataType kDtypes[] = {ACL_INT32, ACL_INT64, ACL_FLOAT16, ACL_BF16, ACL_FLOAT};

const char* objection(const aclTensor& input, const aclTensor& out) {
  if (sim::chip().arch != 2201 && sim::chip().arch != 3510) return "this chip is not supported";
  if (std::ranges::count(kDtypes, out.dtype) == 0) return "this dtype is not supported";
  if (input.dtype != out.dtype) return "the dtypes differ";
  if (input.shape != out.shape) return "the shapes differ";
  if (out.shape.size() > kMaxRank) return "there are more than 8 dimensions";
  if (sim::has_private_format(input)) return "private formats are not supported";
  return nullptr;
}

void add(const std::vector<aclTensor>& inputs, const aclTensor& out) {
  std::vector<sim::Cursor> sources(inputs.begin(), inputs.end());
  sim::Cursor target(out);
  const int64_t size = sim::element_size(out.dtype);
  for (int64_t left = sim::product(out.shape); left > 0; --left) {
    std::byte sum[sizeof(int64_t)];
    std::memcpy(sum, sources[0].next(), size);
    for (size_t i = 1; i < sources.size(); ++i) {
      sim::Number exact = sim::load(out.dtype, sum) + sim::load(out.dtype, sources[i].next());
      if (out.dtype == ACL_INT64 && exact.real() < INT64_MIN) exact += 0x1p64L;  // Wrap around.
      sim::store(out.dtype, sum, exact);
    }
    std::memcpy(target.next(), sum, size);
  }
}

}  // namespace

extern "C" {

aclnnStatus aclnnAddNGetWorkspaceSize(const aclTensorList* list, aclTensor* out,
                                      uint64_t* workspace_size, aclOpExecutor** executor) {
  if (!list || !out) return sim::kNullPointer;
  if (list->tensors.empty()) return sim::fail(sim::kInvalidParameter, "aclnnAddN: no inputs");
  std::vector<aclTensor> inputs;
  for (const aclTensor* input : list->tensors) {
    if (!input) return sim::kNullPointer;
    if (const char* reason = objection(*input, *out)) {
      return sim::fail(sim::kInvalidParameter, std::string("aclnnAddN: ") + reason);
    }
    inputs.push_back(*input);
  }
  return sim::plan(workspace_size, executor, std::bind(add, inputs, *out));
}

aclnnStatus aclnnAddN(void*, uint64_t, aclOpExecutor* executor, aclrtStream stream) {
  sim::count("stock_add_n", 1);
  return sim::launch(executor, stream);
}
}
