// The first phase of a sampler's C functions.
#pragma once

#include "samplers/ascend/kernel.h"
#include "samplers/private_aclnn.h"
#include "special/ascend/simt_kernel.h"

namespace torch_ascend_ops::samplers {

using namespace ascend;

// The arguments that all launches of one call share.
struct Launcher {
  template <typename Step>
  void run(aclrtStream stream, uint64_t count, uint8_t* out, uint8_t* first, uint8_t* second,
           uint64_t length = 0) const {
    constexpr uint64_t kLineElements = 64;  // So that no two cores write one line of GM.
    const uint64_t per_core = round_up(ceil_div(count, cores), kLineElements);
    const Job job{count, per_core, length, seed, offset, dtype};
    ASCEND_LAUNCH(sampler_kernel<Step>, ceil_div(count, per_core), 0, stream, out, first, second,
                  seed_at, offset_at, job, seed_at != nullptr);
  }

  uint64_t cores, seed, offset;
  uint8_t *seed_at, *offset_at;
  int32_t dtype;
};

template <typename Step>
Plan plan_draws(const Launcher& launcher, const Tensor& out, uint8_t* first, uint8_t* second) {
  return {0, [=, count = out.count, to = out.data](uint8_t*, aclrtStream stream) {
            launcher.run<Step>(stream, count, to, first, second);
          }};
}

inline uint8_t* address_of_state(const aclTensor* descriptor) {
  if (descriptor == nullptr) return nullptr;
  const Tensor state = read_tensor(descriptor, {ACL_INT64});
  require(state.count == 1);
  return state.data;
}

using PlanDraws = Plan(const Launcher&, const Tensor& out, uint8_t* first, uint8_t* second);

inline aclnnStatus prepare_draws(PlanDraws* plan, const Draws& draws, uint64_t* workspace_size,
                                 aclOpExecutor** executor) {
  return prepare(workspace_size, executor, [&](const Chip& chip) -> Plan {
    const Tensor result = read_tensor(draws.out, kRealDtypes);
    const Tensor a = read_tensor(draws.first, {result.dtype});
    const Tensor b = read_tensor(draws.second, {result.dtype});
    require(a.shape == result.shape && b.shape == result.shape);
    require((draws.seed_at == nullptr) == (draws.offset_at == nullptr));
    require_no_overlap(result, a);
    require_no_overlap(result, b);
    if (result.count == 0) return {};
    const Launcher launcher{chip.cores,
                            draws.seed,
                            draws.offset,
                            address_of_state(draws.seed_at),
                            address_of_state(draws.offset_at),
                            result.dtype};
    return plan(launcher, result, a.data, b.data);
  });
}

template <typename Functor>
aclnnStatus prepare_gradient(std::initializer_list<const aclTensor*> x, aclTensor* out,
                             uint64_t* workspace_size, aclOpExecutor** executor) {
  return prepare(workspace_size, executor, [&](const Chip& chip) {
    const Tensor result = read_tensor(out, kRealDtypes);
    return special::device::plan_on_threads<Functor>(chip, result, read_tensors(x, result.dtype));
  });
}

}  // namespace torch_ascend_ops::samplers
