// The instructions of the vendor's softmax samples, for measured_kernels.cpp. Only their time
// matters, so one that is not simulated is replaced by one of the same cost and operands.
#pragma once

#include "ascend/queues.h"
#include "ascend/registers.h"

namespace softmax {

using namespace AscendC;
using namespace torch_ascend_ops::ascend;

// Steps over N rows, whose instructions alternate. Each row has a register for its maximum or sum.
template <int N>
struct RowSteps {
  template <typename Step>
  void each_row(Step step) {
    for (int row = 0; row < N; ++row) step(x[row], totals[row]);
  }

  template <typename... Steps>
  void sweep(bool stores, Steps... steps) {
    for (uint32_t at = 0, left = length; at < length; at += kLanes<float>) {
      if (updates_mask) mask = Reg::UpdateMask<float>(left);
      for (int row = 0; row < N; ++row) Reg::LoadAlign(x[row], rows + row * length + at);
      (each_row([&](Floats& x, Floats& total) { steps(x, total, mask); }), ...);
      for (int row = 0; row < N * stores; ++row)
        Reg::StoreAlign(rows + row * length + at, x[row], mask);
    }
  }

  void start() {
    each_row([](Floats&, Floats& total) { Reg::Duplicate(total, 0.0f); });
  }

  // Also stands for the broadcast of a register's first lane.
  void reduce() {
    each_row([&](Floats&, Floats& total) {
      Reg::Reduce<Reg::ReduceType::MIN>((Words&)total, (Words&)total, mask);
    });
  }

  void load_totals(float* from) {
    each_row([&](Floats&, Floats& total) { Reg::LoadAlign(total, from); });
  }

  void store_totals(float* to) {
    each_row([&](Floats&, Floats& total) { Reg::StoreAlign(to += kLanes<float>, total, mask); });
  }

  float* rows;
  uint32_t length;
  bool updates_mask;
  Reg::MaskReg mask = Reg::CreateMask<float>();
  Floats x[N] = {}, totals[N] = {};
};

// Also stands for the maximum.
inline void accumulate(Floats& x, Floats& total, Reg::MaskReg& mask) {
  Reg::Add(total, total, x, mask);
}

inline void subtract(Floats& x, Floats& total, Reg::MaskReg& mask) {
  Reg::Sub(x, x, total, mask);
}

inline void exponentiate(Floats& x, Floats&, Reg::MaskReg& mask) {
  Reg::Exp(x, x, mask);
}

// Also stands for ExpSub.
inline void divide(Floats& x, Floats& total, Reg::MaskReg& mask) {
  Reg::Div(x, x, total, mask);
}

inline void barrier() {
  Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
}

constexpr uint32_t kSide = 128;

// Of kSide x kSide, in two passes over the rows.
template <int N>
__simd_vf__ void short_rows(float* matrix, bool updates_mask) {
  RowSteps<N> steps{matrix, kSide, updates_mask};
  for (int pass = 0; pass < 2; ++pass) {
    if (pass > 0) barrier();
    for (steps.rows = matrix; steps.rows < matrix + kSide * kSide; steps.rows += N * kSide) {
      steps.start();
      steps.sweep(false, accumulate);
      steps.reduce();
      steps.reduce();
      steps.sweep(true, divide);
    }
  }
}

// The same with a barrier after each step, and each row's maximum and sum spread out in UB.
__simd_vf__ inline void short_rows_by_sweeps(float* matrix, float* spare) {
  RowSteps<1> steps{matrix, kSide, true};
  const auto reload = [&](Floats&, Floats& total, Reg::MaskReg&) { Reg::LoadAlign(total, spare); };
  const auto total_of_row = [&] {
    steps.start();
    steps.sweep(false, accumulate);
    steps.reduce();
    steps.store_totals(spare);
    barrier();
  };
  const auto apply_total = [&](auto step) {
    steps.load_totals(spare);
    steps.reduce();
    for (uint32_t at = 0; at < kSide; at += kLanes<float>) steps.store_totals(spare + at);
    barrier();
    steps.sweep(true, reload, step);
    barrier();
  };
  for (uint32_t row = 0; row < kSide; ++row) {
    total_of_row();
    apply_total(subtract);
    steps.sweep(true, exponentiate);
    barrier();
    total_of_row();
    apply_total(divide);
  }
}

constexpr uint32_t kLongRow = 2048, kLongRowsPerCore = 8;

// One of three passes over N long rows.
template <int N>
__simd_vf__ void long_rows(float* rows, float* spare, int pass) {
  RowSteps<N> steps{rows, kLongRow, true};
  if (pass == 2) {
    steps.load_totals(spare);
    return steps.sweep(true, divide);
  }
  steps.start();
  if (pass == 0) {
    steps.sweep(false, accumulate);
  } else {
    Floats largest;
    Reg::LoadAlign(largest, spare);
    const auto shift = [&](Floats& x, Floats&, Reg::MaskReg& mask) { subtract(x, largest, mask); };
    steps.sweep(true, shift, exponentiate, accumulate);
  }
  steps.reduce();
  steps.store_totals(spare);
}

enum Kind { kShortRows, kBySweeps, kLongRows };

template <int N>
void kernel(Kind kind, bool updates_mask) {
  TPipe pipe;
  float* const matrix = allocate<float>(pipe, kSide * kSide);
  float* const spare = allocate<float>(pipe, 2 * kSide);
  if (kind == kShortRows) asc_vf_call<short_rows<N>>(matrix, updates_mask);
  if (kind == kBySweeps) asc_vf_call<short_rows_by_sweeps>(matrix, spare);
  for (uint32_t row = 0; kind == kLongRows && row < kLongRowsPerCore; row += N) {
    for (int pass = 0; pass < 3; ++pass) asc_vf_call<long_rows<N>>(matrix, spare, pass);
  }
}

}  // namespace softmax
