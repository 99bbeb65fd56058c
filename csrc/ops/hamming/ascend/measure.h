// Computes the distances between a block and a tile of codes: see tiling.h.
#pragma once

#include "ascend/queues.h"
#include "ops/hamming/ascend/differences.h"
#include "simt_api/common_functions.h"

namespace torch_ascend_ops::hamming {

using ascend::kThreads;
using ascend::lesser;

__aicore__ inline uint16_t registers_for(uint32_t codes) {
  return (codes + kCodesPerRegister - 1) / kCodesPerRegister;
}

// Lane i becomes i * stride.
SIMD_CALLEE void strided_offsets(Words& offsets, uint32_t stride, Reg::MaskReg& all) {
  Reg::Arange((Reg::RegTensor<int32_t>&)offsets, 0);
  Reg::Muls(offsets, offsets, stride, all);
}

// Transposes a tile, so that plane w holds word w of each code.
__simd_vf__ inline void split_words(__ubuf__ uint32_t* planes, uint32_t tile,
                                    __ubuf__ uint32_t* codes, uint32_t stride, uint32_t count,
                                    uint16_t steps, uint16_t words) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words starts, places, column;
  strided_offsets(starts, stride, all);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint32_t>(count);
    for (uint16_t w = 0; w < words; ++w) {
      Reg::Adds(places, starts, i * kCodesPerRegister * stride + w, all);
      Reg::Gather(column, codes, places, present);
      Reg::StoreAlign(planes + w * tile + i * kCodesPerRegister, column, present);
    }
  }
}

// The same for codes that are not whole words.
__simt_vf__ __launch_bounds__(kThreads) inline void split_bytes(__ubuf__ uint32_t* planes,
                                                                uint32_t tile,
                                                                __ubuf__ uint8_t* codes,
                                                                uint32_t bytes, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    uint32_t word = 0;
    for (uint32_t b = bytes; b-- > 0;) {
      word = word << 8 | codes[i * bytes + b];
      if (b % 4 == 0) planes[b / 4 * tile + i] = word;
    }
  }
}

// Consecutive codes.
struct Span {
  uint64_t first;
  uint32_t count;
};

class Measurer {
 public:
  __aicore__ inline Measurer(AscendC::TPipe& pipe, GM_ADDR rows, GM_ADDR lanes,
                             const Tiling& tiling)
      : all_rows_(rows), all_lanes_(lanes), tiling_(tiling) {
    block_.init(pipe, tiling.block * tiling.pitch);
    tile_.init(pipe, tiling.tile * (is_short() ? tiling.chunk : tiling.pitch));
    planes_ = ascend::allocate<uint32_t>(pipe, tiling.tile * tiling.chunk / sizeof(uint32_t));
  }

  // Stores whole registers to each row of `sums`, so entries past lanes.count are garbage.
  __aicore__ inline void measure(__ubuf__ uint32_t* sums, uint32_t pitch, Span rows, Span lanes) {
    const uint16_t count = rows.count, steps = registers_for(lanes.count);
    if (tiling_.bytes == 0) {
      asc_vf_call<count_differences<false>>(sums, pitch, planes_, 0u, planes_, 0u, count, steps,
                                            uint16_t{0});
    }
    for (uint32_t done = 0; done < tiling_.bytes; done += tiling_.chunk) {
      const uint32_t bytes = lesser(tiling_.bytes - done, tiling_.chunk), words = (bytes + 3) / 4;
      split(lanes, done, bytes);
      const auto block = fetch(block_, all_rows_, rows, done, bytes);
      for (uint32_t w = 0; w < words; w += kWordsPerPass) {
        const auto planes = planes_ + w * tiling_.tile;
        const uint16_t now = lesser(words - w, kWordsPerPass);
        if (done + w == 0) {
          asc_vf_call<count_differences<false>>(sums, pitch, planes, tiling_.tile, block,
                                                tiling_.pitch / 4, count, steps, now);
        } else {
          asc_vf_call<count_differences<true>>(sums, pitch, planes, tiling_.tile, block + w,
                                               tiling_.pitch / 4, count, steps, now);
        }
      }
      block_.release();
    }
  }

 private:
  __aicore__ inline bool is_short() const { return tiling_.bytes < kShortCodeBytes; }

  __aicore__ inline __ubuf__ uint32_t* fetch(ascend::InputQueue<uint8_t>& queue, GM_ADDR codes,
                                             Span span, uint32_t done, uint32_t bytes) {
    return (__ubuf__ uint32_t*)queue.fetch_rows(codes, span.first * tiling_.bytes + done,
                                                {span.count, bytes, tiling_.bytes, tiling_.pitch});
  }

  __aicore__ inline void split(Span lanes, uint32_t done, uint32_t bytes) {
    const auto codes = is_short() ? (__ubuf__ uint32_t*)tile_.fetch(all_lanes_, lanes.first * bytes,
                                                                    lanes.count * bytes)
                                  : fetch(tile_, all_lanes_, lanes, done, bytes);
    if (is_short() && bytes % 4 != 0) {
      asc_vf_call<split_bytes>(dim3(kThreads), planes_, tiling_.tile, (__ubuf__ uint8_t*)codes,
                               bytes, lanes.count);
    } else {
      asc_vf_call<split_words>(planes_, tiling_.tile, codes,
                               (is_short() ? bytes : tiling_.pitch) / 4, lanes.count,
                               registers_for(lanes.count), static_cast<uint16_t>((bytes + 3) / 4));
    }
    tile_.release();
  }

  GM_ADDR all_rows_;
  GM_ADDR all_lanes_;
  Tiling tiling_;
  ascend::InputQueue<uint8_t> block_;
  ascend::InputQueue<uint8_t> tile_;
  __ubuf__ uint32_t* planes_;
};

}  // namespace torch_ascend_ops::hamming
