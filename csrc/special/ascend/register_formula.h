// Runs a formula on vector registers. Half types are computed in float32.
#pragma once

#include "ascend/map_kernel.h"
#include "special/ascend/c_functions.h"

namespace torch_ascend_ops::special::device {

namespace Reg = AscendC::Reg;

constexpr uint32_t kStep = ascend::kInterleaved * ascend::kLanes<float>;

template <typename T, int Inputs, uint32_t Planes>
struct RegisterOp {
  using In = T;
  using Out = T;
  static constexpr int kInputs = Inputs;
  static constexpr uint32_t kStep = device::kStep;
  static constexpr uint32_t kScratchFloats = Planes;
};

// The generated source specialises this operator for plan_map.
template <typename F, int Wrt, typename T>
struct OnRegisters;

template <typename F, int Wrt>
ascend::Plan plan_formula(const ascend::Chip& chip, const ascend::Tensor& out,
                          const std::vector<ascend::Tensor>& inputs, int32_t) {
  using ascend::plan_map;
  if (out.dtype == ACL_FLOAT16) return plan_map<OnRegisters<F, Wrt, half>>(chip, out, inputs);
  if (out.dtype == ACL_BF16) return plan_map<OnRegisters<F, Wrt, bfloat16_t>>(chip, out, inputs);
  return plan_map<OnRegisters<F, Wrt, float>>(chip, out, inputs);
}

}  // namespace torch_ascend_ops::special::device
