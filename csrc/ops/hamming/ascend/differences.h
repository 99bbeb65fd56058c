// Counts the bits in which a block of codes differs from a tile that has been split into planes.
#pragma once

#include "ascend/bit_counts.h"
#include "ops/hamming/ascend/tiling.h"

namespace torch_ascend_ops::hamming {

namespace Reg = AscendC::Reg;
using ascend::Bytes;
using ascend::Words;

// Each word adds at most 8 to a byte accumulator, so this many words cannot overflow it.
constexpr uint32_t kWordsPerPass = 30;

// Marks the bits in which one word of a register of codes differs from that of a single code.
SIMD_CALLEE void compare_word(Words& bits, __ubuf__ uint32_t* plane, __ubuf__ uint32_t* word,
                              Reg::MaskReg& all) {
  Words repeated;
  Reg::LoadAlign(bits, plane);
  Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_BRC_B32>(repeated, word);
  Reg::Xor(bits, bits, repeated, all);
}

// Adds the differing bits of four such comparisons to the bytes of a, b, c and d. A Gather needs
// both arithmetic ports, so the other instructions stay together, where they can pair up.
SIMD_CALLEE void count_four(Words& a, Words& b, Words& c, Words& d, __ubuf__ uint32_t* plane,
                            uint32_t plane_step, __ubuf__ uint32_t* word, uint32_t word_step,
                            Bytes& table, Reg::MaskReg& all) {
  Words bits_a, bits_b, bits_c, bits_d, count_a, count_b, count_c, count_d;
  compare_word(bits_a, plane, word, all);
  compare_word(bits_b, plane + plane_step, word + word_step, all);
  compare_word(bits_c, plane + 2 * plane_step, word + 2 * word_step, all);
  compare_word(bits_d, plane + 3 * plane_step, word + 3 * word_step, all);
  Reg::Gather((Bytes&)count_a, table, (Bytes&)bits_a);
  Reg::Gather((Bytes&)count_b, table, (Bytes&)bits_b);
  Reg::Gather((Bytes&)count_c, table, (Bytes&)bits_c);
  Reg::Gather((Bytes&)count_d, table, (Bytes&)bits_d);
  Reg::Add(a, a, count_a, all);
  Reg::Add(b, b, count_b, all);
  Reg::Add(c, c, count_c, all);
  Reg::Add(d, d, count_d, all);
}

// Adds up the four bytes of each lane.
template <bool AddsToSums>
SIMD_CALLEE void store_sums(__ubuf__ uint32_t* place, Words& counts, Words& even_bytes,
                            Reg::MaskReg& all) {
  Words odd, sum;
  Reg::ShiftRights(odd, counts, int16_t{8}, all);
  Reg::And(odd, odd, even_bytes, all);
  Reg::And(counts, counts, even_bytes, all);
  Reg::Add(counts, counts, odd, all);
  Reg::Muls(counts, counts, 0x00010001u, all);
  if constexpr (AddsToSums) {
    Reg::ShiftRights(counts, counts, int16_t{16}, all);
    Reg::LoadAlign(sum, place);
    Reg::Add(sum, sum, counts, all);
  } else {
    Reg::ShiftRights(sum, counts, int16_t{16}, all);
  }
  Reg::StoreAlign(place, sum, all);
}

// The distances of one code to one register of codes.
template <bool AddsToSums>
SIMD_CALLEE void measure_one(__ubuf__ uint32_t* sums, __ubuf__ uint32_t* planes, uint32_t tile,
                             __ubuf__ uint32_t* code, uint16_t words, Bytes& table,
                             Words& even_bytes, Reg::MaskReg& all) {
  Words bits, count, counts;
  Reg::Duplicate(counts, 0u);
  for (uint16_t w = 0; w < words; ++w) {
    compare_word(bits, planes + w * tile, code + w, all);
    Reg::Gather((Bytes&)count, table, (Bytes&)bits);
    Reg::Add(counts, counts, count, all);
  }
  store_sums<AddsToSums>(sums, counts, even_bytes, all);
}

// The same eight times over, each a step further on. One alone would mostly wait for its results.
constexpr uint16_t kGroup = 8;

template <bool AddsToSums>
SIMD_CALLEE void measure_group(__ubuf__ uint32_t* sums, uint32_t sums_step,
                               __ubuf__ uint32_t* planes, uint32_t planes_step, uint32_t tile,
                               __ubuf__ uint32_t* code, uint32_t code_step, uint16_t words,
                               Bytes& table, Words& even_bytes, Reg::MaskReg& all) {
  Words a, b, c, d, e, f, g, h;
  Reg::Duplicate(a, 0u);
  Reg::Duplicate(b, 0u);
  Reg::Duplicate(c, 0u);
  Reg::Duplicate(d, 0u);
  Reg::Duplicate(e, 0u);
  Reg::Duplicate(f, 0u);
  Reg::Duplicate(g, 0u);
  Reg::Duplicate(h, 0u);
  for (uint16_t w = 0; w < words; ++w) {
    count_four(a, b, c, d, planes + w * tile, planes_step, code + w, code_step, table, all);
    count_four(e, f, g, h, planes + w * tile + 4 * planes_step, planes_step,
               code + w + 4 * code_step, code_step, table, all);
  }
  store_sums<AddsToSums>(sums, a, even_bytes, all);
  store_sums<AddsToSums>(sums + sums_step, b, even_bytes, all);
  store_sums<AddsToSums>(sums + 2 * sums_step, c, even_bytes, all);
  store_sums<AddsToSums>(sums + 3 * sums_step, d, even_bytes, all);
  store_sums<AddsToSums>(sums + 4 * sums_step, e, even_bytes, all);
  store_sums<AddsToSums>(sums + 5 * sums_step, f, even_bytes, all);
  store_sums<AddsToSums>(sums + 6 * sums_step, g, even_bytes, all);
  store_sums<AddsToSums>(sums + 7 * sums_step, h, even_bytes, all);
}

// Takes the rows in groups. Each row that is left over takes the registers in groups instead.
template <bool AddsToSums>
__simd_vf__ inline void count_differences(__ubuf__ uint32_t* sums, uint32_t sums_pitch,
                                          __ubuf__ uint32_t* planes, uint32_t tile,
                                          __ubuf__ uint32_t* block, uint32_t block_pitch,
                                          uint16_t rows, uint16_t steps, uint16_t words) {
  const uint16_t row_groups = rows / kGroup, single_rows = rows % kGroup;
  const uint16_t step_groups = steps / kGroup, single_steps = steps % kGroup;
  Reg::MaskReg all = Reg::CreateMask<uint8_t>();
  Bytes table;
  Words even_bytes;
  ascend::make_bit_counts(table, all);
  Reg::Duplicate(even_bytes, 0x00ff00ffu);
  for (uint16_t group = 0; group < row_groups; ++group) {
    for (uint16_t i = 0; i < steps; ++i) {
      const uint32_t row = group * kGroup, lane = i * kCodesPerRegister;
      measure_group<AddsToSums>(sums + row * sums_pitch + lane, sums_pitch, planes + lane, 0, tile,
                                block + row * block_pitch, block_pitch, words, table, even_bytes,
                                all);
    }
  }
  for (uint16_t single = 0; single < single_rows; ++single) {
    const uint32_t row = row_groups * kGroup + single;
    for (uint16_t group = 0; group < step_groups; ++group) {
      const uint32_t lane = group * kGroup * kCodesPerRegister;
      measure_group<AddsToSums>(sums + row * sums_pitch + lane, kCodesPerRegister, planes + lane,
                                kCodesPerRegister, tile, block + row * block_pitch, 0, words, table,
                                even_bytes, all);
    }
    for (uint16_t i = 0; i < single_steps; ++i) {
      const uint32_t lane = (step_groups * kGroup + i) * kCodesPerRegister;
      measure_one<AddsToSums>(sums + row * sums_pitch + lane, planes + lane, tile,
                              block + row * block_pitch, words, table, even_bytes, all);
    }
  }
}

}  // namespace torch_ascend_ops::hamming
