// Chooses among the builds of a cpu_kernel.cpp.
//
// A cpu_kernel.h declares its functions inside DECLARE_CPU_KERNELS. The cpu_kernel.cpp defines them
// in namespace CPU_CAPABILITY, which each build sets. Callers go through CPU_KERNEL.
#pragma once

namespace torch_ascend_ops {

// Follows torch's own choice, and so ATEN_CPU_CAPABILITY.
bool uses_avx2();
const char* instruction_set_name();

}  // namespace torch_ascend_ops

#define DECLARE_CPU_KERNELS(...) \
  namespace DEFAULT {            \
  __VA_ARGS__                    \
  }                              \
  namespace AVX2 {               \
  __VA_ARGS__                    \
  }

#ifdef __x86_64__
#define CPU_KERNEL(name) (::torch_ascend_ops::uses_avx2() ? AVX2::name : DEFAULT::name)
#else
#define CPU_KERNEL(name) DEFAULT::name
#endif
