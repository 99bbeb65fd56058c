// The part of Ascend C's register interface that the kernels use.
#pragma once

#include "sim/language.h"

namespace AscendC {

enum class CMPMODE { EQ, NE, GT, LT };
enum class RoundMode { UNKNOWN = -1, CAST_FLOOR, CAST_RINT };

namespace Reg {

enum class RegLayout { UNKNOWN, ZERO, ONE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class LoadDist { DIST_NORM, DIST_UNPACK_B16, DIST_BRC_B32, DIST_UNPACK4_B8 };
enum class MaskDist { DIST_NORM, DIST_US };
enum class StoreDist { DIST_NORM, DIST_PACK_B32, DIST_FIRST_ELEMENT_B32 };
enum class HighLowPart { LOWEST, HIGHEST };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY };
enum class ReduceType { SUM, MAX, MIN };
enum class MemType { VEC_ALL };

struct CastTrait {
  RegLayout layoutMode;
  SatMode satMode;
  MaskMergeMode mrgMode;
  RoundMode roundMode;
};

template <typename T>
struct RegTensor : sim::Register {};
using MaskReg = sim::Mask;

template <typename T>
MaskReg CreateMask() {
  MaskReg mask;
  sim::fill_mask(mask, sim::type_of<T>(), sim::kRegisterBytes);
  return mask;
}

template <typename T>
MaskReg UpdateMask(uint32_t& count) {
  constexpr uint32_t kLanes = sim::kRegisterBytes / sizeof(T);
  MaskReg mask;
  sim::fill_mask(mask, sim::type_of<T>(), count);
  count = count < kLanes ? 0 : count - kLanes;
  return mask;
}

template <typename T, LoadDist Dist = LoadDist::DIST_NORM>
void LoadAlign(RegTensor<T>& to, T* from) {
  sim::load(sim::type_of<T>(), sim::Pattern(Dist), to, from);
}

template <typename T, StoreDist Dist = StoreDist::DIST_NORM>
void StoreAlign(T* to, RegTensor<T>& from, MaskReg& mask) {
  sim::store(sim::type_of<T>(), sim::Pattern(Dist), to, from, mask);
}

template <typename T, MaskDist Dist = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& to, T* from) {
  sim::load_mask(Dist == MaskDist::DIST_US, to, from);
}

template <typename T>
void StoreAlign(T* to, MaskReg& from) {
  sim::store_mask(to, from);
}

template <HighLowPart Part>
void UnPack(MaskReg& to, MaskReg& from) {
  sim::unpack_mask(Part == HighLowPart::HIGHEST, to, from);
}

template <typename T>
void DeInterleave(MaskReg& even, MaskReg& odd, MaskReg& first, MaskReg& second) {
  static_assert(sizeof(T) == 1, "not simulated");
  sim::deinterleave_masks(even, odd, first, second);
}

template <typename To, typename From, const CastTrait& Trait>
void Cast(RegTensor<To>& to, RegTensor<From>& from, MaskReg& mask) {
  constexpr sim::CastMode kMode{Trait.layoutMode == RegLayout::ZERO, int(Trait.satMode),
                                Trait.mrgMode == MaskMergeMode::ZEROING, int(Trait.roundMode)};
  sim::cast(sim::type_of<To>(), sim::type_of<From>(), kMode, to, from, mask);
}

#define SIM_UNARY(Name, op)                                             \
  template <typename T>                                                 \
  void Name(RegTensor<T>& to, RegTensor<T>& a, MaskReg& mask) {         \
    sim::compute(sim::Op::op, sim::type_of<T>(), to, a, {&a, 0}, mask); \
  }
#define SIM_BINARY(Name, op)                                                     \
  template <typename T>                                                          \
  void Name(RegTensor<T>& to, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) { \
    sim::compute(sim::Op::op, sim::type_of<T>(), to, a, {&b, 0}, mask);          \
  }
#define SIM_WITH_SCALAR(Name, op, Scalar)                                                  \
  template <typename T>                                                                    \
  void Name(RegTensor<T>& to, RegTensor<T>& a, Scalar b, MaskReg& mask) {                  \
    sim::compute(sim::Op::op, sim::type_of<T>(), to, a, {nullptr, sim::bits_of(b)}, mask); \
  }

SIM_UNARY(Abs, kAbs)
SIM_UNARY(Neg, kNeg)
SIM_UNARY(Exp, kExp)
SIM_UNARY(Ln, kLn)
SIM_UNARY(Sqrt, kSqrt)
SIM_BINARY(Add, kAdd)
SIM_BINARY(Sub, kSub)
SIM_BINARY(Mul, kMul)
SIM_BINARY(Div, kDiv)
SIM_BINARY(And, kAnd)
SIM_BINARY(Or, kOr)
SIM_BINARY(Xor, kXor)
SIM_BINARY(Min, kMin)
SIM_BINARY(Max, kMax)
SIM_BINARY(MulDstAdd, kMulDstAdd)
SIM_BINARY(MulAddDst, kMulAddDst)
SIM_WITH_SCALAR(Adds, kAdd, T)
SIM_WITH_SCALAR(Muls, kMul, T)
SIM_WITH_SCALAR(Axpy, kMulAddDst, T)
SIM_WITH_SCALAR(Mins, kMin, T)
SIM_WITH_SCALAR(Maxs, kMax, T)
SIM_WITH_SCALAR(ShiftLefts, kShiftLeft, int16_t)
SIM_WITH_SCALAR(ShiftRights, kShiftRight, int16_t)

#undef SIM_UNARY
#undef SIM_BINARY
#undef SIM_WITH_SCALAR

template <typename T>
void Duplicate(RegTensor<T>& to, T value) {
  sim::duplicate(sim::type_of<T>(), to, sim::bits_of(value));
}

template <typename T>
void Duplicate(RegTensor<T>& to, RegTensor<T>& from, MaskReg& mask) {
  sim::broadcast(sim::type_of<T>(), to, from, mask);
}

template <typename T>
void Arange(RegTensor<T>& to, T start) {
  sim::arange(sim::type_of<T>(), to, start);
}

template <typename T, CMPMODE Mode>
void Compares(MaskReg& to, RegTensor<T>& a, T b, MaskReg& mask) {
  sim::compare(static_cast<sim::Comparison>(Mode), sim::type_of<T>(), to, a,
               {nullptr, sim::bits_of(b)}, mask);
}

template <typename T, CMPMODE Mode>
void Compare(MaskReg& to, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) {
  sim::compare(static_cast<sim::Comparison>(Mode), sim::type_of<T>(), to, a, {&b, 0}, mask);
}

template <typename T>
void Select(RegTensor<T>& to, RegTensor<T>& if_set, RegTensor<T>& if_clear, MaskReg& mask) {
  sim::select(sim::type_of<T>(), to, if_set, if_clear, mask);
}

template <typename T>
void Gather(RegTensor<T>& to, RegTensor<T>& table, RegTensor<T>& indices) {
  sim::gather(sim::type_of<T>(), to, table, indices);
}

template <typename T>
void DeInterleave(RegTensor<T>& even, RegTensor<T>& odd, RegTensor<T>& first,
                  RegTensor<T>& second) {
  sim::deinterleave(sim::type_of<T>(), even, odd, first, second);
}

inline void Gather(RegTensor<uint32_t>& to, uint32_t* base, RegTensor<uint32_t>& indices,
                   MaskReg& mask) {
  sim::gather_words(to, base, indices, mask);
}

inline void Scatter(uint32_t* base, RegTensor<uint32_t>& from, RegTensor<uint32_t>& indices,
                    MaskReg& mask) {
  sim::scatter_words(base, from, indices, mask);
}

template <typename To, typename From, HighLowPart Part>
void UnPack(RegTensor<To>& to, RegTensor<From>& from) {
  static_assert(sizeof(To) == 2 * sizeof(From));
  sim::unpack(sim::type_of<From>(), Part == HighLowPart::HIGHEST, to, from);
}

template <ReduceType Type, typename T>
void Reduce(RegTensor<T>& to, RegTensor<T>& from, MaskReg& mask) {
  constexpr sim::Op kOps[] = {sim::Op::kAdd, sim::Op::kMax, sim::Op::kMin};
  constexpr sim::Op kOp = kOps[static_cast<int>(Type)];
  sim::reduce(kOp, sim::type_of<T>(), to, from, mask);
}

template <typename Key, typename Count, HistogramsBinType Half, HistogramsType Type>
void Histograms(RegTensor<Count>& counts, RegTensor<Key>& keys, MaskReg& mask) {
  static_assert(std::is_same_v<Key, uint8_t> && std::is_same_v<Count, uint16_t>);
  sim::histogram(Half == HistogramsBinType::BIN1, counts, keys, mask);
}

template <MemType From, MemType To>
void LocalMemBar() {
  sim::memory_barrier();
}

}  // namespace Reg
}  // namespace AscendC
