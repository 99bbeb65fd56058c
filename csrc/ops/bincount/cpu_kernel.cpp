// at::vec lacks unsigned comparisons, so most of these are plain loops that the compiler
// vectorises.
#include "ops/bincount/cpu_kernel.h"

#include <algorithm>
#include <optional>

#include "cpu/vectors.h"
#include "ops/bincount/dtypes.h"

namespace torch_ascend_ops::bincount::CPU_CAPABILITY {
namespace {

using namespace torch_ascend_ops::CPU_CAPABILITY;

// A bool tensor can hold any byte, which C++ may not read as a bool.
template <typename T>
auto load(const void* data, int64_t i) {
  if constexpr (std::is_same_v<T, bool>) {
    return static_cast<const uint8_t*>(data)[i] != 0;
  } else {
    return static_cast<const T*>(data)[i];
  }
}

constexpr auto kNarrowIntegers = kBool + Dtypes<int8_t, int16_t, uint8_t, uint16_t>();
constexpr int kWideStep = Lanes<int64_t>::size();

// The largest of `count` ids, a multiple of kWideStep, if all are in [0, 2^31). AVX2 has no 64-bit
// maximum, so this takes that of their halves.
std::optional<uint64_t> largest_if_small(int64_t count, const int64_t* ids) {
  Lanes<int32_t> largest_half(0);
  at::vec::Vectorized<int32_t> set_bits(0);
  for (int64_t i = 0; i < count; i += kWideStep) {
    const auto halves = Lanes<int32_t>::loadu(ids + i);
    largest_half = maximum(largest_half, halves);
    for (int k = 0; k < kRegisters; ++k) set_bits = set_bits | halves[k];
  }
  uint64_t words[kWideStep / kRegisters];
  set_bits.store(words);
  if (std::ranges::max(words) > INT32_MAX) return std::nullopt;
  int32_t halves[2 * kWideStep];
  largest_half.store(halves);
  return std::ranges::max(halves);
}

}  // namespace

uint64_t largest_word(c10::ScalarType dtype, int64_t count, const void* ids) {
  uint64_t result = 0;
  dispatch_width(dtype, [&]<typename Word>() {
    Word largest = 0;
    int64_t i = 0;
    if constexpr (sizeof(Word) == 8) {
      const int64_t whole = count - count % kWideStep;
      if (const auto found = largest_if_small(whole, static_cast<const int64_t*>(ids))) {
        largest = *found;
        i = whole;
      }
    }
    for (; i < count; ++i) largest = std::max(largest, load<Word>(ids, i));
    result = largest;
  });
  return dtype == c10::kBool ? result != 0 : result;
}

void to_slots(c10::ScalarType dtype, int64_t count, uint32_t* slots, const void* ids,
              uint32_t bins) {
  kNarrowIntegers.dispatch(dtype, [=]<typename Id>() {
    // A negative id wraps to at least 2^31, which is past every bin.
    for (int64_t i = 0; i < count; ++i) slots[i] = std::min<uint32_t>(load<Id>(ids, i), bins);
  });
}

void widen(c10::ScalarType dtype, int64_t count, void* out, const void* weights) {
  constexpr auto kNarrowWeights = kNarrowIntegers + Dtypes<int32_t, c10::Half, c10::BFloat16>();
  kNarrowWeights.dispatch(dtype, [=]<typename Weight>() {
    auto* const sums = static_cast<SumOf<Weight>*>(out);
    for (int64_t i = 0; i < count; ++i) sums[i] = load<Weight>(weights, i);
  });
}

}  // namespace torch_ascend_ops::bincount::CPU_CAPABILITY
