#pragma once

#include "ops/ndtri/ascend_math.h"

namespace torch_ascend_ops::ndtri {

// p (1 - p) kScale, in which subnormals survive.
__simd_callee__ inline void variance_of(Floats& variance, Floats& p, Floats& one,
                                        Reg::MaskReg& all) {
  Floats complement;
  Reg::Sub(complement, one, p, all);
  Reg::Muls(variance, p, kDeviceScale, all);
  Reg::Mul(variance, variance, complement, all);
}

template <typename T>
struct Quantile : ascend::InFloats<T, 1> {
  __simd_vf__ static inline void compute(__ubuf__ T* out, __ubuf__ T* input, uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats one, two_to_23, bias;
    Words fraction_bits, sign_bit;
    broadcast_constants(one, fraction_bits, two_to_23, bias);
    Reg::Duplicate(sign_bit, 0x80000000u);
    Floats c0, c1, c2, c3, c4, c5, c6, c7, c8;
    Floats t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10;
    ascend::broadcast<CentreQuantile>(c0, c1, c2, c3, c4, c5, c6, c7, c8);
    ascend::broadcast<TailQuantile>(t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10);

    for (uint16_t i = 0; i < steps; ++i) {
      Floats p, variance, t, centre, tail;
      Reg::MaskReg nonzero, in_centre;
      ascend::load(p, input + i * kLanes, all);
      variance_of(variance, p, one, all);
      locate(t, nonzero, in_centre, variance, one, fraction_bits, two_to_23, bias, all);
      Reg::Adds(p, p, -0.5f, all);
      centre_quantile(centre, t, p, all, c0, c1, c2, c3, c4, c5, c6, c7, c8);
      tail_quantile(tail, t, p, sign_bit, nonzero, all, t0, t1, t2, t3, t4, t5, t6, t7, t8, t9,
                    t10);
      Reg::Select(centre, centre, tail, in_centre);
      ascend::store(out + i * kLanes, centre, all);
    }
  }
};

template <typename T>
struct Gradient : ascend::InFloats<T, 2> {
  __simd_vf__ static inline void compute(__ubuf__ T* out, __ubuf__ T* grads, __ubuf__ T* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats one, two_to_23, bias;
    Words fraction_bits;
    broadcast_constants(one, fraction_bits, two_to_23, bias);

    for (uint16_t i = 0; i < steps; ++i) {
      Floats p, grad, variance, t, density;
      Reg::MaskReg nonzero, in_centre;
      ascend::load(p, input + i * kLanes, all);
      ascend::load(grad, grads + i * kLanes, all);
      variance_of(variance, p, one, all);
      locate(t, nonzero, in_centre, variance, one, fraction_bits, two_to_23, bias, all);
      weighted_density(density, t, variance, nonzero, in_centre, all);
      divide(grad, density, one, all);
      ascend::store(out + i * kLanes, grad, all);
    }
  }
};

}  // namespace torch_ascend_ops::ndtri
