// Functions that a vector function calls are always inlined: bisheng rejects a call that remains in
// register code, and on SIMT threads it would need a stack.
#pragma once

#define SIMD_CALLEE __simd_callee__ __attribute__((always_inline)) inline
#define SIMT_CALLEE __simt_callee__ __attribute__((always_inline)) inline
