#include "ops/population_count/op.h"

#include <torch/library.h>

#include "common/fallback.h"
#include "cpu/elementwise.h"
#include "ops/population_count/cpu_kernel.h"

namespace torch_ascend_ops::population_count {
namespace {

constexpr int64_t kBytesPerThread = 1 << 17;

at::Tensor on_cpu(const at::Tensor& input) {
  at::Tensor out = checked_output(input);
  map_elements(CPU_KERNEL(count_bits), kBytesPerThread / input.element_size(), out, input);
  return out;
}

at::Tensor elsewhere(const at::Tensor& input) {
  check(input);
  return run_elsewhere(kName, input.device(), on_cpu, input);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  m.def("population_count(Tensor input) -> Tensor", {at::Tag::pt2_compliant_tag});
  m.impl(kName, c10::kCPU, TORCH_FN(on_cpu));
  m.impl(kName, c10::kMeta, TORCH_FN(checked_output));
  m.impl(kName, c10::DispatchKey::CompositeExplicitAutograd, TORCH_FN(elsewhere));
  m.impl(kName, c10::DispatchKey::Autograd, torch::CppFunction::makeFallthrough());
}

}  // namespace torch_ascend_ops::population_count
