// Rows of whole bytes are packed in registers. Other rows have no common alignment, so there a SIMT
// thread makes each byte.
#pragma once

#include "ascend/registers.h"
#include "ascend/threads.h"

namespace torch_ascend_ops::pack_bits {

namespace Reg = AscendC::Reg;
using ascend::Bytes;
using ascend::kRegisterBytes;
using ascend::kThreads;

// Packs 256 runs of Width bools, each into the low bits of a byte.
template <int Width>
__simd_callee__ inline void pack_runs(Bytes& bits, __ubuf__ uint8_t* bools, Reg::MaskReg& all) {
  if constexpr (Width == 1) {
    Reg::LoadAlign(bits, bools);
    Reg::Mins(bits, bits, static_cast<uint8_t>(1), all);
  } else {
    Bytes second;
    pack_runs<Width / 2>(bits, bools, all);
    pack_runs<Width / 2>(second, bools + Width / 2 * kRegisterBytes, all);
    Reg::DeInterleave(bits, second, bits, second);
    Reg::ShiftLefts(bits, bits, static_cast<int16_t>(Width / 2), all);
    Reg::Or(bits, bits, second, all);
  }
}

struct PackWords : ascend::ToBytes<uint64_t> {
  __simd_vf__ static inline void compute(__ubuf__ uint8_t* out, __ubuf__ uint64_t* input,
                                         uint16_t steps) {
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Bytes bits;
    for (uint16_t i = 0; i < steps; ++i) {
      pack_runs<8>(bits, (__ubuf__ uint8_t*)(input + i * kRegisterBytes), all);
      Reg::StoreAlign(out + i * kRegisterBytes, bits, all);
    }
  }
};

__simt_vf__ __launch_bounds__(kThreads) inline void pack_ragged(__gm__ uint8_t* out,
                                                                __gm__ uint8_t* bools,
                                                                uint64_t length, uint64_t begin,
                                                                uint64_t end) {
  const uint64_t row_bytes = (length + 7) / 8;
  for (uint64_t i = begin + threadIdx.x; i < end; i += kThreads) {
    const uint64_t row = i / row_bytes;
    const uint64_t column = (i - row * row_bytes) * 8;
    uint32_t bits = 0;
    for (uint32_t bit = 0; bit < 8 && column + bit < length; ++bit) {
      if (bools[row * length + column + bit] != 0) bits |= 0x80u >> bit;
    }
    out[i] = static_cast<uint8_t>(bits);
  }
}

__global__ __vector__ void ragged_kernel(GM_ADDR out, GM_ADDR bools, uint64_t length,
                                         uint64_t bytes) {
  AscendC::TPipe pipe;  // Resets the core's state.
  const ascend::Share share(bytes);
  asc_vf_call<pack_ragged>(dim3(kThreads), out, bools, length, share.begin, share.end);
}

}  // namespace torch_ascend_ops::pack_bits
