// Selects the nearest codes of one part, in UB. After each tile, a query's candidates are its
// nearest so far plus the tile. Each step picks the smallest key above the previous pick, so the
// time does not depend on the data. Indices in keys start at 1, and key 0 is never picked.
#pragma once

#include "ops/hamming/ascend/filter.h"
#include "ops/hamming/ascend/measure.h"
#include "ops/hamming/ascend/runs.h"

namespace torch_ascend_ops::hamming {

// The database is split into parts. Each part yields a sorted run of keys for each query.
struct Search {
  uint64_t first_index;
  uint64_t parts;
  uint32_t part;  // Codes per part.
  uint32_t run;
  uint32_t index_bits;
  uint32_t max_distance;
  uint64_t mask_pitch;  // 0 if the queries share one mask.
  bool has_mask;
};

// A block of zeros precedes each query's nearest keys, so that the first pick has a previous key to
// compare with and needs no special case.
constexpr uint32_t kLeadingZeros = ascend::kBlockBytes / sizeof(uint32_t);

// A row of `candidates` is `kept` registers for the nearest so far, and then the tile's distances.
__simd_vf__ inline void carry_over(__ubuf__ uint32_t* candidates, uint32_t pitch,
                                   __ubuf__ uint32_t* nearest, uint32_t nearest_pitch,
                                   uint16_t rows, uint16_t kept) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>();
  Words keys;
  for (uint16_t row = 0; row < rows; ++row) {
    for (uint16_t i = 0; i < kept; ++i) {
      Reg::LoadAlign(keys, nearest + row * nearest_pitch + i * kCodesPerRegister);
      Reg::StoreAlign(candidates + row * pitch + i * kCodesPerRegister, keys, all);
    }
  }
}

// Turns distances into keys. Codes that are past `count`, too far away or masked out get 0.
template <bool HasMask>
__simd_vf__ inline void make_keys(__ubuf__ uint32_t* distances, uint32_t pitch,
                                  __ubuf__ uint8_t* mask, uint32_t mask_pitch, uint16_t rows,
                                  uint16_t steps, uint32_t count, uint32_t limit,
                                  int32_t first_number, int16_t index_bits) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>(), qualifies;
  Words numbers, keys;
  for (uint16_t i = 0; i < steps; ++i) {
    Reg::MaskReg present = Reg::UpdateMask<uint32_t>(count);
    Reg::Arange((Reg::RegTensor<int32_t>&)numbers,
                static_cast<int32_t>(first_number + i * kCodesPerRegister));
    for (uint16_t row = 0; row < rows; ++row) {
      __ubuf__ uint32_t* const place = distances + row * pitch + i * kCodesPerRegister;
      Reg::LoadAlign(keys, place);
      apply_filter<HasMask>(qualifies, keys, limit, mask + row * mask_pitch + i * kCodesPerRegister,
                            present);
      Reg::ShiftLefts(keys, keys, index_bits, all);
      Reg::Or(keys, keys, numbers, qualifies);
      Reg::StoreAlign(place, keys, all);
    }
  }
}

// The query loop is inside the rank loop, so that independent queries hide each other's latency.
__simd_vf__ inline void pick(__ubuf__ uint32_t* nearest, uint32_t nearest_pitch,
                             __ubuf__ uint32_t* candidates, uint32_t pitch, uint16_t rows,
                             uint16_t steps, uint16_t run) {
  Reg::MaskReg all = Reg::CreateMask<uint32_t>(), is_above;
  Words none, last, keys, least;
  Reg::Duplicate(none, UINT32_MAX);
  for (uint16_t rank = 0; rank < run; ++rank) {
    for (uint16_t row = 0; row < rows; ++row) {
      __ubuf__ uint32_t* const place = nearest + row * nearest_pitch + rank;
      Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_BRC_B32>(last, place - 1);
      Reg::Duplicate(least, UINT32_MAX);
      for (uint16_t i = 0; i < steps; ++i) {
        Reg::LoadAlign(keys, candidates + row * pitch + i * kCodesPerRegister);
        Reg::Compare<uint32_t, AscendC::CMPMODE::GT>(is_above, keys, last, all);
        Reg::Select(keys, keys, none, is_above);
        Reg::Min(least, least, keys, all);
      }
      Reg::Reduce<Reg::ReduceType::MIN>(last, least, all);
      Reg::StoreAlign<uint32_t, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(place, last, all);
    }
    Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void write_runs(
    __gm__ uint64_t* to, __gm__ int32_t* distances, uint64_t first_place, uint64_t pitch,
    __ubuf__ uint32_t* nearest, uint32_t nearest_pitch, uint32_t rows, uint32_t run,
    uint64_t first_index, uint32_t index_bits) {
  for (uint32_t i = threadIdx.x; i < rows * run; i += kThreads) {
    const uint32_t row = i / run, rank = i % run, key = nearest[row * nearest_pitch + rank];
    const uint64_t distance = key >> index_bits;
    const uint64_t index = first_index + (key & ((1u << index_bits) - 1)) - 1;
    write_key(to, distances, pitch == run, first_place + row * pitch + rank,
              key == 0 || key == UINT32_MAX ? kNoKey : distance << (32 + index_bits) | index,
              32 + index_bits);
  }
}

// If each query has only one run, that is the result, and `to` receives its indices.
__global__ __vector__ void nearest_kernel(GM_ADDR to, GM_ADDR distances, uint64_t to_pitch,
                                          GM_ADDR queries, GM_ADDR database, GM_ADDR mask,
                                          Tiling tiling, Search search) {
  AscendC::TPipe pipe;
  Measurer measurer(pipe, queries, database, tiling);
  const uint16_t kept = registers_for(search.run);
  const uint32_t pitch = kept * kCodesPerRegister + tiling.tile;
  const uint32_t nearest_pitch = kLeadingZeros + kept * kCodesPerRegister;
  const bool shares_mask = search.mask_pitch == 0;
  ascend::InputQueue<uint8_t> flags;
  if (search.has_mask) flags.init(pipe, (shares_mask ? 1 : tiling.block) * tiling.tile);
  const auto candidates = ascend::allocate<uint32_t>(pipe, tiling.block * pitch);
  const auto zeros =
      ascend::allocate<uint32_t>(pipe, tiling.block * nearest_pitch + kCodesPerRegister);
  const auto nearest = zeros + kLeadingZeros, fresh = candidates + kept * kCodesPerRegister;
  const uint32_t limit = search.max_distance + 1;
  const int16_t index_bits = search.index_bits;

  for (uint64_t task = AscendC::GetBlockIdx();; task += AscendC::GetBlockNum()) {
    const uint64_t query = task / search.parts * tiling.block, part = task % search.parts;
    if (query >= tiling.rows) break;
    const uint16_t rows = lesser(tiling.rows - query, tiling.block);
    const uint64_t begin = part * search.part;
    const uint32_t codes = lesser(tiling.lanes - begin, search.part);
    ascend::fill_words(zeros, rows * nearest_pitch);
    for (uint32_t done = 0; done < codes; done += tiling.tile) {
      const uint32_t count = lesser(codes - done, tiling.tile);
      const uint16_t steps = registers_for(count);
      measurer.measure(fresh, pitch, {query, rows}, {begin + done, count});
      const int32_t first_number = done + 1;
      if (!search.has_mask) {
        asc_vf_call<make_keys<false>>(fresh, pitch, (__ubuf__ uint8_t*)fresh, 0u, rows, steps,
                                      count, limit, first_number, index_bits);
      } else {
        const auto bools =
            flags.fetch_rows(mask, query * search.mask_pitch + begin + done,
                             {shares_mask ? 1u : rows, count, search.mask_pitch, tiling.tile});
        asc_vf_call<make_keys<true>>(fresh, pitch, bools, shares_mask ? 0 : tiling.tile, rows,
                                     steps, count, limit, first_number, index_bits);
        flags.release();
      }
      asc_vf_call<carry_over>(candidates, pitch, nearest, nearest_pitch, rows, kept);
      const uint16_t skipped = done == 0 ? kept : 0;
      asc_vf_call<pick>(nearest, nearest_pitch, candidates + skipped * kCodesPerRegister, pitch,
                        rows, static_cast<uint16_t>(kept + steps - skipped),
                        static_cast<uint16_t>(search.run));
    }
    asc_vf_call<write_runs>(dim3(kThreads), (__gm__ uint64_t*)to, (__gm__ int32_t*)distances,
                            query * to_pitch + part * search.run, to_pitch, nearest, nearest_pitch,
                            uint32_t{rows}, search.run, search.first_index + begin,
                            search.index_bits);
  }
}

}  // namespace torch_ascend_ops::hamming
