// The second half of a pass: moves each code of a part to its place. See passes.h.
//
// Ties must stay in order, which atomics would not ensure. So each thread takes consecutive codes
// and has its own row of a table, where it counts them, and then finds the next place for each
// digit. Only the digits that the part has to write get a column, so most codes are just skipped.
#pragma once

#include "ops/hamming/ascend/histograms.h"
#include "ops/hamming/ascend/runs.h"

namespace torch_ascend_ops::hamming {

constexpr uint32_t kNoColumn = UINT32_MAX;

__simd_vf__ inline void add_rows(__ubuf__ uint32_t* sums, __ubuf__ uint32_t* rows, uint32_t pitch,
                                 uint16_t count, uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words sum, values;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::LoadAlign(sum, sums + i * kCodesPerRegister);
    for (uint16_t row = 0; row < count; ++row) {
      Reg::LoadAlign(values, rows + row * pitch + i * kCodesPerRegister);
      Reg::Add(sum, sum, values, all);
    }
    Reg::StoreAlign(sums + i * kCodesPerRegister, sum, all);
  }
}

// Sets each start to the sum of the counts before it. A lane takes `steps` consecutive counts.
__simd_vf__ inline void sum_prefixes(__ubuf__ uint32_t* starts, __ubuf__ uint32_t* counts,
                                     uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>(), is_first;
  Words lanes, firsts, places, values, sum, zeros;
  strided_offsets(lanes, 1, all);
  strided_offsets(firsts, steps, all);
  Reg::Duplicate(zeros, 0u);
  Reg::Duplicate(sum, 0u);
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::Adds(places, firsts, static_cast<uint32_t>(i), all);
    Reg::Gather(values, counts, places, all);
    Reg::Add(sum, sum, values, all);
  }
  // Each step adds the sum of a lane twice as far back. Lanes can only exchange through UB.
  constexpr uint16_t kDoublings = 6;
  Words back;
  Reg::Duplicate(back, 1u);
  for (uint16_t i = 0; i < kDoublings; ++i) {
    Reg::StoreAlign(starts, sum, all);
    Reg::Compare<uint32_t, AscendC::CMPMODE::LT>(is_first, lanes, back, all);
    Reg::Min(places, lanes, back, all);
    Reg::Sub(places, lanes, places, all);
    Reg::Add(back, back, back, all);
    Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
    Reg::Gather(values, starts, places, all);
    Reg::Select(values, zeros, values, is_first);
    Reg::Add(sum, sum, values, all);
    Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
  }
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::Adds(places, firsts, steps - 1u - i, all);
    Reg::Gather(values, counts, places, all);
    Reg::Sub(sum, sum, values, all);
    Reg::Scatter(starts, sum, places, all);
  }
}

// Replaces the count of each digit in `own` with its column. The columns' order does not matter.
__simt_vf__ __launch_bounds__(kThreads) inline void choose_columns(
    __ubuf__ uint32_t* own, __ubuf__ uint32_t* next_places, __ubuf__ uint32_t* columns,
    __ubuf__ uint32_t* starts, __ubuf__ uint32_t* earlier, uint32_t bins, uint32_t kept) {
  for (uint32_t digit = threadIdx.x; digit <= bins; digit += kThreads) {
    const uint32_t place = starts[digit] + earlier[digit];
    uint32_t column = kNoColumn;
    if (own[digit] > 0 && place < kept) {
      column = asc_atomic_add(columns, 1u);
      next_places[column] = place;
    }
    own[digit] = column;
  }
}

__simd_vf__ inline void look_up(__ubuf__ uint32_t* digits, __ubuf__ uint32_t* columns,
                                uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words values;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::LoadAlign(values, digits + i * kCodesPerRegister);
    Reg::Gather(values, columns, values, all);
    Reg::StoreAlign(digits + i * kCodesPerRegister, values, all);
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void count_columns(__ubuf__ uint32_t* table,
                                                                  uint32_t pitch,
                                                                  __ubuf__ uint32_t* columns,
                                                                  uint32_t count, uint32_t share) {
  const uint32_t begin = threadIdx.x * share, end = begin + share < count ? begin + share : count;
  for (uint32_t i = begin; i < end; ++i) {
    const uint32_t column = columns[i];
    if (column != kNoColumn) ++table[threadIdx.x * pitch + column];
  }
}

// Replaces each count with the place of the first code that it counted.
__simd_vf__ inline void assign_places(__ubuf__ uint32_t* table, uint32_t pitch,
                                      __ubuf__ uint32_t* next_places, uint16_t rows,
                                      uint16_t steps) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words next, values;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::LoadAlign(next, next_places + i * kCodesPerRegister);
    for (uint16_t row = 0; row < rows; ++row) {
      __ubuf__ uint32_t* const counts = table + row * pitch + i * kCodesPerRegister;
      Reg::LoadAlign(values, counts);
      Reg::Add(next, next, values, all);
      Reg::Sub(values, next, values, all);
      Reg::StoreAlign(counts, values, all);
    }
    Reg::StoreAlign(next_places + i * kCodesPerRegister, next, all);
  }
}

template <bool HasIndices>
__simt_vf__ __launch_bounds__(kThreads) inline void place_codes(
    __gm__ uint64_t* to, __gm__ int32_t* to_distances, bool is_result, uint32_t kept,
    uint32_t index_bits, __ubuf__ uint32_t* table, uint32_t pitch, __ubuf__ uint32_t* columns,
    __ubuf__ uint32_t* distances, __gm__ uint64_t* indices, uint64_t first_index, uint32_t count,
    uint32_t share) {
  const uint32_t begin = threadIdx.x * share, end = begin + share < count ? begin + share : count;
  for (uint32_t i = begin; i < end; ++i) {
    const uint32_t column = columns[i];
    if (column == kNoColumn) continue;
    const uint32_t place = table[threadIdx.x * pitch + column]++;
    if (place >= kept) continue;
    const uint64_t index = HasIndices ? indices[i] : first_index + i;
    write_key(to, to_distances, is_result, place, uint64_t{distances[i]} << index_bits | index,
              index_bits);
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void pad(__gm__ uint64_t* to,
                                                        __gm__ int32_t* to_distances,
                                                        bool is_result, uint32_t begin,
                                                        uint32_t end) {
  for (uint32_t place = begin + threadIdx.x; place < end; place += kThreads)
    write_key(to, to_distances, is_result, place, kNoKey, 0);
}

class Placer {
 public:
  __aicore__ inline Placer(AscendC::TPipe& pipe, GM_ADDR distances, GM_ADDR indices, GM_ADDR mask,
                           GM_ADDR histograms, const Pass& pass, const Placing& placing)
      : pipe_(pipe),
        reader_(pipe, distances, mask, pass),
        indices_((__gm__ uint64_t*)indices),
        histograms_(histograms),
        pass_(pass),
        placing_(placing) {
    earlier_ = ascend::allocate<uint32_t>(pipe, 2 * pass.pitch + kCodesPerRegister);
    own_ = earlier_ + pass.pitch;
    columns_ = own_ + pass.pitch;
    next_places_ = ascend::allocate<uint32_t>(pipe, pass.pitch);
    table_ = ascend::allocate<uint32_t>(pipe, placing.table_words);
  }

  __aicore__ inline void place(GM_ADDR to, GM_ADDR to_distances, const Part& part) {
    to_ = (__gm__ uint64_t*)to + part.query * placing_.pitch;
    to_distances_ = (__gm__ int32_t*)to_distances + part.query * placing_.kept;
    find_places(part);
    ascend::order_pipes<AscendC::HardEvent::V_S>(pipe_);
    const uint32_t columns = *columns_, found = starts()[pass_.bins];
    ascend::order_pipes<AscendC::HardEvent::S_V>(pipe_);

    for (uint32_t row = part.begin; columns > 0 && row < part.end; row += kPassTile)
      place_tile(part.query, row, lesser(part.end - row, kPassTile), columns);
    if (found >= placing_.kept) return;
    const uint64_t missing = placing_.kept - found;
    asc_vf_call<pad>(dim3(kThreads), to_, to_distances_, is_result(),
                     static_cast<uint32_t>(found + missing * part.number / pass_.parts),
                     static_cast<uint32_t>(found + missing * (part.number + 1) / pass_.parts));
  }

 private:
  __aicore__ inline bool is_result() const { return placing_.pitch == placing_.kept; }

  // The table is free until the first tile.
  __aicore__ inline __ubuf__ uint32_t* totals() const { return table_; }
  __aicore__ inline __ubuf__ uint32_t* starts() const { return table_ + pass_.pitch; }

  __aicore__ inline void add_histograms(__ubuf__ uint32_t* sums, uint64_t query, uint32_t begin,
                                        uint32_t end) {
    const uint32_t most = kPassTile / pass_.pitch;
    for (uint32_t part = begin; part < end; part += most) {
      const uint16_t count = lesser(end - part, most);
      const auto rows = reader_.queue.fetch(histograms_, (query * pass_.parts + part) * pass_.pitch,
                                            count * pass_.pitch);
      asc_vf_call<add_rows>(sums, rows, pass_.pitch, count, registers_for(pass_.pitch));
      reader_.queue.release();
    }
  }

  // A code follows all with a lower digit, and those of earlier parts with the same.
  __aicore__ inline void find_places(const Part& part) {
    const uint16_t steps = registers_for(pass_.pitch);
    ascend::fill_words(earlier_, 2 * pass_.pitch + 1);
    ascend::fill_words(totals(), pass_.pitch);
    add_histograms(earlier_, part.query, 0, part.number);
    if (pass_.parts == 1) {
      reader_.count_part(own_, part);
    } else {
      add_histograms(own_, part.query, part.number, part.number + 1);
    }
    add_histograms(totals(), part.query, part.number + 1, pass_.parts);
    asc_vf_call<add_rows>(totals(), earlier_, pass_.pitch, uint16_t{2}, steps);
    asc_vf_call<sum_prefixes>(starts(), totals(), steps);
    asc_vf_call<choose_columns>(dim3(kThreads), own_, next_places_, columns_, starts(), earlier_,
                                pass_.bins, placing_.kept);
  }

  __aicore__ inline void place_tile(uint64_t query, uint32_t row, uint32_t count,
                                    uint32_t columns) {
    // More threads would make assign_places longer than they make the rest shorter.
    constexpr uint32_t kMostThreads = 256;
    const uint16_t steps = registers_for(columns);
    // One more block spreads a column over the banks of UB.
    const uint32_t pitch = steps * kCodesPerRegister + ascend::kBlockBytes / sizeof(uint32_t);
    const uint32_t fitting =
        lesser((placing_.table_words - kCodesPerRegister) / pitch, kMostThreads);
    // So does an odd share, for the threads' codes.
    const uint32_t share = ((count + fitting - 1) / fitting) | 1;
    const uint16_t threads = (count + share - 1) / share;

    ascend::fill_words(table_, threads * pitch);
    const auto distances = reader_.fetch(query, row, count);
    asc_vf_call<look_up>(reader_.digits, own_, registers_for(count));
    asc_vf_call<count_columns>(dim3(kMostThreads), table_, pitch, reader_.digits, count, share);
    asc_vf_call<assign_places>(table_, pitch, next_places_, threads, steps);
    if (placing_.has_indices) {
      asc_vf_call<place_codes<true>>(dim3(kMostThreads), to_, to_distances_, is_result(),
                                     placing_.kept, placing_.index_bits, table_, pitch,
                                     reader_.digits, distances, indices_ + query * pass_.rows + row,
                                     uint64_t{0}, count, share);
    } else {
      asc_vf_call<place_codes<false>>(dim3(kMostThreads), to_, to_distances_, is_result(),
                                      placing_.kept, placing_.index_bits, table_, pitch,
                                      reader_.digits, distances, indices_,
                                      placing_.first_index + row, count, share);
    }
    reader_.release();
  }

  AscendC::TPipe& pipe_;
  DigitReader reader_;
  __gm__ uint64_t* indices_;
  GM_ADDR histograms_;
  Pass pass_;
  Placing placing_;
  __gm__ uint64_t* to_;
  __gm__ int32_t* to_distances_;
  // For each digit, the counts of the earlier parts and of this one. Then the number of columns.
  __ubuf__ uint32_t* earlier_;
  __ubuf__ uint32_t* own_;
  __ubuf__ uint32_t* columns_;
  __ubuf__ uint32_t* next_places_;  // For each column.
  __ubuf__ uint32_t* table_;
};

__global__ __vector__ void place_kernel(GM_ADDR to, GM_ADDR to_distances, GM_ADDR indices,
                                        GM_ADDR distances, GM_ADDR mask, GM_ADDR histograms,
                                        Pass pass, Placing placing) {
  AscendC::TPipe pipe;
  Placer placer(pipe, distances, indices, mask, histograms, pass, placing);
  for (uint64_t task = AscendC::GetBlockIdx(); task < pass.queries * pass.parts;
       task += AscendC::GetBlockNum()) {
    placer.place(to, to_distances, Part(pass, task));
  }
}

}  // namespace torch_ascend_ops::hamming
