// Register instructions that only move data.
#include "lanes.h"

namespace sim {
namespace {

constexpr int kRegisters = 32;
constexpr int kUbAlignment = 32;

void check_pattern(Type type, bool halves) {
  if (halves && size_of(type) != 2)
    fault("illegal load or store pattern for %d-byte elements", size_of(type));
}

}  // namespace

// Counts variables in scope, which is at least as many as the compiler needs.
Register::Register() {
  execute(0);
  if (++running->live_registers > kRegisters)
    fault("more than 32 registers would spill, at a cost that is not modelled");
  std::memset(bytes, 0, sizeof(bytes));
  std::memset(garbage, 1, sizeof(garbage));
}

Register::~Register() {
  --running->live_registers;
}

void fill_mask(Mask& mask, Type type) {
  execute(1);
  mask = {};
  for (int i = 0; i < kRegisterBytes; i += size_of(type)) mask.active[i] = true;
}

void duplicate(Type type, Register& to, uint64_t scalar) {
  execute(1);
  with_word(type, [&]<typename Word>() { WordLanes<Word>(Operand{nullptr, scalar}).write_to(to); });
}

void arange(Type type, Register& to, int64_t start) {
  if (type != Type::kI8) fault("illegal Arange, or one that is not simulated");
  execute(1);
  WordLanes<uint8_t> result;
  for (int i = 0; i < result.kCount; ++i) result.set(i, start + i, false);
  result.write_to(to);
}

void select(Type type, Register& to, const Register& if_set, const Register& if_clear,
            const Mask& mask) {
  execute(1);
  with_word(type, [&]<typename Word>() {
    const WordLanes<Word> a(if_set), b(if_clear);
    WordLanes<Word> result;
    for (int i = 0; i < result.kCount; ++i) {
      const auto& chosen = mask.active[i * sizeof(Word)] ? a : b;
      result.set(i, chosen.values[i], chosen.garbage[i] || mask.garbage[i * sizeof(Word)]);
    }
    result.write_to(to);
  });
}

void gather(Type type, Register& to, const Register& table, const Register& indices) {
  if (type != Type::kU8) fault("this Gather is not simulated");
  execute(4);
  WordLanes<uint8_t> result;
  for (int i = 0; i < result.kCount; ++i) {
    const uint8_t index = indices.bytes[i];
    result.set(i, table.bytes[index], indices.garbage[i] | table.garbage[index]);
  }
  result.write_to(to);
}

void deinterleave(Type type, Register& even, Register& odd, const Register& first,
                  const Register& second) {
  if (type != Type::kU8 || &even == &odd)
    fault("illegal DeInterleave, or one that is not simulated");
  execute(2);  // The table gives one register's elements per cycle, and this handles two.
  const WordLanes<uint8_t> sources[] = {WordLanes<uint8_t>(first), WordLanes<uint8_t>(second)};
  for (Register* const to : {&even, &odd}) {
    for (int i = 0; i < kRegisterBytes; ++i) {
      const int from = 2 * i + (to == &odd);
      to->bytes[i] = sources[from / kRegisterBytes].values[from % kRegisterBytes];
      to->garbage[i] = sources[from / kRegisterBytes].garbage[from % kRegisterBytes];
    }
  }
}

void load(Type type, bool halves, Register& to, const void* ub) {
  execute(1);
  check_pattern(type, halves);
  const uint8_t* const garbage =
      access_ub(ub, kRegisterBytes >> halves, kUbAlignment, Access::kRead, kVector, &to);
  const auto spread = [&](uint8_t* target, const uint8_t* source) {
    if (!halves) return void(std::memcpy(target, source, kRegisterBytes));
    std::memset(target, 0, kRegisterBytes);
    for (int i = 0; i < kRegisterBytes; i += 4) std::memcpy(target + i, source + i / 2, 2);
  };
  spread(to.bytes, static_cast<const uint8_t*>(ub));
  spread(to.garbage, garbage);
}

void store(Type type, bool halves, void* ub, const Register& from, const Mask& mask) {
  execute(1);
  check_pattern(type, halves);
  uint8_t* const garbage =
      access_ub(ub, kRegisterBytes >> halves, kUbAlignment, Access::kWrite, kVector, &from);
  with_word(type, [&]<typename Word>() {
    const WordLanes<Word> lanes(from);
    for (int i = 0; i < lanes.kCount >> halves; ++i) {
      const int lane = i << halves;
      if (mask.active[lane * sizeof(Word)]) {
        static_cast<Word*>(ub)[i] = lanes.values[lane];
        std::memcpy(garbage + i * sizeof(Word), &lanes.garbage[lane], sizeof(Word));
      }
      if (mask.garbage[lane * sizeof(Word)]) garbage[i * sizeof(Word)] = 1;
    }
  });
}

}  // namespace sim
