// One register holds the bit counts of all 256 byte values, so a single Gather counts 256 bytes.
#pragma once

#include "ascend/registers.h"

namespace torch_ascend_ops::ascend {

// Adds adjacent pairs of `bits`-bit fields in `bytes`.
SIMD_CALLEE void add_fields(Bytes& bytes, int16_t bits, uint8_t low_fields, Reg::MaskReg& all) {
  Bytes high;
  split_fields(bytes, high, bits, low_fields, all);
  Reg::Add(bytes, bytes, high, all);
}

SIMD_CALLEE void make_bit_counts(Bytes& table, Reg::MaskReg& all) {
  // Arange takes only signed types, and wraps from 127 to -128.
  Reg::Arange((Reg::RegTensor<int8_t>&)table, static_cast<int8_t>(0));
  add_fields(table, 1, 0x55, all);
  add_fields(table, 2, 0x33, all);
  add_fields(table, 4, 0x0f, all);
}

}  // namespace torch_ascend_ops::ascend
