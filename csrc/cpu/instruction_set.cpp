#include "cpu/instruction_set.h"

#include <ATen/Version.h>

namespace torch_ascend_ops {

InstructionSet instruction_set() {
  static const InstructionSet chosen = at::get_cpu_capability() == "AVX512" ? kAvx512
                                       : at::get_cpu_capability() == "AVX2" ? kAvx2
                                                                            : kDefault;
  return chosen;
}

const char* instruction_set_name() {
#ifdef __aarch64__
  return "neon";
#else
  constexpr const char* kNames[] = {"portable", "avx2", "avx512"};
  return kNames[instruction_set()];
#endif
}

}  // namespace torch_ascend_ops
