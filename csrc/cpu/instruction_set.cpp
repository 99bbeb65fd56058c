#include "cpu/instruction_set.h"

#include <ATen/Version.h>

namespace torch_ascend_ops {

InstructionSet instruction_set() {
  static const InstructionSet chosen = [] {
    const std::string capability = at::get_cpu_capability();
    return capability == "AVX512" ? kAvx512 : capability == "AVX2" ? kAvx2 : kPortable;
  }();
  return chosen;
}

}  // namespace torch_ascend_ops
