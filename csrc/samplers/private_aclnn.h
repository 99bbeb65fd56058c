// The C functions of the samplers. They serve accelerate_torch alone, so this is not installed.
//
// Parameters and results have one shape (2-D for a Dirichlet sample) and one dtype: float16,
// bfloat16 or float32. A gamma sample cannot be float16, and a Dirichlet sample must be float32.
#pragma once

#include "include/special/aclnn.h"

namespace torch_ascend_ops::samplers {

struct Draws {
  // `second` is the probability of a binomial, and otherwise equals `first`.
  const aclTensor *first, *second, *out;
  uint64_t seed, offset;
  // Null, or one int64 each, which replace `seed` and add to `offset` when the kernel runs.
  const aclTensor *seed_at, *offset_at;
};

}  // namespace torch_ascend_ops::samplers

#define DECLARE_SAMPLER(Name)                                                                     \
  aclnnStatus aclnn##Name##CustomGetWorkspaceSize(const torch_ascend_ops::samplers::Draws& draws, \
                                                  uint64_t* workspaceSize,                        \
                                                  aclOpExecutor** executor);                      \
  aclnnStatus aclnn##Name##Custom(void* workspace, uint64_t workspaceSize,                        \
                                  aclOpExecutor* executor, aclrtStream stream);

extern "C" {

DECLARE_SAMPLER(SampleBinomial)
DECLARE_SAMPLER(SampleCauchy)  // Standard samples, whatever the parameters.
DECLARE_SAMPLER(SampleDirichlet)
DECLARE_SAMPLER(SampleGamma)
DECLARE_SAMPLER(SamplePoisson)

ACLNN_DECLARE_PHASES(GammaGradient, const aclTensor* concentration, const aclTensor* sample)
ACLNN_DECLARE_PHASES(DirichletGradient, const aclTensor* sample, const aclTensor* concentration,
                     const aclTensor* total)
}
