// Fills tables: see tiling.h. Every slot is written once, so none needs zeroing.
#pragma once

#include "ops/bincount/ascend/groups.h"
#include "ops/bincount/ascend/histogram.h"
#include "ops/bincount/ascend/lane_tables.h"
#include "ops/bincount/ascend/range.h"
#include "ops/bincount/ascend/results.h"
#include "ops/bincount/ascend/rising.h"

namespace torch_ascend_ops::bincount {

// The work of filling one table. `parts` is 0 if there is nothing to do.
struct Job {
  uint32_t window, part, parts;
};

__aicore__ inline uint32_t read_word(GM_ADDR words, uint32_t i) {
  AscendC::GlobalTensor<uint32_t> tensor;
  tensor.SetGlobalBuffer((__gm__ uint32_t*)words);
  return tensor.GetValue(i);
}

// The first tasks make the partial tables, in order. The rest are the windows that have one part.
__aicore__ inline Job job_of(uint32_t task, GM_ADDR workspace, const Tiling& tiling,
                             const Offsets& offsets) {
  if (tiling.quota == 0) return {task / tiling.parts, task % tiling.parts, tiling.parts};
  if (task < tiling.partials) {
    GM_ADDR job = workspace + offsets.jobs + task * kJobWords * sizeof(uint32_t);
    return {read_word(job, 0), read_word(job, 1), read_word(job, 2)};
  }
  const uint32_t window = task - tiling.partials;
  return {window, 0, read_word(workspace + offsets.window_parts, window) < 2 ? 1u : 0u};
}

template <Sum S>
class TableFiller {
 public:
  __aicore__ inline TableFiller(AscendC::TPipe& pipe, GM_ADDR workspace, GM_ADDR ids,
                                GM_ADDR weights, const Problem& problem, const Tiling& tiling,
                                const Offsets& offsets, int32_t precision)
      : table(ascend::allocate<uint32_t>(pipe, kPlanes<S> * tiling.pitch)),
        reader_(ids, weights, problem),
        workspace_(workspace),
        problem_(problem),
        tiling_(tiling),
        offsets_(offsets),
        precision_(precision),
        uses_lanes_(S == kSumExact && tiling.lane_tile > 0),
        tile_(uses_lanes_ ? tiling.lane_tile : tiling.tile) {
    if (tiling.groups == 0) reader_.init(pipe, tiling, tile_, !uses_lanes_);
    if (S == kSumFloat && tiling.scales_rise) rising_.init(pipe, tiling.pitch);
    if (uses_lanes_) lanes_.init(pipe, table, tiling.pitch, problem.bins, precision);
  }

  __aicore__ inline void fill(const Job& job) {
    first_slot = job.window * tiling_.window;
    slots = lesser(problem_.slots - first_slot, tiling_.window);
    begin_ = first_slot / problem_.slab_slots * problem_.slab_ids;
    end_ = ((first_slot + slots - 1) / problem_.slab_slots + 1) * problem_.slab_ids;

    ascend::fill_words(table, kPlanes<S> * tiling_.pitch);
    if constexpr (S == kSumFloat) {
      if (tiling_.scales_rise) {
        rising_.reset();
      } else {
        run<kFindScales>(job);
      }
    }
    run<kAdd>(job);
    if constexpr (S == kSumExact) lanes_.flush();
  }

  __ubuf__ uint32_t* table;
  uint32_t first_slot = 0, slots = 0;

 private:
  template <Pass P>
  __aicore__ inline void run(const Job& job) {
    if (tiling_.groups > 0) {
      run_on_segments<P>(job);
    } else {
      run_on_tiles<P>(job);
    }
  }

  template <Pass P>
  __aicore__ inline void run_on_segments(const Job& job) {
    const auto directory = (__gm__ uint32_t*)(workspace_ + offsets_.directory);
    asc_vf_call<add_segments<S, P>>(
        dim3(kThreads), table, tiling_.pitch, first_slot, slots, precision_,
        (__gm__ uint32_t*)(workspace_ + offsets_.slots),
        (__gm__ Word<S>*)(workspace_ + offsets_.weights), directory + job.window % tiling_.groups,
        tiling_.groups, tiling_.tile, static_cast<uint32_t>(begin_) / tiling_.tile + job.part,
        static_cast<uint32_t>(end_ - 1) / tiling_.tile + 1, job.parts);
  }

  template <Pass P>
  __aicore__ inline void run_on_tiles(const Job& job) {
    uint64_t at = begin_, end = end_;
    if (job.parts > 1) {
      at += (end_ - begin_) * job.part / job.parts;
      end = begin_ + (end_ - begin_) * (job.part + 1) / job.parts;
    }
    for (; at < end; at += tile_) {
      run_on_tile<P>(at, lesser(end - at, tile_));
      reader_.release();
    }
  }

  template <Pass P>
  __aicore__ inline void run_on_tile(uint64_t begin, uint32_t count) {
    if constexpr (S == kCount) {
      if (tiling_.in_registers) {
        return count_in_registers(table, slots, reader_.fetch_ids(begin, count),
                                  problem_.id_encoding, count);
      }
    }
    if constexpr (S == kSumExact) {
      if (uses_lanes_) {
        const auto ids = reader_.fetch_ids(begin, count);
        reader_.fetch_weights(begin, count);
        return lanes_.add(ids, problem_.id_encoding, (__ubuf__ float*)reader_.words, count);
      }
    }
    reader_.fetch(begin, count);
    if constexpr (S == kSumFloat) {
      if (tiling_.scales_rise)
        return rising_.add(table, first_slot, slots, precision_, reader_, count);
    }
    if constexpr (S == kCount) {
      if (first_slot == 0)
        return asc_vf_call<add_tile<S, P, true>>(dim3(kThreads), table, tiling_.pitch, 0u, slots,
                                                 precision_, reader_.slots, reader_.words, count);
    }
    asc_vf_call<add_tile<S, P, false>>(dim3(kThreads), table, tiling_.pitch, first_slot, slots,
                                       precision_, reader_.slots, reader_.words, count);
  }

  Reader<S == kSumExact ? kSumFloat : S> reader_;
  RisingScales rising_;
  LaneTables lanes_;
  GM_ADDR workspace_;
  Problem problem_;
  Tiling tiling_;
  Offsets offsets_;
  int32_t precision_;
  bool uses_lanes_;
  uint32_t tile_;
  uint64_t begin_ = 0, end_ = 0;  // The ids of the slabs that the window touches.
};

template <Sum S>
__aicore__ inline void fill_tables(AscendC::TPipe& pipe, GM_ADDR out, GM_ADDR workspace,
                                   GM_ADDR ids, GM_ADDR weights, const Problem& problem,
                                   const Tiling& tiling, const Offsets& offsets,
                                   int32_t precision) {
  TableFiller<S> filler(pipe, workspace, ids, weights, problem, tiling, offsets, precision);
  const uint32_t pairs = kPlanes<S> * tiling.pitch / (tiling.has_narrow_parts ? 4 : 2);
  const uint32_t tasks = tiling.partials + (tiling.parts == 1 ? tiling.windows : 0);
  for (uint32_t task = AscendC::GetBlockIdx(); task < tasks; task += tiling.cores) {
    const Job job = job_of(task, workspace, tiling, offsets);
    if (job.parts == 0) continue;
    filler.fill(job);
    if (job.parts == 1) {
      asc_vf_call<write_result<S>>(dim3(kThreads), out, filler.first_slot, filler.slots,
                                   filler.table, tiling.pitch, 1u, problem.out_encoding, precision);
      continue;
    }
    if (tiling.has_narrow_parts) {
      asc_vf_call<narrow_counts>(filler.table,
                                 static_cast<uint16_t>(tiling.pitch / kLanes<uint32_t>));
    }
    asc_vf_call<write_partial>(dim3(kThreads), (__gm__ uint64_t*)workspace + uint64_t{task} * pairs,
                               (__ubuf__ uint64_t*)filler.table, pairs);
  }
}

template <Sum S>
__global__ __vector__ void table_kernel(GM_ADDR out, GM_ADDR workspace, GM_ADDR ids,
                                        GM_ADDR weights, Problem problem, Tiling tiling,
                                        Offsets offsets) {
  AscendC::TPipe pipe;
  if constexpr (S == kSumFloat) {
    const int32_t largest = exact_exponent(pipe, workspace + offsets.ranges, tiling.range_cores,
                                           problem.weight_encoding);
    if (largest != 0) {
      return fill_tables<kSumExact>(pipe, out, workspace, ids, weights, problem, tiling, offsets,
                                    largest);
    }
  }
  fill_tables<S>(pipe, out, workspace, ids, weights, problem, tiling, offsets, problem.precision);
}

}  // namespace torch_ascend_ops::bincount
