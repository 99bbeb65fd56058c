#include "ops/ndtri/op.h"

#include "cpu/real_definition.h"
#include "ops/ndtri/cpu_kernel.h"

namespace torch_ascend_ops::ndtri {

struct Rules {
  static RealKernels kernels() { return CPU_KERNEL(kernels)(); }

  // y'' / y' = y' y.
  static auto log_slope(const at::Tensor& b, const at::Tensor& p) {
    return std::pair(GradientOf<Ndtri>::call(b, p), Ndtri::call(p));
  }
};

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  RealDefinition<Ndtri, Rules>::define(m);
}

}  // namespace torch_ascend_ops::ndtri
