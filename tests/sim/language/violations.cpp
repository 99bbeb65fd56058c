// Breaks each rule of rules.py. A comment names the rule that the next line, or function, breaks.
#include "ascend/callees.h"
#include "ascend/registers.h"
#include "simt_api/common_functions.h"

namespace Reg = AscendC::Reg;
using torch_ascend_ops::ascend::Floats;

struct Pair {
  float a, b;
};
struct OnHost {
  OnHost();
};
float on_host();

// callees are forced inline
__simt_callee__ __attribute__((noinline)) float not_inlined(float x) {
  return x * x;
}

// no register is returned
SIMD_CALLEE Floats returned();

struct Holder {
  // no class holds a register
  Reg::MaskReg mask;
};

template <typename... T>
// no parameter pack
__simd_vf__ void with_pack(T... inputs);

// vector functions take only pointers and scalars
__simt_vf__ void with_struct(Pair pair);

// no call
__simd_vf__ void in_registers(uint16_t steps) {
  // register code calls only its own kind
  on_host();
  // register loops count in uint16_t from 0 by 1
  for (int i = 0; i < steps; ++i) {
  }
  // register loops count in uint16_t from 0 by 1
  for (uint16_t i = 1; i < steps; ++i) {
  }
  // no branch in register code
  if (steps > 1) return;
}

// no call
__simt_vf__ void on_threads(__gm__ float* out) {
  // SIMT code calls only its own kind
  Reg::CreateMask<float>();
  // no double
  *out = not_inlined(*out) * 0.5;
}

// no stack slot
__simd_vf__ void indexed(__ubuf__ float* out, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<float>();
  Floats registers[4];
  for (uint16_t i = 0; i < steps; ++i) Reg::LoadAlign(registers[i], out);
  for (uint16_t i = 0; i < steps; ++i) Reg::StoreAlign(out, registers[i], all);
}

// no scalar float arithmetic
__simd_vf__ void multiplies(float x) {
  Floats filled;
  Reg::Duplicate(filled, x * x);
}

// no scalar division
__simd_vf__ void divides(__ubuf__ float* from, uint64_t a, uint64_t b) {
  Floats loaded;
  Reg::LoadAlign(loaded, from + a / b);
}

__aicore__ inline float on_the_core(uint32_t count) {
  // scalar code calls only its own kind
  OnHost constructed;
  // no lambda
  const auto nothing = [] {};
  // no static local
  static int calls;
  // no cast between unsigned and float outside SIMT code
  return count;
}

namespace {
struct Local {};
}  // namespace

template <typename T>
// no kernel is internal
__global__ __vector__ void internal(GM_ADDR out) {
  *out = 0;
}

auto* kept = internal<Local>;
