// The processor's vector registers, and the few instructions that the compiler's own vector types
// have no operator for. Only a cpu_kernel.cpp may include this.
#pragma once

#include <cstdint>
#include <type_traits>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace torch_ascend_ops::special::CPU_CAPABILITY {

#if defined(__AVX512F__)
constexpr int kRegisterBytes = 64;
#elif defined(__AVX2__)
constexpr int kRegisterBytes = 32;
#else
constexpr int kRegisterBytes = 16;
#endif

template <typename T>
using Register [[gnu::vector_size(kRegisterBytes)]] = T;
using Floats = Register<float>;
using Doubles = Register<double>;

#if defined(__AVX512F__)

constexpr bool kHasFma = true;
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm512_fmadd_pd(a, b, c);
}
inline Floats square_root(Floats a) {
  return _mm512_sqrt_ps(a);
}
inline Doubles square_root(Doubles a) {
  return _mm512_sqrt_pd(a);
}
inline bool all_set(Register<int32_t> mask) {
  return _mm512_movepi32_mask(__m512i(mask)) == 0xffff;
}

#elif defined(__AVX2__)

constexpr bool kHasFma = true;
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm256_fmadd_pd(a, b, c);
}
inline Floats square_root(Floats a) {
  return _mm256_sqrt_ps(a);
}
inline Doubles square_root(Doubles a) {
  return _mm256_sqrt_pd(a);
}
inline bool all_set(Register<int32_t> mask) {
  return _mm256_movemask_ps(__m256(mask)) == 0xff;
}

#elif defined(__aarch64__)

constexpr bool kHasFma = true;
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return vfmaq_f32(c, a, b);
}
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return vfmaq_f64(c, a, b);
}
inline Floats square_root(Floats a) {
  return vsqrtq_f32(a);
}
inline Doubles square_root(Doubles a) {
  return vsqrtq_f64(a);
}
inline bool all_set(Register<int32_t> mask) {
  return vminvq_u32(uint32x4_t(mask)) != 0;
}

#else

constexpr bool kHasFma = false;
inline auto multiply_add(auto a, auto b, auto c) {
  return a * b + c;
}
inline Floats square_root(Floats a) {
  return Floats{__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                __builtin_sqrtf(a[3])};
}
inline Doubles square_root(Doubles a) {
  return Doubles{__builtin_sqrt(a[0]), __builtin_sqrt(a[1])};
}
inline bool all_set(Register<int32_t> mask) {
  const auto halves = Register<int64_t>(mask);
  return (halves[0] & halves[1]) == -1;
}

#endif

}  // namespace torch_ascend_ops::special::CPU_CAPABILITY
