// The lane type of a SIMT thread on the device: one float, which may branch and loop.
#pragma once

#include "acl/acl_base.h"
#include "ascend/callees.h"
#include "kernel_operator.h"
#include "simt_api/asc_bf16.h"
#include "simt_api/asc_fp16.h"
#include "simt_api/common_functions.h"
#include "simt_api/device_functions.h"
#include "simt_api/math_functions.h"

#define LANES SIMT_CALLEE
#define LANES_SHARED LANES
#define ALL_LANES(mask) static_cast<bool>(mask)

#include "lanes/lanes.h"

namespace torch_ascend_ops::special::device {

class Lane {
  using V = Lane;

 public:
  using Scalar = float;
  using Parts = Lane;
  static constexpr bool kFused = true;

  LANES Lane(float number) : value(number) {}
  LANES V filled(float number) const { return number; }

  friend LANES V operator+(V x, V y) { return x.value + y.value; }
  friend LANES V operator-(V x, V y) { return x.value - y.value; }
  friend LANES V operator*(V x, V y) { return x.value * y.value; }
  // The instruction flushes subnormals to zero, so both operands are scaled up if y is tiny.
  friend LANES V operator/(V x, V y) {
    const float lift = fabsf(y.value) < 0x1p-60f ? 0x1p60f : 1;
    return fdividef(x.value * lift, y.value * lift);
  }
  friend LANES V operator-(V x) { return -x.value; }
  friend LANES V abs(V x) { return fabsf(x.value); }
  friend LANES V floor(V x) { return floorf(x.value); }
  friend LANES V sqrt(V x) { return sqrtf(x.value); }
  friend LANES V log(V x) { return logf(x.value); }
  friend LANES V fma(V x, V y, V z) { return fmaf(x.value, y.value, z.value); }
  friend LANES V min(V x, V limit) { return limit < x ? limit : x; }
  friend LANES V max(V x, V limit) { return limit > x ? limit : x; }
  friend LANES V with_sign_of(V size, V sign) {
    return __uint_as_float(size.bits() | (sign.bits() & 0x80000000u));
  }

  friend LANES bool operator<(V x, V y) { return x.value < y.value; }
  friend LANES bool operator>(V x, V y) { return x.value > y.value; }
  friend LANES bool operator==(V x, V y) { return x.value == y.value; }
  friend LANES V select(bool mask, V if_set, V if_clear) { return mask ? if_set : if_clear; }

  friend LANES V power_of_two(V exponent) {
    return __uint_as_float((exponent + (kRounder<V> + kExponentBias<V>)).bits() << 23);
  }
  friend LANES V exponent_of(V x) { return static_cast<int32_t>(x.bits() >> 23) - 127; }

  // It rounds log2(x) as a whole, which is enough to start a search.
  friend LANES V minus_log2(V x, float start) { return fmaf(logf(x.value), -kLog2e<V>, start); }
  friend LANES V difference(V x, V y) { return x - y; }
  friend LANES V rounded(V x) { return x; }

  template <typename Fit, int Term = 0>
  LANES V horner() const {
    if constexpr (Term == Fit::kTerms - 1) {
      return kCoefficient<Fit, Term>;
    } else {
      return fma(horner<Fit, Term + 1>(), *this, kCoefficient<Fit, Term>);
    }
  }

  float value;

 private:
  LANES uint32_t bits() const { return __float_as_uint(value); }
};

// The dtype is a run-time argument, so that each SIMT formula is compiled once. These are macros
// because pointers to GM and to UB have different types.
#define LOAD_LANE(memory, dtype, from, i)                             \
  Lane(dtype == ACL_FLOAT     ? ((memory float*)from)[i]              \
       : dtype == ACL_FLOAT16 ? __half2float(((memory half*)from)[i]) \
                              : __bfloat162float(((memory bfloat16_t*)from)[i]))
#define STORE_LANE(memory, dtype, to, i, lane)                     \
  if (dtype == ACL_FLOAT) {                                        \
    ((memory float*)to)[i] = lane.value;                           \
  } else if (dtype == ACL_FLOAT16) {                               \
    ((memory half*)to)[i] = __float2half_rn(lane.value);           \
  } else {                                                         \
    ((memory bfloat16_t*)to)[i] = __float2bfloat16_rn(lane.value); \
  }

}  // namespace torch_ascend_ops::special::device
