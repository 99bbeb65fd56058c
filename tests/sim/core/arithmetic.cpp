// Register instructions that compute.
#include <algorithm>
#include <bit>
#include <cmath>

#include "lanes.h"

namespace sim {
namespace {

float flushed(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0f, x) : x;
}

// The result of an instruction that is good to 1 ulp and has no subnormals.
float approximate(double exact, int64_t push) {
  const auto rounded = static_cast<float>(exact);
  if (!std::isnormal(rounded) || push == 0) return flushed(rounded);
  return flushed(std::nextafter(rounded, push * HUGE_VALF));
}

// Inactive lanes become zero. function(to, a, b) uses `to` only if `accumulates`.
template <typename L, typename Function>
void apply(Register& to, const Register& first, Operand second, const Mask& mask, Function function,
           bool accumulates = false) {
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
  const auto run = [&](int cycles, auto function, bool accumulates = false) {
    execute(cycles);
    apply<FloatLanes>(to, first, second, mask, function, accumulates);
  };
  switch (op) {
    case Op::kAdd:
      return run(1, [](float, float a, float b) { return a + b; });
    case Op::kSub:
      return run(1, [](float, float a, float b) { return a - b; });
    case Op::kMul:
      return run(1, [](float, float a, float b) { return a * b; });
    case Op::kMulDstAdd:
      return run(1, [](float d, float a, float b) { return std::fma(d, a, b); }, true);
    case Op::kMulAddDst:
      return run(1, [](float d, float a, float b) { return std::fma(a, b, d); }, true);
    case Op::kDiv:
      return run(4, [](float, float a, float b) {
        return approximate(double{flushed(a)} / flushed(b), running->push_div);
      });
    case Op::kLn:
      return run(4, [](float, float a, float) {
        return approximate(std::log(double{flushed(a)}), running->push_ln);
      });
    case Op::kSqrt:
      return run(4, [](float, float a, float) {
        return approximate(std::sqrt(double{flushed(a)}), running->push_sqrt);
      });
    default:
      fault("illegal instruction: bit operations take integers, and so does our Mins");
  }
}

template <typename Word>
void compute_words(Op op, bool is_signed, Register& to, const Register& first, Operand second,
                   const Mask& mask) {
  const auto run = [&](int cycles, auto function) {
    // No figure is published for 64 bits, which are built from narrower instructions.
    execute(sizeof(Word) == 8 ? 4 * cycles : cycles);
    apply<WordLanes<Word>>(to, first, second, mask, function);
  };
  if (op == Op::kAdd) return run(2, [](Word, Word a, Word b) -> Word { return a + b; });
  if (op == Op::kAnd) return run(1, [](Word, Word a, Word b) -> Word { return a & b; });
  if (op == Op::kOr) return run(1, [](Word, Word a, Word b) -> Word { return a | b; });
  if (op == Op::kMin && !is_signed) {
    return run(1, [](Word, Word a, Word b) -> Word { return std::min(a, b); });
  }
  if (!is_signed && second.scalar < 8 * sizeof(Word)) {
    if (op == Op::kShiftLeft) return run(1, [](Word, Word a, Word b) -> Word { return a << b; });
    if (op == Op::kShiftRight) return run(1, [](Word, Word a, Word b) -> Word { return a >> b; });
  }
  fault("illegal instruction for integers, or one that is not simulated");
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

}  // namespace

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
  if (type != Type::kFloat) fault("this comparison is not simulated");
  execute(1);
  const FloatLanes a(first), b(second);
  Mask result{};
  for (int i = 0; i < FloatLanes::kCount; ++i) {
    const bool holds = comparison == Comparison::kGreater ? a.values[i] > b.values[i]
                       : comparison == Comparison::kLess
                           ? a.values[i] < b.values[i]
                           : (a.values[i] == b.values[i]) == (comparison == Comparison::kEqual);
    result.active[4 * i] = mask.active[4 * i] && holds;
    result.garbage[4 * i] =
        mask.garbage[4 * i] || (mask.active[4 * i] && (a.garbage[i] || b.garbage[i]));
  }
  to = result;
}

void cast(Type to_type, Type from_type, CastMode mode, Register& to, const Register& from,
          const Mask& mask) {
  execute(1);
  const bool widens = to_type == Type::kFloat;
  const Type half = widens ? from_type : to_type;
  const bool pair_ok =
      (half == Type::kHalf || half == Type::kBFloat) && (widens || from_type == Type::kFloat);
  const bool mode_ok = widens ? mode.saturation == -1 && mode.rounding == -1
                              : mode.saturation != -1 && mode.rounding == 1;
  if (!pair_ok || !mode_ok || !mode.even_lanes || !mode.zeroing)
    fault("illegal cast, or one that is not simulated");

  const HalfFormat format = half == Type::kHalf ? HalfFormat{10, -14} : HalfFormat{7, -126};
  // In the global mode, the documented default saturates whatever the instruction asks for.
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
