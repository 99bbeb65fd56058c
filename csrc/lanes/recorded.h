// The lane type of the device's register code: 64 floats. It runs on the host, where it records
// the instructions of a formula for special/generator/ to print.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#define LANES inline
#define LANES_SHARED inline
#define ALL_LANES(mask) false

#include "lanes/lanes.h"

namespace torch_ascend_ops::special::recorded {

struct Instruction;
using Result = std::shared_ptr<const Instruction>;

// Reg::name(result, sources..., scalar, mask), without the parts that are empty.
struct Instruction {
  enum Flags {
    kOnWords = 1,    // It reads and writes its registers as uint32.
    kMakesMask = 2,  // Its result is a mask register.
    kHasMask = 4,    // Its last source is its mask. Otherwise all lanes are active.
  };

  bool is_constant() const { return name == "Duplicate"; }
  bool is_mask() const { return flags & kMakesMask; }

  std::string name;
  std::vector<Result> sources;
  std::string scalar = "";
  int flags = 0;
  int chain = 0;  // The length of the longest chain of instructions that ends with this one.
};

inline Result record(Instruction instruction) {
  instruction.chain = 1;
  for (const Result& source : instruction.sources)
    instruction.chain = std::max(instruction.chain, source->chain + 1);
  return std::make_shared<Instruction>(std::move(instruction));
}

// The names of the instructions that reach UB. Their `scalar` is the address in iteration `i`.
constexpr char kLoad[] = "load", kStore[] = "store";

inline std::string literal(float number) {
  const std::string sign = std::signbit(number) ? "-" : "";
  if (std::isnan(number)) return sign + "ascend::kNaN";
  if (std::isinf(number)) return sign + "ascend::kInfinity";
  char digits[32];
  std::snprintf(digits, sizeof(digits), "%#.9gf", number);  // Nine digits identify a float.
  return digits;
}

struct Mask {
  Result result;
};

class Lanes {
  using V = Lanes;

 public:
  using Scalar = float;
  using Parts = Lanes;
  static constexpr bool kFused = true;

  static V load(const std::string& address) { return V({kLoad, {}, address}); }
  V filled(float s) const { return V({"Duplicate", {}, literal(s)}); }

  friend V operator+(const V& x, const V& y) { return V({"Add", {x.result, y.result}}); }
  friend V operator-(const V& x, const V& y) { return V({"Sub", {x.result, y.result}}); }
  friend V operator*(const V& x, const V& y) { return V({"Mul", {x.result, y.result}}); }
  friend V operator/(const V& x, const V& y) { return V({"Div", {x.result, y.result}}); }
  friend V operator+(const V& x, float s) { return V({"Adds", {x.result}, literal(s)}); }
  friend V operator*(const V& x, float s) { return V({"Muls", {x.result}, literal(s)}); }
  friend V operator-(const V& x) { return V({"Neg", {x.result}}); }
  friend V abs(const V& x) { return V({"Abs", {x.result}}); }
  friend V sqrt(const V& x) { return V({"Sqrt", {x.result}}); }
  friend V log(const V& x) { return V({"Ln", {x.result}}); }
  friend V min(const V& x, float s) { return V({"Mins", {x.result}, literal(s)}); }
  friend V max(const V& x, float s) { return V({"Maxs", {x.result}, literal(s)}); }

  friend V operator+(float s, const V& x) { return x + s; }
  friend V operator*(float s, const V& x) { return x * s; }
  friend V operator-(const V& x, float s) { return x + -s; }
  friend V operator-(float s, const V& x) { return x.filled(s) - x; }
  friend V operator/(const V& x, float s) { return x / x.filled(s); }
  friend V operator/(float s, const V& x) { return x.filled(s) / x; }

  // MulDstAdd and Axpy overwrite their first source.
  friend V fma(const V& x, const V& y, const V& z) {
    return V({"MulDstAdd", {x.result, y.result, z.result}});
  }
  friend V fma(const V& x, float s, const V& z) {
    return V({"Axpy", {z.result, x.result}, literal(s)});
  }
  friend V fma(const V& x, float s, float addend) { return fma(x, s, x.filled(addend)); }

  friend V with_sign_of(const V& size, const V& sign) {
    return bitwise("Or", size, bitwise("And", sign, word("0x80000000u")));
  }

  friend Mask operator<(const V& x, float s) { return x.compare("LT", s); }
  friend Mask operator>(const V& x, float s) { return x.compare("GT", s); }
  friend Mask operator==(const V& x, float s) { return x.compare("EQ", s); }

  friend V select(const Mask& mask, const V& if_set, const V& if_clear) {
    return V({"Select", {if_set.result, if_clear.result, mask.result}, "", Instruction::kHasMask});
  }
  friend V select(const Mask& mask, const V& x, float s) { return select(mask, x, x.filled(s)); }
  friend V select(const Mask& mask, float s, const V& x) { return select(mask, x.filled(s), x); }

  friend V power_of_two(const V& exponent) {
    return (exponent + (kRounder<V> + kExponentBias<V>)).shifted_by_fraction("ShiftLefts");
  }

  friend V exponent_of(const V& x) {
    return (0x1p23f + 511 - kExponentBias<V>)-x.flipped_exponent();
  }

  // Ln gets only the mantissa, so that its error stays small relative to the integer part.
  friend V minus_log2(const V& x, float start) {
    const V fraction = bitwise("And", x, word("0x807fffffu")), one = word("0x3f800000u");
    const V mantissa({"Or",
                      {fraction.result, one.result, x.compare("NE", 0).result},  // 0 stays 0.
                      "",
                      Instruction::kOnWords | Instruction::kHasMask});
    const V whole = x.flipped_exponent() + (start + kExponentBias<V> - 511 - 0x1p23f);
    return fma(log(mantissa), -kLog2e<V>, whole);
  }

  friend V parts(const V& high, const V& low) { return high + low; }
  friend V difference(const V& x, float s) { return x - s; }
  friend V rounded(const V& x) { return x; }

  template <typename Fit>
  V horner() const {
    V sum = *this * Fit::kValues[Fit::kTerms - 1] + Fit::kValues[Fit::kTerms - 2];
    for (int term = Fit::kTerms - 3; term >= 0; --term)
      sum = fma(sum, *this, filled(Fit::kValues[term]));
    return sum;
  }

  Result result;

 private:
  explicit Lanes(Instruction instruction) : result(record(std::move(instruction))) {}

  static V word(const char* bits) { return V({"Duplicate", {}, bits, Instruction::kOnWords}); }

  static V bitwise(const char* name, const V& x, const V& y) {
    return V({name, {x.result, y.result}, "", Instruction::kOnWords});
  }

  V shifted_by_fraction(const char* name) const {
    return V({name, {result}, "int16_t{23}", Instruction::kOnWords});
  }

  // The float 2^23 + 511 - the exponent field.
  V flipped_exponent() const {
    return bitwise("Xor", shifted_by_fraction("ShiftRights"), word("0x4b0001ffu"));
  }

  Mask compare(const std::string& mode, float s) const {
    const std::string name = "Compares<float, AscendC::CMPMODE::" + mode + ">";
    return {V({name, {result}, literal(s), Instruction::kMakesMask}).result};
  }
};

}  // namespace torch_ascend_ops::special::recorded
