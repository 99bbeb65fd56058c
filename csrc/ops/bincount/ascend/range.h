// Finds the range of float weights, which decides whether they can be summed as in exact.h.
//
// A first launch writes the largest and smallest magnitude of each core's share. Later launches
// find the range of those. Magnitudes are kept as words whose top bits are the exponent field.
#pragma once

#include "ascend/queues.h"
#include "ascend/registers.h"
#include "ops/bincount/ascend/exact.h"

namespace torch_ascend_ops::bincount {

namespace Reg = ascend::Reg;
using ascend::kLanes;
using ascend::Words;

// Two registers: the least of ~magnitude, and the least of magnitude - 1, which leaves out zeros.
constexpr uint32_t kRangeWords = 2 * kLanes<uint32_t>;

// `sign_bits` is 1 for floats, and 0 for magnitudes.
template <typename T>
__simd_vf__ inline void widen_range(__ubuf__ uint32_t* range, __ubuf__ T* values, uint32_t count,
                                    uint16_t steps, int16_t sign_bits) {
  const int16_t shift = sign_bits + 32 - 8 * sizeof(T);
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words largest, smallest, ones, magnitudes, flipped;
  Reg::LoadAlign(largest, range);
  Reg::LoadAlign(smallest, range + kLanes<uint32_t>);
  Reg::Duplicate(ones, UINT32_MAX);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint32_t>(count);
    if constexpr (sizeof(T) == 4) {
      Reg::LoadAlign(magnitudes, values + i * kLanes<uint32_t>);
    } else {
      Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>((Reg::RegTensor<T>&)magnitudes,
                                                        values + i * kLanes<uint32_t>);
    }
    Reg::ShiftLefts(magnitudes, magnitudes, shift, present);
    Reg::Xor(flipped, magnitudes, ones, all);
    Reg::Min(largest, largest, flipped, all);
    Reg::Add(magnitudes, magnitudes, ones, all);
    Reg::Min(smallest, smallest, magnitudes, all);
  }
  Reg::StoreAlign(range, largest, all);
  Reg::StoreAlign(range + kLanes<uint32_t>, smallest, all);
}

// Writes the largest magnitude, and after it the smallest that is not 0. Both are 0 if all are.
__simd_vf__ inline void reduce_range(__ubuf__ uint32_t* ends, __ubuf__ uint32_t* range) {
  constexpr auto kFirst = Reg::StoreDist::DIST_FIRST_ELEMENT_B32;
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words largest, smallest, ones;
  Reg::Duplicate(ones, UINT32_MAX);
  Reg::LoadAlign(largest, range);
  Reg::Reduce<Reg::ReduceType::MIN>(largest, largest, all);
  Reg::Xor(largest, largest, ones, all);
  Reg::StoreAlign<uint32_t, kFirst>(ends, largest, all);
  Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();  // The two share a block.
  Reg::LoadAlign(smallest, range + kLanes<uint32_t>);
  Reg::Reduce<Reg::ReduceType::MIN>(smallest, smallest, all);
  Reg::Adds(smallest, smallest, 1u, all);
  Reg::StoreAlign<uint32_t, kFirst>(ends + 1, smallest, all);
}

class Range {
 public:
  __aicore__ inline explicit Range(AscendC::TPipe& pipe)
      : range_(ascend::allocate<uint32_t>(pipe, kRangeWords)) {
    ascend::fill_words(range_, kRangeWords, UINT32_MAX);
  }

  template <typename T>
  __aicore__ inline void add(__ubuf__ T* values, uint32_t count, int16_t sign_bits) {
    const uint16_t steps = (count + kLanes<uint32_t> - 1) / kLanes<uint32_t>;
    asc_vf_call<widen_range<T>>(range_, values, count, steps, sign_bits);
  }

  __aicore__ inline void write(__ubuf__ uint32_t* ends) { asc_vf_call<reduce_range>(ends, range_); }

 private:
  __ubuf__ uint32_t* range_;
};

constexpr uint32_t kRangeEnds = 2;

// T is the unsigned integer of a weight's size.
template <typename T>
__global__ __vector__ void range_kernel(GM_ADDR ranges, GM_ADDR weights, ascend::Tiles tiles) {
  AscendC::TPipe pipe;
  ascend::InputQueue<T> input;
  ascend::OutputQueue<uint32_t> output;
  input.init(pipe, tiles.tile);
  input.bypass_l2(tiles.bypasses_l2);
  output.init(pipe, kRangeEnds);
  Range range(pipe);
  for (ascend::TileCursor at(tiles); at.count > 0; at.advance()) {
    range.add(input.fetch(weights, at.begin, at.count), at.count, 1);
    input.release();
  }
  range.write(output.reserve());
  output.send(ranges, AscendC::GetBlockIdx() * kRangeEnds, kRangeEnds);
}

// The UB that exact_exponent takes.
inline uint64_t range_bytes(uint64_t cores) {
  return kRangeWords * sizeof(uint32_t) + ascend::kBlockBytes +
         ascend::round_up(cores * kRangeEnds * sizeof(uint32_t), ascend::kRegisterBytes);
}

// The exponent field that the largest weight has in float32, or 0 if the sums cannot be exact.
__aicore__ inline int32_t exact_exponent(AscendC::TPipe& pipe, GM_ADDR ranges, uint32_t cores,
                                         Encoding encoding) {
  if (cores == 0) return 0;
  const uint32_t count = cores * kRangeEnds;
  ascend::InputQueue<uint32_t> input;
  input.init(pipe, (count + kLanes<uint32_t> - 1) / kLanes<uint32_t> * kLanes<uint32_t>, 1);
  AscendC::TBuf<AscendC::TPosition::VECCALC> ends;
  pipe.InitBuffer(ends, kRangeEnds * sizeof(uint32_t));
  Range range(pipe);
  range.add(input.fetch(ranges, 0, count), count, 0);
  input.release();
  range.write(ascend::ub_pointer<uint32_t>(ends.Get<uint8_t>()));
  ascend::order_pipes<AscendC::HardEvent::V_S>(pipe);

  const int32_t fraction_bits = encoding >> kFractionBitsShift;
  const bool is_float16 = fraction_bits == kFloat16FractionBits;
  const int32_t shift = is_float16 ? 27 : 24;
  const int32_t largest = ends.Get<uint32_t>().GetValue(0) >> shift;
  const int32_t smallest = ends.Get<uint32_t>().GetValue(1) >> shift;
  // Any finite float16 fits.
  if (is_float16) return largest < 31 ? largest + kFloat16Rebias : 0;
  // Within these limits, nothing that exact.h or lane_tables.h computes is subnormal or infinite.
  constexpr int32_t kLowest = kExactBits + 1, kHighest = 250;
  const bool fits = largest - smallest + fraction_bits < kExactBits;
  return fits && largest >= kLowest && largest <= kHighest ? largest : 0;
}

}  // namespace torch_ascend_ops::bincount
