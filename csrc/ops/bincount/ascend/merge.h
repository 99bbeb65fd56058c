// Merges the windows that have several parts. Their slices go to the cores round-robin.
#pragma once

#include "ops/bincount/ascend/kernel.h"

namespace torch_ascend_ops::bincount {

template <Sum S>
class Merger {
 public:
  __aicore__ inline Merger(AscendC::TPipe& pipe, GM_ADDR out, GM_ADDR workspace, Encoding encoding,
                           const Tiling& tiling, int32_t precision)
      : out_(out),
        workspace_(workspace),
        encoding_(encoding),
        tiling_(tiling),
        precision_(precision) {
    tables_.init(pipe, tiling.slice_words);
    if (tiling.has_narrow_parts) sums_ = ascend::allocate<uint32_t>(pipe, tiling.slice);
  }

  // Merges the slice at `begin` of the tables that start at `partial`, into `slots` of the result.
  __aicore__ inline void merge(uint32_t partial, uint32_t parts, uint32_t begin,
                               uint32_t first_slot, uint32_t slots) {
    const uint32_t width = lesser(tiling_.pitch - begin, tiling_.slice);
    const uint32_t halving = tiling_.has_narrow_parts ? 1 : 0;
    __ubuf__ uint32_t* tables = tables_.fetch_rows(
        workspace_, (uint64_t{partial} * kPlanes<S> * tiling_.pitch + begin) >> halving,
        {parts * kPlanes<S>, width >> halving, tiling_.pitch >> halving, width >> halving});
    // A thread takes long over many parts, so share them if there are threads to spare. A count
    // might outgrow its word.
    constexpr uint32_t kKept = 8;
    if (tiling_.has_narrow_parts) {
      asc_vf_call<add_narrow_counts>(sums_, (__ubuf__ uint16_t*)tables, width,
                                     static_cast<uint16_t>(width / kNarrowStep),
                                     static_cast<uint16_t>(parts));
      tables = sums_;
      parts = 1;
    } else if (S != kCount && parts > 2 * kKept && kKept * width <= kThreads) {
      asc_vf_call<fold_tables<S>>(dim3(kKept * width), tables, width, parts, uint32_t{kKept});
      parts = kKept;
    }
    asc_vf_call<write_result<S>>(dim3(kThreads), out_, first_slot, lesser(slots, width), tables,
                                 width, parts, encoding_, precision_);
    tables_.release();
  }

 private:
  ascend::InputQueue<uint32_t> tables_;
  __ubuf__ uint32_t* sums_ = nullptr;
  GM_ADDR out_;
  GM_ADDR workspace_;
  Encoding encoding_;
  Tiling tiling_;
  int32_t precision_;
};

template <Sum S>
__aicore__ inline void merge_windows(AscendC::TPipe& pipe, GM_ADDR out, GM_ADDR workspace,
                                     const Problem& problem, const Tiling& tiling,
                                     const Offsets& offsets, int32_t precision) {
  Merger<S> merger(pipe, out, workspace, problem.out_encoding, tiling, precision);
  const uint32_t slices = (tiling.window + tiling.slice - 1) / tiling.slice;
  uint32_t next = AscendC::GetBlockIdx();
  for (uint32_t partial = 0; partial < tiling.partials; next -= slices) {
    const Job job = job_of(partial, workspace, tiling, offsets);
    if (job.parts == 0) break;
    const uint32_t first_slot = job.window * tiling.window;
    const uint32_t slots = lesser(problem.slots - first_slot, tiling.window);
    for (; next < slices; next += AscendC::GetBlockNum()) {
      const uint32_t begin = next * tiling.slice;
      if (begin < slots) merger.merge(partial, job.parts, begin, first_slot + begin, slots - begin);
    }
    partial += job.parts;
  }
}

template <Sum S>
__global__ __vector__ void merge_kernel(GM_ADDR out, GM_ADDR workspace, Problem problem,
                                        Tiling tiling, Offsets offsets) {
  AscendC::TPipe pipe;
  if constexpr (S == kSumFloat) {
    const int32_t largest = exact_exponent(pipe, workspace + offsets.ranges, tiling.range_cores,
                                           problem.weight_encoding);
    if (largest != 0)
      return merge_windows<kSumExact>(pipe, out, workspace, problem, tiling, offsets, largest);
  }
  merge_windows<S>(pipe, out, workspace, problem, tiling, offsets, problem.precision);
}

}  // namespace torch_ascend_ops::bincount
