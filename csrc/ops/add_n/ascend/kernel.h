#pragma once

#include "ascend/queues.h"
#include "ascend/registers.h"
#include "ops/add_n/ascend/tiling.h"

namespace torch_ascend_ops::add_n {

namespace Reg = AscendC::Reg;

// to = (sums +) addends. `To` is Sum, or the result's type for the last input.
template <bool AddSums, typename To, typename Sum, typename T>
__simd_vf__ inline void accumulate(__ubuf__ To* to, __ubuf__ Sum* sums, __ubuf__ T* addends,
                                   uint16_t steps) {
  constexpr uint32_t kStep = ascend::kLanes<Sum>;
  Reg::MaskReg all = Reg::CreateMask<Sum>();
  Reg::RegTensor<Sum> sum, addend;
  for (uint16_t i = 0; i < steps; ++i) {
    if constexpr (AddSums) {
      ascend::load(sum, sums + i * kStep, all);
      ascend::load(addend, addends + i * kStep, all);
      Reg::Add(sum, sum, addend, all);
    } else {
      ascend::load(sum, addends + i * kStep, all);
    }
    ascend::store(to + i * kStep, sum, all);
  }
}

template <typename T>
using SumOf = typename AscendC::Std::conditional<sizeof(T) == 2, float, T>::type;

// One type, as a comma would split the launch macro's argument. Result is Input or SumOf<Input>.
template <typename Input, typename Result = Input>
struct SumTypes {
  using In = Input;
  using Out = Result;
};

template <typename Types>
__global__ __vector__ void sum_kernel(GM_ADDR out, Addresses first_inputs, GM_ADDR other_inputs,
                                      uint64_t inputs, ascend::Tiles tiles) {
  using T = typename Types::In;
  using Out = typename Types::Out;
  using Sum = SumOf<T>;
  AscendC::TPipe pipe;
  ascend::UnsaturatedCasts unsaturated;
  ascend::InputQueue<T> input;
  ascend::OutputQueue<Out> output;
  AscendC::TBuf<AscendC::TPosition::VECCALC> sum_buffer;
  input.init(pipe, tiles.tile);
  input.bypass_l2(tiles.bypasses_l2);
  output.init(pipe, tiles.tile);
  pipe.InitBuffer(sum_buffer, tiles.tile * sizeof(Sum));
  const auto sums = ascend::ub_pointer<Sum>(sum_buffer.Get<uint8_t>());
  AscendC::GlobalTensor<uint64_t> table;
  table.SetGlobalBuffer((__gm__ uint64_t*)other_inputs);

  for (ascend::TileCursor at(tiles); at.count > 0; at.advance()) {
    const uint16_t steps = at.registers(ascend::kLanes<Sum>);
    for (uint64_t k = 0; k < inputs; ++k) {
      const uint64_t address = k < kAddressesPerLaunch ? first_inputs.values[k]
                                                       : table.GetValue(k - kAddressesPerLaunch);
      const auto addends = input.fetch((GM_ADDR)address, at.begin, at.count);
      if (inputs == 1) {
        asc_vf_call<accumulate<false, Out, Sum, T>>(output.reserve(), sums, addends, steps);
      } else if (k == 0) {
        asc_vf_call<accumulate<false, Sum, Sum, T>>(sums, sums, addends, steps);
      } else if (k + 1 < inputs) {
        asc_vf_call<accumulate<true, Sum, Sum, T>>(sums, sums, addends, steps);
      } else {
        asc_vf_call<accumulate<true, Out, Sum, T>>(output.reserve(), sums, addends, steps);
      }
      input.release();
    }
    output.send(out, at.begin, at.count);
  }
}

// Goes through UB, so as not to depend on when the core's cache writes scalars back to GM.
__global__ __vector__ void store_addresses_kernel(GM_ADDR table, Addresses addresses) {
  constexpr uint32_t kBytes = sizeof(Addresses);
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kBytes);
  const AscendC::LocalTensor<uint64_t> values = buffer.Get<uint64_t>();
  for (uint32_t i = 0; i < kAddressesPerLaunch; ++i) values.SetValue(i, addresses.values[i]);

  ascend::order_pipes<AscendC::HardEvent::S_MTE3>(pipe);
  AscendC::DataCopyPad(ascend::gm_bytes(table), buffer.Get<uint8_t>(),
                       AscendC::DataCopyExtParams{1, kBytes, 0, 0, 0});
}

}  // namespace torch_ascend_ops::add_n
