#include "cpu/instruction_set.h"

#include <ATen/Version.h>

namespace torch_ascend_ops {

bool use_avx2() {
  static const bool chosen = [] {
    const std::string capability = at::get_cpu_capability();
    return capability == "AVX2" || capability == "AVX512";
  }();
  return chosen;
}

}  // namespace torch_ascend_ops
