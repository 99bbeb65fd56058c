#include "ops/add_n/cpu_kernel.h"

#include "common/dtypes.h"
#include "cpu/vectors.h"

namespace torch_ascend_ops::add_n::CPU_CAPABILITY {
namespace {

using namespace torch_ascend_ops::CPU_CAPABILITY;

template <typename T>
[[gnu::flatten]] void add(int64_t count, const Group group) {
  using Sum = at::opmath_type<T>;
  auto* const partial_sums = static_cast<Sum*>(group.partial_sums);
  auto* const out = static_cast<T*>(group.out);
  const auto input = [&](size_t k) { return static_cast<const T*>(group.inputs[k]); };
  // Starting from the first input, not from zero, keeps the sign of a sum of -0.0.
  const size_t first_addend = group.resume ? 0 : 1;

  constexpr int kStep = Lanes<Sum>::size();
  const auto step = [&](int64_t i, auto load, auto store) {
    Lanes<Sum> sum = group.resume ? load(partial_sums + i) : load(input(0) + i);
    for (size_t k = first_addend; k < group.inputs.size(); ++k) sum = sum + load(input(k) + i);
    out ? store(out + i, sum) : store(partial_sums + i, sum);
  };
  const int64_t rest = count % kStep;
  for (int64_t i = 0; i < count - rest; i += kStep) {
    step(
        i, [](auto* from) { return load_lanes(from); },
        [](auto* to, const auto& sum) { store_lanes(to, sum); });
  }
  if (rest > 0) {
    step(
        count - rest, [=](auto* from) { return load_lanes(from, rest); },
        [=](auto* to, const auto& sum) { store_lanes(to, sum, rest); });
  }
}

}  // namespace

void add_group(c10::ScalarType dtype, int64_t count, const Group& group) {
  if (kFloats.contains(dtype)) {
    kFloats.dispatch(dtype, [&]<typename T>() { add<T>(count, group); });
  } else {
    // Wrapping sums have the same bits whatever the sign, and at::vec vectorises the signed types.
    dispatch_width(dtype, [&]<typename Word>() { add<std::make_signed_t<Word>>(count, group); });
  }
}

}  // namespace torch_ascend_ops::add_n::CPU_CAPABILITY
