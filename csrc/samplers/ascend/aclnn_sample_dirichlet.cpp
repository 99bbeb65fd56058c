#include "samplers/ascend/gradients.h"
#include "samplers/ascend/launcher.h"

using namespace torch_ascend_ops::samplers;

namespace {

Plan plan_dirichlet(const Launcher& launcher, const Tensor& out, uint8_t* concentration, uint8_t*) {
  require(out.shape.size() == 2 && out.dtype == ACL_FLOAT);
  const uint64_t rows = out.shape[0], length = out.shape[1];
  // The workspace holds the gamma samples, and then the partial sums of each reduction pass.
  Layout layout;
  std::vector<uint64_t> lengths{length}, starts;
  while (lengths.back() > 1) lengths.push_back(ceil_div(lengths.back(), kFanIn));
  for (const uint64_t each : lengths) starts.push_back(layout.add(rows * each * 2 * sizeof(float)));

  return {layout.bytes(), [=, to = out.data](uint8_t* workspace, aclrtStream stream) {
            launcher.run<DrawShare>(stream, rows * length, workspace, concentration, concentration);
            for (size_t i = 1; i < lengths.size(); ++i) {
              uint8_t* const from = workspace + starts[i - 1];
              launcher.run<AddShares>(stream, rows * lengths[i], workspace + starts[i], from, from,
                                      lengths[i - 1]);
            }
            launcher.run<DivideShares>(stream, rows * length, to, workspace,
                                       workspace + starts.back(), length);
          }};
}

}  // namespace

aclnnStatus aclnnSampleDirichletCustomGetWorkspaceSize(const Draws& draws, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor) {
  return prepare_draws(plan_dirichlet, draws, workspaceSize, executor);
}

aclnnStatus aclnnDirichletGradientCustomGetWorkspaceSize(const aclTensor* sample,
                                                         const aclTensor* concentration,
                                                         const aclTensor* total, aclTensor* out,
                                                         uint64_t* workspaceSize,
                                                         aclOpExecutor** executor) {
  return prepare_gradient<DirichletGradient>({sample, concentration, total}, out, workspaceSize,
                                             executor);
}

DEFINE_PHASE_TWO(SampleDirichlet)
DEFINE_PHASE_TWO(DirichletGradient)
