// With many windows, each would read all the ids to find the few that are its own. So a first
// launch sorts each tile's slots by group (window modulo `groups`), and records in a directory
// where each group's segment lies. A second launch splits windows with many ids into parts.
#pragma once

#include "ops/bincount/ascend/table.h"

namespace torch_ascend_ops::bincount {

// A directory entry has a segment's length in its low bits, and its start within the tile in the
// rest.
constexpr uint32_t kLengthBits = 16;
// A job is three words: a window, a part of it, and its number of parts, or 0 to end the list.
constexpr uint32_t kJobWords = 3;
// Layout of a core's counters: each group's length, start and total, then a cursor.
constexpr uint32_t kStarts = kThreads, kTotals = 2 * kThreads, kCursor = 3 * kThreads;
constexpr uint32_t kCounterWords = kCursor + ascend::kLanes<uint32_t>;

// A rank has the id's group in the high bits, and its index in the group's segment in the low bits.
__simt_vf__ __launch_bounds__(kThreads) inline void rank_slots(__ubuf__ uint32_t* ranks,
                                                               __ubuf__ uint32_t* counters,
                                                               __ubuf__ uint32_t* slots,
                                                               uint32_t count, uint32_t window,
                                                               uint32_t windows, uint32_t groups) {
  if (threadIdx.x == 0) counters[kCursor] = 0;
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint32_t owner = slots[i] / window;
    const uint32_t group = (owner < windows ? owner : windows) & (groups - 1);
    const uint32_t place = asc_atomic_add(counters + group, 1u);
    ranks[i] = group << kLengthBits | place;
  }
}

// A thread for each group.
__simt_vf__ __launch_bounds__(kThreads) inline void lay_out_segments(__gm__ uint32_t* directory,
                                                                     __gm__ uint32_t* totals,
                                                                     __ubuf__ uint32_t* counters,
                                                                     bool is_last) {
  const uint32_t group = threadIdx.x, length = counters[group];
  const uint32_t start = asc_atomic_add(counters + kCursor, length);
  directory[group] = start << kLengthBits | length;
  counters[group] = 0;
  counters[kStarts + group] = start;
  counters[kTotals + group] += length;
  if (is_last) totals[group] = counters[kTotals + group];
}

// A thread for each window.
__simt_vf__ __launch_bounds__(kThreads) inline void list_jobs(
    __gm__ uint32_t* jobs, __gm__ uint32_t* window_parts, __ubuf__ uint32_t* cursor,
    __ubuf__ uint32_t* totals, uint32_t count, uint32_t groups, uint32_t quota) {
  const uint32_t window = threadIdx.x;
  uint32_t total = 0;
  for (uint32_t i = window; i < count; i += groups) total += totals[i];
  const uint32_t parts = total / quota;
  window_parts[window] = parts;
  if (parts < 2) return;
  const uint32_t first = asc_atomic_add(cursor, parts);
  for (uint32_t part = 0; part < parts; ++part) {
    __gm__ uint32_t* const job = jobs + (first + part) * kJobWords;
    job[0] = window;
    job[1] = part;
    job[2] = parts;
  }
}

__simt_vf__ __launch_bounds__(kThreads) inline void end_jobs(__gm__ uint32_t* jobs,
                                                             __ubuf__ uint32_t* cursor,
                                                             uint32_t partials) {
  for (uint32_t i = *cursor * kJobWords + threadIdx.x; i < partials * kJobWords; i += kThreads)
    jobs[i] = 0;
}

template <typename T>
__simt_vf__ __launch_bounds__(kThreads) inline void move_to_segments(__ubuf__ T* to,
                                                                     __ubuf__ T* from,
                                                                     __ubuf__ uint32_t* ranks,
                                                                     __ubuf__ uint32_t* counters,
                                                                     uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint32_t rank = ranks[i];
    to[counters[kStarts + (rank >> kLengthBits)] + rank % (1 << kLengthBits)] = from[i];
  }
}

template <Sum S>
constexpr uint32_t kGroupingBytesPerId =
    sizeof(uint32_t) + ascend::kBuffers * (sizeof(uint32_t) + (S == kCount ? 0 : sizeof(Word<S>)));

template <Sum S>
__global__ __vector__ void group_kernel(GM_ADDR workspace, GM_ADDR ids, GM_ADDR weights,
                                        Problem problem, Tiling tiling, Offsets offsets) {
  AscendC::TPipe pipe;
  Reader<S> reader(ids, weights, problem);
  ascend::OutputQueue<uint32_t> slots;
  ascend::OutputQueue<Word<S>> words;
  reader.init(pipe, tiling, tiling.tile);
  slots.init(pipe, tiling.tile);
  if constexpr (S != kCount) words.init(pipe, tiling.tile);
  const auto ranks = ascend::allocate<uint32_t>(pipe, tiling.tile);
  const auto counters = ascend::allocate<uint32_t>(pipe, kCounterWords);
  ascend::fill_words(counters, kCounterWords);

  const uint32_t core = AscendC::GetBlockIdx(), cores = AscendC::GetBlockNum();
  const auto directory = (__gm__ uint32_t*)(workspace + offsets.directory);
  const auto totals = (__gm__ uint32_t*)(workspace + offsets.totals) + core * tiling.groups;
  for (uint64_t tile = core; tile * tiling.tile < problem.ids; tile += cores) {
    const uint64_t begin = tile * tiling.tile;
    const uint32_t count = lesser(problem.ids - begin, tiling.tile);
    reader.fetch(begin, count);
    asc_vf_call<rank_slots>(dim3(kThreads), ranks, counters, reader.slots, count, tiling.window,
                            tiling.windows, tiling.groups);
    asc_vf_call<lay_out_segments>(dim3(tiling.groups), directory + tile * tiling.groups, totals,
                                  counters, begin + cores * tiling.tile >= problem.ids);
    asc_vf_call<move_to_segments<uint32_t>>(dim3(kThreads), slots.reserve(), reader.slots, ranks,
                                            counters, count);
    slots.send(workspace + offsets.slots, begin, count);
    if constexpr (S != kCount) {
      asc_vf_call<move_to_segments<Word<S>>>(dim3(kThreads), words.reserve(), reader.words, ranks,
                                             counters, count);
      words.send(workspace + offsets.weights, begin, count);
    }
    reader.release();
  }
}

// Runs on one core. `count` is the number of totals that group_kernel wrote.
__global__ __vector__ void jobs_kernel(GM_ADDR workspace, uint32_t count, Tiling tiling,
                                       Offsets offsets) {
  AscendC::TPipe pipe;
  ascend::InputQueue<uint32_t> totals;
  totals.init(pipe, count, 1);
  const auto cursor = ascend::allocate<uint32_t>(pipe, ascend::kLanes<uint32_t>);
  const auto jobs = (__gm__ uint32_t*)(workspace + offsets.jobs);
  ascend::fill_words(cursor, 1);
  asc_vf_call<list_jobs>(
      dim3(tiling.windows), jobs, (__gm__ uint32_t*)(workspace + offsets.window_parts), cursor,
      totals.fetch(workspace + offsets.totals, 0, count), count, tiling.groups, tiling.quota);
  totals.release();
  asc_vf_call<end_jobs>(dim3(kThreads), jobs, cursor, tiling.partials);
}

// Each warp takes one segment at a time, from every `step`th tile. `directory` points at the
// group's entry for tile 0.
template <Sum S, Pass P>
__simt_vf__ __launch_bounds__(kThreads) inline void add_segments(
    __ubuf__ uint32_t* table, uint32_t pitch, uint32_t first_slot, uint32_t window,
    int32_t precision, __gm__ uint32_t* slots, __gm__ Word<S>* words, __gm__ uint32_t* directory,
    uint32_t groups, uint32_t tile_ids, uint32_t first_tile, uint32_t end_tile, uint32_t step) {
  constexpr uint32_t kWarp = 32;
  for (uint32_t tile = first_tile + threadIdx.x / kWarp * step; tile < end_tile;
       tile += kThreads / kWarp * step) {
    const uint32_t entry = directory[tile * groups];
    const uint32_t begin = tile * tile_ids + (entry >> kLengthBits);
    const uint32_t end = begin + entry % (1 << kLengthBits);
    for (uint32_t i = begin + threadIdx.x % kWarp; i < end; i += kWarp) {
      const uint32_t slot = slots[i] - first_slot;
      if (slot < window) update<S, P>(table, pitch, slot, S == kCount ? 1 : words[i], precision);
    }
  }
}

}  // namespace torch_ascend_ops::bincount
