#include "samplers/ascend/gradients.h"
#include "samplers/ascend/launcher.h"

using namespace torch_ascend_ops::samplers;

namespace {

Plan plan_gamma(const Launcher& launcher, const Tensor& out, uint8_t* first, uint8_t* second) {
  require(out.dtype != ACL_FLOAT16);
  return plan_draws<DrawGamma>(launcher, out, first, second);
}

}  // namespace

aclnnStatus aclnnSampleGammaCustomGetWorkspaceSize(const Draws& draws, uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return prepare_draws(plan_gamma, draws, workspaceSize, executor);
}

aclnnStatus aclnnGammaGradientCustomGetWorkspaceSize(const aclTensor* concentration,
                                                     const aclTensor* sample, aclTensor* out,
                                                     uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  return prepare_gradient<GammaGradient>({concentration, sample}, out, workspaceSize, executor);
}

DEFINE_PHASE_TWO(SampleGamma)
DEFINE_PHASE_TWO(GammaGradient)
