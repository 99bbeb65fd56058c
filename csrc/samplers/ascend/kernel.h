// Each core takes a contiguous range of elements, and each thread reads one at a time directly from
// GM, because sampling takes far longer than reading.
//
// A Dirichlet sample is a row of gamma samples divided by their sum, each quotient being a share.
// One launch draws them into the workspace, more sum them kFanIn at a time, and the last divides.
#pragma once

#include "ascend/registers.h"
#include "samplers/ascend/counts.h"
#include "samplers/ascend/gamma.h"

namespace torch_ascend_ops::samplers {

constexpr uint32_t kFanIn = 16;

struct Job {
  uint64_t count, per_core;
  uint64_t length;  // The length of the input rows.
  uint64_t seed, offset;
  int32_t dtype;
};

// The arguments and random stream of one element.
struct Element {
  LANES Lane read(__gm__ uint8_t* from) const { return LOAD_LANE(__gm__, dtype, from, index); }
  LANES void write(Lane result) const { STORE_LANE(__gm__, dtype, out, index, result) }

  // As in torch, a sample is never 0, nor a share 1, so that its log_prob is finite.
  static LANES Lane above_zero(Lane x) { return max(x, 0x1p-126f); }
  static LANES Lane below_one(Lane x) { return min(x, 1 - 0x1p-24f); }

  static LANES GammaSample read_sample(__gm__ uint8_t* from, uint64_t i) {
    return {((__gm__ float*)from)[2 * i], ((__gm__ float*)from)[2 * i + 1]};
  }
  LANES void write_sample(const GammaSample& sample) const {
    ((__gm__ float*)out)[2 * index] = sample.base.value;
    ((__gm__ float*)out)[2 * index + 1] = sample.log_scale.value;
  }

  __gm__ uint8_t *out, *first, *second;
  int32_t dtype;
  uint64_t index, length;
  Random random;
};

struct DrawGamma {
  static LANES void run(Element& at) {
    at.write(at.above_zero(draw_gamma(at.read(at.first), at.random).relative_to(0)));
  }
};

struct DrawPoisson {
  static LANES void run(Element& at) { at.write(draw_poisson(at.read(at.first), at.random)); }
};

struct DrawBinomial {
  static LANES void run(Element& at) {
    at.write(draw_binomial(at.read(at.first), at.read(at.second), at.random));
  }
};

// The cotangent of a uniform angle. Small angles keep all their bits, and so the tails do.
struct DrawCauchy {
  static LANES void run(Element& at) {
    const Lane turn = at.random.centred();
    at.write(special::sine_over_pi(0.5f - abs(turn)) / special::sine_over_pi(turn));
  }
};

struct DrawShare {
  static LANES void run(Element& at) {
    const GammaSample sample = draw_gamma(at.read(at.first), at.random);
    at.write_sample({sample.base * 0x1p-40f, sample.log_scale});  // No sum of these overflows.
  }
};

struct AddShares {
  static LANES void run(Element& at) {
    const uint64_t groups = (at.length + kFanIn - 1) / kFanIn;
    const uint64_t row = groups == 1 ? at.index : at.index / groups;
    const uint64_t column = (at.index - row * groups) * kFanIn, begin = row * at.length + column;
    const uint32_t count = at.length - column < kFanIn ? at.length - column : kFanIn;
    GammaSample sum = at.read_sample(at.first, begin);
    for (uint32_t i = 1; i < count; ++i) {
      const GammaSample next = at.read_sample(at.first, begin + i);
      const bool rises = next.log_scale > sum.log_scale;
      const GammaSample larger = rises ? next : sum, smaller = rises ? sum : next;
      sum = {larger.base + smaller.relative_to(larger.log_scale), larger.log_scale};
    }
    at.write_sample(sum);
  }
};

struct DivideShares {
  static LANES void run(Element& at) {
    const GammaSample own = at.read_sample(at.first, at.index);
    const GammaSample sum = at.read_sample(at.second, at.index / at.length);
    const GammaSample share{own.base / sum.base, own.log_scale};
    at.write(at.below_one(at.above_zero(share.relative_to(sum.log_scale))));
  }
};

template <typename Step>
__simt_vf__ __launch_bounds__(ascend::kSimtFormulaThreads) inline void run_elements(
    __gm__ uint8_t* out, __gm__ uint8_t* first, __gm__ uint8_t* second, int32_t dtype,
    uint64_t begin, uint64_t end, uint64_t length, uint64_t seed, uint64_t offset) {
  for (uint64_t i = begin + threadIdx.x; i < end; i += ascend::kSimtFormulaThreads) {
    Element element{out, first, second, dtype, i, length, Random(seed, offset, i)};
    Step::run(element);
  }
}

// In a captured graph, each replay puts a seed and a further offset at `seed_at` and `offset_at`.
template <typename Step>
__global__ __vector__ void sampler_kernel(GM_ADDR out, GM_ADDR first, GM_ADDR second,
                                          GM_ADDR seed_at, GM_ADDR offset_at, Job job,
                                          bool is_captured) {
  ascend::UnsaturatedCasts unsaturated;
  const uint64_t seed = is_captured ? *(__gm__ uint64_t*)seed_at : job.seed;
  const uint64_t offset = job.offset + (is_captured ? *(__gm__ uint64_t*)offset_at : 0);
  const uint64_t begin = AscendC::GetBlockIdx() * job.per_core;
  const uint64_t end = begin + job.per_core < job.count ? begin + job.per_core : job.count;
  asc_vf_call<run_elements<Step>>(dim3{ascend::kSimtFormulaThreads}, out, first, second, job.dtype,
                                  begin, end, job.length, seed, offset);
}

}  // namespace torch_ascend_ops::samplers
