// Bit reversal for bitorder='big': a mask register has its first element in the low bit.
#pragma once

#include "ascend/registers.h"
#include "ascend/wrapper.h"
#include "include/ops/pack_bits/aclnn.h"

namespace torch_ascend_ops::pack_bits {

namespace Reg = AscendC::Reg;
using ascend::Bytes;
using ascend::kRegisterBytes;

inline bool is_big_order(aclnnBitOrder order) {
  ascend::require(order == ACLNN_BIT_ORDER_BIG || order == ACLNN_BIT_ORDER_LITTLE);
  return order == ACLNN_BIT_ORDER_BIG;
}

// Exchanges each field of `bits` bits with its neighbour.
SIMD_CALLEE void swap_fields(Bytes& bytes, int16_t bits, uint8_t low_fields, Reg::MaskReg& all) {
  Bytes high;
  ascend::split_fields(bytes, high, bits, low_fields, all);
  Reg::ShiftLefts(bytes, bytes, bits, all);
  Reg::Or(bytes, bytes, high, all);
}

__simd_vf__ inline void reverse_registers(__ubuf__ uint8_t* bits, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint8_t>();
  Bytes bytes;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::LoadAlign(bytes, bits + i * kRegisterBytes);
    swap_fields(bytes, 1, 0x55, all);
    swap_fields(bytes, 2, 0x33, all);
    swap_fields(bytes, 4, 0x0f, all);
    Reg::StoreAlign(bits + i * kRegisterBytes, bytes, all);
  }
}

// Reverses the bits of each byte. The buffer must have room for whole registers.
__aicore__ inline void reverse_bits(__ubuf__ uint8_t* bits, uint32_t bytes) {
  asc_vf_call<reverse_registers>(
      bits, static_cast<uint16_t>((bytes + kRegisterBytes - 1) / kRegisterBytes));
}

}  // namespace torch_ascend_ops::pack_bits
