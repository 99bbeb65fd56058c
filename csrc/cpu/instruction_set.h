// Chooses among the builds of a cpu_kernel.cpp.
//
// A cpu_kernel.h declares its functions inside DECLARE_CPU_KERNELS. The cpu_kernel.cpp defines them
// in namespace CPU_CAPABILITY, which each build sets. Callers go through CPU_KERNEL.
#pragma once

#include <array>

namespace torch_ascend_ops {

enum InstructionSet { kPortable, kAvx2, kAvx512 };
constexpr const char* kInstructionSetNames[] = {"portable", "avx2", "avx512"};

// Follows torch's own choice, and so ATEN_CPU_CAPABILITY.
InstructionSet instruction_set();

}  // namespace torch_ascend_ops

#define DECLARE_CPU_KERNELS(...) \
  namespace DEFAULT {            \
  __VA_ARGS__                    \
  }                              \
  namespace AVX2 {               \
  __VA_ARGS__                    \
  }                              \
  namespace AVX512 {             \
  __VA_ARGS__                    \
  }

#ifdef __x86_64__
#define CPU_KERNEL(name) \
  (std::array{DEFAULT::name, AVX2::name, AVX512::name}[::torch_ascend_ops::instruction_set()])
#else
#define CPU_KERNEL(name) DEFAULT::name
#endif
