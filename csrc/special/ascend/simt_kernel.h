// Applies a functor to each element on SIMT threads. Half types are computed in float32.
//
// Functor provides kInputs and apply(n, lanes...).
#pragma once

#include "ascend/map_kernel.h"
#include "lanes/thread.h"

namespace torch_ascend_ops::special::device {

SIMT_CALLEE Lane load_lane(__ubuf__ uint8_t* from, int32_t dtype, uint32_t i) {
  return LOAD_LANE(__ubuf__, dtype, from, i);
}

// Inputs beyond Functor::kInputs are not read.
template <typename Functor>
__simt_vf__ __launch_bounds__(ascend::kSimtFormulaThreads) inline void apply_on_threads(
    __ubuf__ uint8_t* out, __ubuf__ uint8_t* a, __ubuf__ uint8_t* b, __ubuf__ uint8_t* c,
    __ubuf__ uint8_t* d, int32_t dtype, int32_t n, uint32_t count) {
  // One thread handles both 16-bit elements of a 32-bit word of UB.
  const uint32_t last = dtype == ACL_FLOAT ? 0 : 1, stride = ascend::kSimtFormulaThreads << last;
  for (uint32_t i = threadIdx.x << last; i < count; i += (i & last) == last ? stride - last : 1) {
    Lane x = load_lane(a, dtype, i);
    if constexpr (Functor::kInputs == 1) {
      x = Functor::apply(n, x);
    } else if constexpr (Functor::kInputs == 2) {
      x = Functor::apply(n, x, load_lane(b, dtype, i));
    } else if constexpr (Functor::kInputs == 3) {
      x = Functor::apply(n, x, load_lane(b, dtype, i), load_lane(c, dtype, i));
    } else {
      x = Functor::apply(n, x, load_lane(b, dtype, i), load_lane(c, dtype, i),
                         load_lane(d, dtype, i));
    }
    STORE_LANE(__ubuf__, dtype, out, i, x)
  }
}

template <typename Functor, typename Word, int32_t Dtype>
struct OnThreads {
  using In = Word;
  using Out = Word;
  static constexpr int kInputs = Functor::kInputs;
  static constexpr uint32_t kStep = ascend::kSimtStep;
  static constexpr uint32_t kScratchFloats = 0;

  __aicore__ static inline void start(__ubuf__ Word* out, __ubuf__ Word** inputs, __ubuf__ float*,
                                      uint16_t count, int32_t n) {
    asc_vf_call<apply_on_threads<Functor>>(
        dim3{ascend::kSimtFormulaThreads}, (__ubuf__ uint8_t*)out, (__ubuf__ uint8_t*)inputs[0],
        (__ubuf__ uint8_t*)inputs[1 % kInputs], (__ubuf__ uint8_t*)inputs[2 % kInputs],
        (__ubuf__ uint8_t*)inputs[3 % kInputs], Dtype, n, static_cast<uint32_t>(count));
  }
};

template <typename Functor>
ascend::Plan plan_on_threads(const ascend::Chip& chip, const ascend::Tensor& out,
                             const std::vector<ascend::Tensor>& inputs, int32_t n = 0) {
  const auto plan =
      out.dtype == ACL_FLOAT16 ? ascend::plan_map<OnThreads<Functor, uint16_t, ACL_FLOAT16>>
      : out.dtype == ACL_BF16  ? ascend::plan_map<OnThreads<Functor, uint16_t, ACL_BF16>>
                               : ascend::plan_map<OnThreads<Functor, uint32_t, ACL_FLOAT>>;
  return plan(chip, out, inputs, n);
}

}  // namespace torch_ascend_ops::special::device
