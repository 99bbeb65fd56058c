#include "ops/ndtri_exp/op.h"

#include <ATen/ops/ones_like.h>

#include "cpu/real_definition.h"
#include "ops/ndtri_exp/cpu_kernel.h"
#include "ops/ndtri_exp/series.h"

namespace torch_ascend_ops::ndtri_exp {

struct Rules {
  static RealKernels kernels() { return CPU_KERNEL(kernels)(); }

  // y'' / y' = 1 + y y'. In the far tail that cancels, and 1 - 1 / kHazard(u) takes its place.
  static auto log_slope(const at::Tensor& b, const at::Tensor& x) {
    const double start =
        x.scalar_type() == at::kDouble ? Series<double>::kFarTail : Series<float>::kFarTail;
    const at::Tensor high = x.clamp_min(start);
    const at::Tensor near =
        NdtriExp::call(high).mul(GradientOf<NdtriExp>::call(at::ones_like(x), high)).add(1);

    const at::Tensor u = NdtriExp::call(x.clamp_max(start)).reciprocal().square();
    at::Tensor excess = u.mul(0);
    for (size_t n = std::size(kHazard) - 1; n > 0; --n) excess = excess.add(kHazard[n]).mul(u);
    return std::pair(b, excess.div(excess.add(1)).where(x.le(start), near));
  }
};

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  RealDefinition<NdtriExp, Rules>::define(m);
}

}  // namespace torch_ascend_ops::ndtri_exp
