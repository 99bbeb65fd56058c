#include "samplers/ascend/launcher.h"

using namespace torch_ascend_ops::samplers;

aclnnStatus aclnnSampleCauchyCustomGetWorkspaceSize(const Draws& draws, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor) {
  return prepare_draws(plan_draws<DrawCauchy>, draws, workspaceSize, executor);
}

DEFINE_PHASE_TWO(SampleCauchy)
