// The first half of a pass: a histogram of the digits of each part. See passes.h.
#pragma once

#include "ops/hamming/ascend/filter.h"
#include "ops/hamming/ascend/measure.h"
#include "ops/hamming/ascend/passes.h"
#include "simt_api/device_atomic_functions.h"

namespace torch_ascend_ops::hamming {

template <bool HasMask>
__simd_vf__ inline void make_digits(__ubuf__ uint32_t* digits, __ubuf__ uint32_t* distances,
                                    __ubuf__ uint8_t* mask, uint32_t count, uint16_t steps,
                                    uint32_t limit, int16_t shift, uint32_t digit_mask,
                                    uint32_t bins) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>(), qualifies;
  Words low_bits, dropped, values;
  Reg::Duplicate(low_bits, digit_mask);
  Reg::Duplicate(dropped, bins);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint32_t>(count);
    Reg::LoadAlign(values, distances + i * kCodesPerRegister);
    apply_filter<HasMask>(qualifies, values, limit, mask + i * kCodesPerRegister, present);
    Reg::ShiftRights(values, values, shift, all);
    Reg::And(values, values, low_bits, all);
    Reg::Select(values, values, dropped, qualifies);
    Reg::StoreAlign(digits + i * kCodesPerRegister, values, all);
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void count_digits(__ubuf__ uint32_t* histogram,
                                                                 __ubuf__ uint32_t* digits,
                                                                 uint32_t count, uint32_t bins) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint32_t digit = digits[i];
    if (digit < bins) asc_atomic_add(histogram + digit, 1u);
  }
}

// The distances of one query that one core sorts.
struct Part {
  __aicore__ inline Part(const Pass& pass, uint64_t task)
      : query(task / pass.parts), number(task - query * pass.parts), begin(number * pass.part) {
    end = begin + lesser(pass.rows - begin, pass.part);
  }

  uint64_t query;
  uint32_t number, begin, end;
};

// Call fetch, use the tile's distances and digits, then call release.
class DigitReader {
 public:
  __aicore__ inline DigitReader(AscendC::TPipe& pipe, GM_ADDR distances, GM_ADDR mask,
                                const Pass& pass)
      : all_distances_(distances), mask_(mask), pass_(pass) {
    queue.init(pipe, kPassTile);
    if (pass.has_mask) flags_.init(pipe, kPassTile);
    digits = ascend::allocate<uint32_t>(pipe, kPassTile);
  }

  // Returns the distances. Past `count`, the digits' last register is filled as if with drops.
  __aicore__ inline __ubuf__ uint32_t* fetch(uint64_t query, uint32_t row, uint32_t count) {
    const auto distances = queue.fetch(all_distances_, query * pass_.rows + row, count);
    if (pass_.has_mask) {
      convert<true>(distances, flags_.fetch(mask_, query * pass_.mask_pitch + row, count), count);
      flags_.release();
    } else {
      convert<false>(distances, (__ubuf__ uint8_t*)distances, count);
    }
    return distances;
  }

  __aicore__ inline void release() { queue.release(); }

  // Adds the digits of a whole part to a histogram.
  __aicore__ inline void count_part(__ubuf__ uint32_t* histogram, const Part& part) {
    for (uint32_t row = part.begin; row < part.end; row += kPassTile) {
      const uint32_t count = lesser(part.end - row, kPassTile);
      fetch(part.query, row, count);
      release();
      asc_vf_call<count_digits>(dim3(kThreads), histogram, digits, count, pass_.bins);
    }
  }

  ascend::InputQueue<uint32_t> queue;  // Others may use it between tiles.
  __ubuf__ uint32_t* digits;

 private:
  template <bool HasMask>
  __aicore__ inline void convert(__ubuf__ uint32_t* distances, __ubuf__ uint8_t* mask,
                                 uint32_t count) {
    asc_vf_call<make_digits<HasMask>>(digits, distances, mask, count, registers_for(count),
                                      pass_.limit, static_cast<int16_t>(pass_.shift),
                                      pass_.digit_mask, pass_.bins);
  }

  GM_ADDR all_distances_;
  GM_ADDR mask_;
  Pass pass_;
  ascend::InputQueue<uint8_t> flags_;
};

// `histograms` is [queries, parts, pitch]. A single part needs no launch: place_kernel counts it.
__global__ __vector__ void histogram_kernel(GM_ADDR histograms, GM_ADDR distances, GM_ADDR mask,
                                            Pass pass) {
  AscendC::TPipe pipe;
  DigitReader reader(pipe, distances, mask, pass);
  ascend::OutputQueue<uint32_t> output;
  output.init(pipe, pass.pitch);

  for (uint64_t task = AscendC::GetBlockIdx(); task < pass.queries * pass.parts;
       task += AscendC::GetBlockNum()) {
    const Part part(pass, task);
    const auto histogram = output.reserve();
    ascend::fill_words(histogram, pass.pitch);
    reader.count_part(histogram, part);
    output.send(histograms, task * pass.pitch, pass.pitch);
  }
}

}  // namespace torch_ascend_ops::hamming
