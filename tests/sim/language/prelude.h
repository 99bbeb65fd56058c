// Included before a kernel's source, so that clang sees what bisheng would: the execution space of
// each function, and registers that are values.
#pragma once

#include "sim/language.h"

// clang-query tells the spaces apart by attributes that do no harm, and the IR by its sections.
#undef __global__
#undef __aicore__
#undef __simd_vf__
#undef __simd_callee__
#undef __simt_vf__
#undef __simt_callee__
#define __global__ __attribute__((nodebug, noinline, section("kernel")))
#define __aicore__ __attribute__((nodebug))
#define __simd_vf__ __attribute__((no_split_stack, noinline, section("simd")))
#define __simd_callee__ __attribute__((no_instrument_function))
#define __simt_vf__ __attribute__((disable_tail_calls, noinline, section("simt")))
#define __simt_callee__ __attribute__((no_stack_protector))

// Each register instruction becomes an opaque call on values. A register then stays on the stack
// only if the kernel's own code keeps it there.
extern "C" uint32_t instruction(int, ...);

#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
namespace sim {

using In = const Register&;
using MaskIn = const Mask&;

inline uint32_t id(In from) {
  return from.value.number;
}
inline uint32_t id(MaskIn from) {
  return from.value.number;
}
inline uint64_t id(Operand from) {
  return from.source ? id(*from.source) : from.scalar;
}
inline uint64_t id(const void* address) {
  return reinterpret_cast<uint64_t>(address);
}
inline uint64_t id(uint64_t scalar) {
  return scalar;
}
template <typename To, typename... From>
void set(To& to, const From&... from) {
  to.value.number = instruction(0, id(from)...);
}

// clang-format off
inline Register::Register() {}
inline void fill_mask(Mask& to, Type, uint32_t lanes) { set(to, lanes); }
inline void duplicate(Type, Register& to, uint64_t scalar) { set(to, scalar); }
inline void broadcast(Type, Register& to, In a, MaskIn m) { set(to, a, m); }
inline void arange(Type, Register& to, int64_t start) { set(to, start); }
inline void compute(Op, Type, Register& to, In a, Operand b, MaskIn m) { set(to, to, a, b, m); }
inline void compare(Comparison, Type, Mask& to, In a, Operand b, MaskIn m) { set(to, a, b, m); }
inline void select(Type, Register& to, In a, In b, MaskIn m) { set(to, a, b, m); }
inline void gather(Type, Register& to, In a, In b) { set(to, a, b); }
inline void deinterleave(Type, Register& x, Register& y, In a, In b) { set(x, a, b), set(y, a, b); }
inline void cast(Type, Type, CastMode, Register& to, In a, MaskIn m) { set(to, a, m); }
inline void unpack(Type, bool, Register& to, In a) { set(to, a); }
inline void reduce(Op, Type, Register& to, In a, MaskIn m) { set(to, a, m); }
inline void histogram(bool, Register& to, In a, MaskIn m) { set(to, to, a, m); }
inline void load(Type, Pattern, Register& to, const void* ub) { set(to, ub); }
inline void store(Type, Pattern, void* ub, In a, MaskIn m) { instruction(0, ub, id(a), id(m)); }
inline void gather_words(Register& to, const uint32_t* ub, In a, MaskIn m) { set(to, ub, a, m); }
inline void scatter_words(uint32_t* ub, In a, In b, MaskIn m) { instruction(0, ub, id(a), id(b), id(m)); }
inline void memory_barrier() { instruction(0); }
inline void load_mask(bool, Mask& to, const void* ub) { set(to, ub); }
inline void store_mask(void* ub, MaskIn m) { instruction(0, ub, id(m)); }
inline void unpack_mask(bool, Mask& to, MaskIn m) { set(to, m); }
inline void deinterleave_masks(Mask& x, Mask& y, MaskIn a, MaskIn b) { set(x, a, b), set(y, a, b); }
// clang-format on

}  // namespace sim

#include "sim/reg.h"
#pragma clang attribute pop
