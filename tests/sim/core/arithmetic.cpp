// Arithmetic register instructions.
#include <algorithm>
#include <bit>
#include <cmath>

#include "lanes.h"

namespace sim {
namespace {

float flushed(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0f, x) : x;
}

// The result of an instruction that is accurate to 1 ulp and flushes subnormals.
float approximate(double exact, int64_t push) {
  const auto rounded = static_cast<float>(exact);
  if (!std::isnormal(rounded) || push == 0) return flushed(rounded);
  return flushed(std::nextafter(rounded, push * HUGE_VALF));
}

float divide(float a, float b) {
  return approximate(double{flushed(a)} / flushed(b), running->push_div);
}

float logarithm(float a) {
  return approximate(std::log(double{flushed(a)}), running->push_ln);
}

float square_root(float a) {
  return approximate(std::sqrt(double{flushed(a)}), running->push_sqrt);
}

float greater(float a, float b) {
  return b > a || b != b ? b : a;
}

// Inactive lanes become zero. function(to, a, b) uses `to` only if `accumulates`.
template <typename L, typename Function>
void apply(cost::Instruction cost, Register& to, const Register& first, Operand second,
           const Mask& mask, Function function, bool accumulates = false) {
  define(to, execute(cost,
                     std::max({use(first), use(second), use(mask), accumulates ? use_up(to) : 0})));
  L result(to);
  const L a(first), b(second);
  constexpr int kSize = kRegisterBytes / L::kCount;
  for (int i = 0; i < L::kCount; ++i) {
    const bool active = mask.active[i * kSize];
    const bool garbage = a.garbage[i] | b.garbage[i] | (accumulates ? result.garbage[i] : 0);
    const auto value = function(result.values[i], a.values[i], b.values[i]);
    result.set(i, active ? value : 0, (active & garbage) | mask.garbage[i * kSize]);
  }
  result.write_to(to);
}

void compute_floats(Op op, Register& to, const Register& first, Operand second, const Mask& mask) {
  const auto run = [&](cost::Instruction cost, auto function, bool accumulates = false) {
    apply<FloatLanes>(cost, to, first, second, mask, function, accumulates);
  };
  switch (op) {
    case Op::kAdd:
      return run(cost::kPlain, [](float, float a, float b) { return a + b; });
    case Op::kSub:
      return run(cost::kPlain, [](float, float a, float b) { return a - b; });
    case Op::kMul:
      return run(cost::kPlain, [](float, float a, float b) { return a * b; });
    case Op::kMulDstAdd:
      return run(cost::kPlain, [](float d, float a, float b) { return std::fma(d, a, b); }, true);
    case Op::kMulAddDst:
      return run(cost::kPlain, [](float d, float a, float b) { return std::fma(a, b, d); }, true);
    case Op::kDiv:
      return run(cost::kTranscendental, [](float, float a, float b) { return divide(a, b); });
    case Op::kExp:
      return run(cost::kTranscendental,
                 [](float, float a, float) { return approximate(std::exp(double{a}), 0); });
    case Op::kLn:
      return run(cost::kTranscendental, [](float, float a, float) { return logarithm(a); });
    case Op::kSqrt:
      return run(cost::kTranscendental, [](float, float a, float) { return square_root(a); });
    case Op::kAbs:
      return run(cost::kPlain, [](float, float a, float) { return std::fabs(a); });
    case Op::kNeg:
      return run(cost::kPlain, [](float, float a, float) { return -a; });
    case Op::kMin:
      return run(cost::kPlain, [](float, float a, float b) { return b < a || b != b ? b : a; });
    case Op::kMax:
      return run(cost::kPlain, [](float, float a, float b) { return greater(a, b); });
    default:
      fault("illegal instruction: bit operations take integers");
  }
}

template <typename Word>
void compute_words(Op op, bool is_signed, Register& to, const Register& first, Operand second,
                   const Mask& mask) {
  const auto run = [&](cost::Instruction cost, auto function) {
    if (sizeof(Word) == 8) cost.cycles *= cost::kWideLaneFactor;
    apply<WordLanes<Word>>(cost, to, first, second, mask, function);
  };
  if (op == Op::kAdd)
    return run(cost::kIntegerArithmetic, [](Word, Word a, Word b) -> Word { return a + b; });
  if (op == Op::kSub)
    return run(cost::kIntegerArithmetic, [](Word, Word a, Word b) -> Word { return a - b; });
  if (op == Op::kMul && sizeof(Word) == 4)
    return run(cost::kIntegerArithmetic, [](Word, Word a, Word b) -> Word { return a * b; });
  if (op == Op::kXor) return run(cost::kPlain, [](Word, Word a, Word b) -> Word { return a ^ b; });
  if (op == Op::kAnd) return run(cost::kPlain, [](Word, Word a, Word b) -> Word { return a & b; });
  if (op == Op::kOr) return run(cost::kPlain, [](Word, Word a, Word b) -> Word { return a | b; });
  if (op == Op::kMin && !is_signed) {
    return run(cost::kPlain, [](Word, Word a, Word b) -> Word { return std::min(a, b); });
  }
  if (!is_signed && second.scalar < 8 * sizeof(Word)) {
    if (op == Op::kShiftLeft)
      return run(cost::kPlain, [](Word, Word a, Word b) -> Word { return a << b; });
    if (op == Op::kShiftRight)
      return run(cost::kPlain, [](Word, Word a, Word b) -> Word { return a >> b; });
  }
  fault("illegal instruction for integers, or one that is not simulated");
}

template <typename L>
void compare_lanes(Comparison comparison, Mask& to, const L& a, const L& b, const Mask& mask) {
  Mask result{};
  for (int i = 0; i < L::kCount; ++i) {
    const int at = i * (kRegisterBytes / L::kCount);
    const bool holds = comparison == Comparison::kGreater ? a.values[i] > b.values[i]
                       : comparison == Comparison::kLess
                           ? a.values[i] < b.values[i]
                           : (a.values[i] == b.values[i]) == (comparison == Comparison::kEqual);
    result.active[at] = mask.active[at] & holds;
    result.garbage[at] =
        mask.garbage[at] | (mask.active[at] & ((a.garbage[i] | b.garbage[i]) != 0));
  }
  to = result;
}

// Combines neighbours, level by level, as the chip does. Only the first lane of the result is
// simulated.
template <typename L, typename T, typename Combine>
void reduce_lanes(Register& to, const Register& from, const Mask& mask, T neutral,
                  Combine combine) {
  L lanes(from);
  bool garbage = false;
  for (int i = 0; i < L::kCount; ++i) {
    garbage |= mask.garbage[4 * i] || (mask.active[4 * i] && lanes.garbage[i]);
    lanes.set(i, mask.active[4 * i] ? lanes.values[i] : neutral, true);
  }
  for (int count = L::kCount / 2; count > 0; count /= 2) {
    for (int i = 0; i < count; ++i)
      lanes.values[i] = combine(lanes.values[2 * i], lanes.values[2 * i + 1]);
  }
  lanes.set(0, lanes.values[0], garbage);
  lanes.write_to(to);
}

struct HalfFormat {
  int fraction_bits;
  int smallest_exponent;  // Of a normal number.

  uint16_t infinity() const { return 0x8000 - (1 << fraction_bits); }

  float widen(uint16_t bits) const {
    const int magnitude = bits & 0x7fff;
    const int field = std::max(magnitude >> fraction_bits, 1);
    float value = std::ldexp(magnitude - ((field - 1) << fraction_bits),
                             field - 1 + smallest_exponent - fraction_bits);
    if (magnitude >= infinity()) value = magnitude == infinity() ? HUGE_VALF : NAN;
    return bits & 0x8000 ? -value : value;
  }

  uint16_t narrow(float value, bool saturate) const {
    if (std::isnan(value)) return saturate ? 0 : 0x7fff;
    const int exponent = std::clamp(std::ilogb(value), smallest_exponent, 128);
    const double bits =
        std::nearbyint(std::ldexp(std::fabs(double{value}), fraction_bits - exponent)) +
        ((exponent - smallest_exponent) << fraction_bits);
    return static_cast<uint16_t>(std::min<double>(bits, infinity() - saturate)) |
           std::signbit(value) << 15;
  }
};

HalfFormat format_of(Type half) {
  return half == Type::kHalf ? HalfFormat{10, -14} : HalfFormat{7, -126};
}

}  // namespace

float widened(Type half, uint16_t bits) {
  return format_of(half).widen(bits);
}

// Assumes that a SIMT cast follows the global saturation mode; the vendor's docs do not say.
uint16_t narrowed(Type half, float value) {
  return format_of(half).narrow(value, running->global_saturation);
}

float sim_thread_divide(float x, float y) {
  return divide(x, y);
}

float sim_thread_sqrt(float x) {
  return square_root(x);
}

float sim_thread_log(float x) {
  return logarithm(x);
}

void compute(Op op, Type type, Register& to, const Register& first, Operand second,
             const Mask& mask) {
  if (type == Type::kFloat) return compute_floats(op, to, first, second, mask);
  if (type >= Type::kHalf)
    fault("illegal instruction for a half type, or one that is not simulated");
  const bool is_signed = static_cast<int>(type) % 2 == 0;
  with_word(type,
            [&]<typename Word>() { compute_words<Word>(op, is_signed, to, first, second, mask); });
}

void compare(Comparison comparison, Type type, Mask& to, const Register& first, Operand second,
             const Mask& mask) {
  const int done = execute(cost::kPlain, std::max({use(first), use(second), use(mask)}));
  const auto run = [&]<typename L>() { compare_lanes(comparison, to, L(first), L(second), mask); };
  if (type == Type::kFloat) {
    run.operator()<FloatLanes>();
  } else if (type == Type::kU8) {
    run.operator()<WordLanes<uint8_t>>();
  } else if (type == Type::kU32) {
    run.operator()<WordLanes<uint32_t>>();
  } else {
    fault("this comparison is not simulated");
  }
  define(to, done);
}

void reduce(Op op, Type type, Register& to, const Register& from, const Mask& mask) {
  define(to, execute(cost::kReduce, std::max(use(from), use(mask))));
  if (type == Type::kU32 && op == Op::kMin) {
    reduce_lanes<WordLanes<uint32_t>>(to, from, mask, UINT32_MAX,
                                      [](uint32_t a, uint32_t b) { return std::min(a, b); });
  } else if (type == Type::kFloat && op == Op::kMax) {
    reduce_lanes<FloatLanes>(to, from, mask, -HUGE_VALF, greater);
  } else if (type == Type::kFloat && op == Op::kAdd) {
    reduce_lanes<FloatLanes>(to, from, mask, 0.0f, std::plus());
  } else {
    fault("this Reduce is not simulated");
  }
}

void histogram(bool upper, Register& counts, const Register& keys, const Mask& mask) {
  define(counts, execute(cost::kHistogram, std::max({use_up(counts), use(keys), use(mask)})));
  WordLanes<uint16_t> bins(counts);
  for (int i = 0; i < kRegisterBytes; ++i) {
    if (mask.garbage[i] || (mask.active[i] && keys.garbage[i]))
      fault("uninitialised UB is counted");
    if (mask.active[i] && keys.bytes[i] / bins.kCount == upper)
      ++bins.values[keys.bytes[i] % bins.kCount];
  }
  bins.write_to(counts);
}

void cast(Type to_type, Type from_type, CastMode mode, Register& to, const Register& from,
          const Mask& mask) {
  define(to, execute(cost::kPlain, std::max(use(from), use(mask))));
  const bool widens = to_type == Type::kFloat;
  const Type half = widens ? from_type : to_type;
  const bool pair_ok =
      (half == Type::kHalf || half == Type::kBFloat) && (widens || from_type == Type::kFloat);
  const bool mode_ok = widens ? mode.saturation == -1 && mode.rounding == -1
                              : mode.saturation != -1 && mode.rounding == 1;
  if (!pair_ok || !mode_ok || !mode.even_lanes || !mode.zeroing)
    fault("illegal cast, or one that is not simulated");

  const HalfFormat format = format_of(half);
  // Global saturation, the documented default, overrides the instruction's own mode.
  const bool saturate = running->global_saturation || mode.saturation == 1;
  WordLanes<uint32_t> lanes(from);
  for (int i = 0; i < lanes.kCount; ++i) {
    const uint32_t value = widens ? std::bit_cast<uint32_t>(format.widen(lanes.values[i]))
                                  : format.narrow(std::bit_cast<float>(lanes.values[i]), saturate);
    const bool active = mask.active[4 * i];
    lanes.set(i, active ? value : 0, (active && lanes.garbage[i]) || mask.garbage[4 * i]);
  }
  lanes.write_to(to);
}

}  // namespace sim
