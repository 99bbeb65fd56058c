// Plans the launches of a search by counting: see passes.h.
#pragma once

#include "ops/hamming/ascend/distances.h"
#include "ops/hamming/ascend/placing.h"

namespace torch_ascend_ops::hamming {

// The length of a part with which the slowest core finishes first.
inline uint64_t choose_part(const Chip& chip, uint64_t queries, uint64_t rows,
                            const Digits& digits) {
  // Costs are in distances that could be sorted meanwhile.
  constexpr uint64_t kStartCost = 1024, kLaunchCost = 2048;
  const auto cost = [&](uint64_t parts) {
    return ceil_div(queries * parts, chip.cores) *
               (kStartCost + ceil_div(rows, parts) + parts * digits.pitch / 8) +
           (parts > 1 ? kLaunchCost : 0);
  };
  uint64_t best = 1;
  for (uint64_t parts = 2; parts <= std::min(chip.cores, digits.most_parts(rows)); ++parts)
    if (cost(parts) < cost(best)) best = parts;
  return std::max<uint64_t>(ceil_div(rows, best), 1);
}

// The first pass, which alone needs the mask.
inline Pass make_pass(const Chip& chip, const Codes& codes, const Filter& filter,
                      const Digits& digits) {
  Pass pass{};
  pass.queries = codes.a.shape[0];
  require(codes.b.shape[0] <= INT32_MAX);
  pass.rows = codes.b.shape[0];
  pass.part = choose_part(chip, pass.queries, pass.rows, digits);
  pass.parts = std::max<uint64_t>(ceil_div(pass.rows, pass.part), 1);
  pass.limit = digits.largest + 1;
  pass.digit_mask = (1u << digits.bits) - 1;
  pass.bins = digits.bins;
  pass.pitch = digits.pitch;
  pass.mask_pitch = filter.mask.pitch;
  pass.has_mask = filter.mask.count > 0;
  return pass;
}

// The table gets all the UB that a Placer's other buffers leave.
inline uint32_t fit_table(const Chip& chip, const Pass& pass) {
  const uint64_t for_tile = kPassTile * ((kBuffers + 1) * sizeof(uint32_t) + kBuffers);
  const uint64_t for_bins = 3 * pass.pitch * sizeof(uint32_t) + kRegisterBytes;
  return (chip.simt_ub_bytes() - for_tile - for_bins) / sizeof(uint32_t);
}

inline RunMaker plan_counting(const Chip& chip, const Codes& codes, const Filter& filter,
                              const Keys& keys, uint32_t k) {
  const Digits digits(codes.b.shape[0], codes.bytes, filter.max_distance);
  const Pass first = make_pass(chip, codes, filter, digits);
  const uint64_t pairs = first.queries * first.rows, tasks = first.queries * first.parts;
  const uint32_t cores = balanced_cores(chip, tasks), ub_bytes = chip.simt_ub_bytes();
  const uint32_t table_words = fit_table(chip, first);
  std::function<void(uint8_t*, aclrtStream)> measure;
  if (pairs > 0) measure = plan_distances<kForTopk>(chip, codes);

  Layout layout;
  const uint64_t histograms =
      layout.add(first.parts > 1 ? tasks * first.pitch * sizeof(uint32_t) : 0);
  uint64_t distances[2], indices[2];
  for (uint32_t i = 0; i < 2; ++i) {
    const uint64_t index_bytes = digits.has_indices(i) ? pairs * sizeof(int64_t) : 0;
    indices[i] = layout.add(index_bytes);
    distances[i] = layout.add(pairs * digits.pair_bytes(i) - index_bytes);
  }

  const auto launch = [=](uint8_t* scratch, uint8_t* to, uint8_t* to_distances, uint64_t pitch,
                          aclrtStream stream) {
    uint8_t* const mask = first.has_mask ? filter.mask.data : scratch;
    if (measure) measure(scratch + distances[0], stream);
    for (uint32_t i = 0; i < digits.passes; ++i) {
      Pass pass = first;
      pass.shift = i * digits.bits;
      pass.has_mask = first.has_mask && i == 0;
      const bool is_last = i + 1 == digits.passes;
      const Placing placing{keys.first_index,
                            is_last ? pitch : pass.rows,
                            is_last ? k : pass.rows,
                            32 + keys.index_bits,
                            table_words,
                            i > 0};
      const uint32_t from = i % 2, other = 1 - from;
      if (pass.parts > 1) {
        ASCEND_LAUNCH(histogram_kernel, cores, ub_bytes, stream, scratch + histograms,
                      scratch + distances[from], mask, pass);
      }
      ASCEND_LAUNCH(place_kernel, cores, ub_bytes, stream, is_last ? to : scratch + indices[other],
                    is_last ? to_distances : scratch + distances[other], scratch + indices[from],
                    scratch + distances[from], mask, scratch + histograms, pass, placing);
    }
  };
  return {1, k, layout.bytes(), launch};
}

}  // namespace torch_ascend_ops::hamming
