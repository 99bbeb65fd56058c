// Rows of whole bytes are packed in registers. Other rows have no common alignment, so there a SIMT
// thread makes each byte.
#pragma once

#include "ascend/queues.h"
#include "ascend/registers.h"
#include "simt_api/common_functions.h"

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

struct PackWords {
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

// The tile starts with the last `head` bools of a row.
__simt_vf__ __launch_bounds__(kThreads) inline void pack_ragged(__gm__ uint8_t* out, uint32_t count,
                                                                __ubuf__ uint8_t* bools,
                                                                uint32_t head, uint32_t length) {
  const uint32_t head_bytes = (head + 7) / 8, row_bytes = (length + 7) / 8;
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    uint32_t at = 8 * i, row_end = head;
    if (i >= head_bytes) {
      const uint32_t row = (i - head_bytes) / row_bytes;
      at = head + row * length + 8 * (i - head_bytes - row * row_bytes);
      row_end = head + (row + 1) * length;
    }
    const uint32_t end = at + 8 < row_end ? at + 8 : row_end;
    uint32_t bits = 0;
    for (uint32_t bit = 0x80; at < end; ++at, bit >>= 1) bits |= bools[at] != 0 ? bit : 0;
    out[i] = static_cast<uint8_t>(bits);
  }
}

// `tiles` cuts up the bytes of the result, not the bools.
__global__ __vector__ void ragged_kernel(GM_ADDR out, GM_ADDR bools, uint64_t length,
                                         ascend::Tiles tiles) {
  AscendC::TPipe pipe;
  ascend::Inbound<uint8_t> input;
  input.init(pipe, 8 * tiles.tile);
  const uint64_t row_bytes = (length + 7) / 8, padding = 8 * row_bytes - length;
  for (ascend::TileCursor at(tiles); at.count > 0; at.advance()) {
    const uint64_t row = at.begin / row_bytes, next = at.begin + at.count;
    const uint64_t begin = 8 * at.begin - row * padding;
    const uint32_t count = 8 * next - next / row_bytes * padding - begin;
    asc_vf_call<pack_ragged>(
        dim3(kThreads), out + at.begin, at.count, input.fetch(bools, begin, count),
        ascend::lesser((row + 1) * length - begin, count), ascend::lesser(length, count));
    input.release();
  }
}

}  // namespace torch_ascend_ops::pack_bits
