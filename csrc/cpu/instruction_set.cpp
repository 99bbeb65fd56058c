#include "cpu/instruction_set.h"

#include <ATen/Version.h>

namespace torch_ascend_ops {

bool uses_avx2() {
  static const bool chosen = at::get_cpu_capability().starts_with("AVX");
  return chosen;
}

const char* instruction_set_name() {
#ifdef __aarch64__
  return "neon";
#else
  return uses_avx2() ? "avx2" : "portable";
#endif
}

}  // namespace torch_ascend_ops
