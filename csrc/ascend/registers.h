// Register type aliases, and loads and stores that convert half types to and from float32.
#pragma once

#include "ascend/callees.h"
#include "ascend/tiling.h"
#include "kernel_operator.h"

namespace torch_ascend_ops::ascend {

namespace Reg = AscendC::Reg;

template <typename T>
constexpr uint32_t kLanes = kRegisterBytes / sizeof(T);

constexpr float kInfinity = __builtin_inff();
constexpr float kNaN = __builtin_nanf("");

using Floats = Reg::RegTensor<float>;
using Words = Reg::RegTensor<uint32_t>;
using Bytes = Reg::RegTensor<uint8_t>;

constexpr Reg::CastTrait kWiden = {Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                   Reg::MaskMergeMode::ZEROING, AscendC::RoundMode::UNKNOWN};
constexpr Reg::CastTrait kNarrow = {Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                    Reg::MaskMergeMode::ZEROING, AscendC::RoundMode::CAST_RINT};

// In this guard's scope, kNarrow preserves infinities and NaN. Construct it after TPipe, whose
// constructor selects a global mode that overrides NO_SAT.
class UnsaturatedCasts {
 public:
  __aicore__ inline UnsaturatedCasts()
      : previous_(AscendC::GetCtrlSpr<kGlobalMode, kGlobalMode>()) {
    AscendC::SetCtrlSpr<kGlobalMode, kGlobalMode>(0);
  }
  __aicore__ inline ~UnsaturatedCasts() {
    AscendC::PipeBarrier<PIPE_ALL>();  // The last vector function may still be running.
    AscendC::SetCtrlSpr<kGlobalMode, kGlobalMode>(previous_);
  }

 private:
  static constexpr int8_t kGlobalMode = 60;
  int64_t previous_;
};

// Wide is T itself, or float for a half type.
template <typename Wide, typename T>
SIMD_CALLEE void load(Reg::RegTensor<Wide>& to, __ubuf__ T* from, Reg::MaskReg& all) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    Reg::LoadAlign(to, from);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>(narrow, from);
    Reg::Cast<Wide, T, kWiden>(to, narrow, all);
  }
}

template <typename Wide, typename T>
SIMD_CALLEE void store(__ubuf__ T* to, Reg::RegTensor<Wide>& from, Reg::MaskReg& all) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    Reg::StoreAlign(to, from, all);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::Cast<T, Wide, kNarrow>(narrow, from, all);
    Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(to, narrow, all);
  }
}

// Splits each pair of `bits`-bit fields: the low one stays in `bytes`, and the high one is shifted
// down into `high`.
SIMD_CALLEE void split_fields(Bytes& bytes, Bytes& high, int16_t bits, uint8_t low_fields,
                              Reg::MaskReg& all) {
  Bytes mask;
  Reg::Duplicate(mask, low_fields);
  Reg::ShiftRights(high, bytes, bits, all);
  Reg::And(high, high, mask, all);
  Reg::And(bytes, bytes, mask, all);
}

__simd_vf__ inline void fill_registers(__ubuf__ uint32_t* words, uint32_t value, uint32_t count,
                                       uint16_t steps) {
  Words values;
  Reg::Duplicate(values, value);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg mask = Reg::UpdateMask<uint32_t>(count);
    Reg::StoreAlign(words + i * kLanes<uint32_t>, values, mask);
  }
}

// The buffer must have room for whole registers.
__aicore__ inline void fill_words(__ubuf__ uint32_t* words, uint32_t count, uint32_t value = 0) {
  const uint16_t steps = (count + kLanes<uint32_t> - 1) / kLanes<uint32_t>;
  asc_vf_call<fill_registers>(words, value, count, steps);
}

}  // namespace torch_ascend_ops::ascend
