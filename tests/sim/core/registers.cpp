// Register instructions that only move data.
#include "lanes.h"

namespace sim {
namespace {

constexpr int kUbAlignment = 32;

// How many bytes of each 32-bit lane UB holds.
int bytes_per_lane(Pattern pattern) {
  return pattern == Pattern::kHalves ? 2 : pattern == Pattern::kQuarters ? 1 : 4;
}

void check_pattern(Type type, Pattern pattern) {
  if (pattern != Pattern::kWhole && size_of(type) != bytes_per_lane(pattern))
    fault("illegal load or store pattern for %d-byte elements", size_of(type));
}

uint8_t* access_pattern(const void* ub, Pattern pattern, Access access, const Register& via) {
  if (pattern == Pattern::kOneWord) return access_ub(ub, 4, 4, access, kVector, &via);
  return access_ub(ub, kRegisterBytes / 4 * bytes_per_lane(pattern), kUbAlignment, access, kVector,
                   &via);
}

// The active lanes of a Gather or Scatter, and the UB words that they address.
struct Scattered {
  Scattered(const uint32_t* ub, const Register& indices, const Mask& mask) : index(indices) {
    for (int i = 0; i < index.kCount; ++i) {
      if (mask.garbage[4 * i] || (mask.active[4 * i] && index.garbage[i]))
        fault("uninitialised UB is used as an index");
      if (!mask.active[4 * i]) continue;
      lanes[size] = i;
      addresses[size++] = reinterpret_cast<uintptr_t>(ub + index.values[i]);
    }
  }

  std::span<const uintptr_t> words() const { return {addresses, size}; }
  cost::Instruction cost() const {
    return {std::max(cost::kScattered.cycles, bank_cycles(words())), cost::kScattered.port};
  }

  WordLanes<uint32_t> index;
  int lanes[kRegisterBytes / 4];
  uintptr_t addresses[kRegisterBytes / 4];
  size_t size = 0;
};

}  // namespace

Register::Register() {
  require_unit(Unit::kSimd, "a register");
  std::memset(bytes, 0, sizeof(bytes));
  std::memset(garbage, 1, sizeof(garbage));
}

void fill_mask(Mask& mask, Type type, uint32_t lanes) {
  mask = {};
  define(mask, execute(cost::kPlain));
  for (int i = 0; i < kRegisterBytes && lanes > 0; i += size_of(type), --lanes)
    mask.active[i] = true;
}

void duplicate(Type type, Register& to, uint64_t scalar) {
  define(to, execute(cost::kPlain));
  with_word(type, [&]<typename Word>() { WordLanes<Word>(Operand{nullptr, scalar}).write_to(to); });
}

// It crosses lanes, so it is charged as Reduce is: one cycle, on both ports.
void broadcast(Type type, Register& to, const Register& from, const Mask& mask) {
  if (size_of(type) != 4) fault("this Duplicate is not simulated");
  define(to, execute(cost::kReduce, std::max(use(from), use(mask))));
  const WordLanes<uint32_t> source(from);
  WordLanes<uint32_t> result;
  for (int i = 0; i < result.kCount; ++i) {
    const bool active = mask.active[4 * i];
    result.set(i, active ? source.values[0] : 0,
               (active && source.garbage[0]) || mask.garbage[4 * i]);
  }
  result.write_to(to);
}

void arange(Type type, Register& to, int64_t start) {
  if (type != Type::kI8 && type != Type::kI32)
    fault("illegal Arange, or one that is not simulated");
  define(to, execute(cost::kIntegerArithmetic));
  with_word(type, [&]<typename Word>() {
    WordLanes<Word> result;
    for (int i = 0; i < result.kCount; ++i) result.set(i, start + i, false);
    result.write_to(to);
  });
}

void select(Type type, Register& to, const Register& if_set, const Register& if_clear,
            const Mask& mask) {
  define(to, execute(cost::kPlain, std::max({use(if_set), use(if_clear), use(mask)})));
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
  define(to, execute(cost::kRegisterGather, std::max(use(table), use(indices))));
  WordLanes<uint8_t> result;
  for (int i = 0; i < result.kCount; ++i) {
    const uint8_t index = indices.bytes[i];
    result.set(i, table.bytes[index], indices.garbage[i] | table.garbage[index]);
  }
  result.write_to(to);
}

void deinterleave(Type type, Register& even, Register& odd, const Register& first,
                  const Register& second) {
  if (size_of(type) > 4 || &even == &odd)
    fault("illegal DeInterleave, or one that is not simulated");
  const int done = execute(cost::kDeinterleave, std::max(use(first), use(second)));
  define(even, done);
  define(odd, done);
  with_word(type, [&]<typename Word>() {
    const WordLanes<Word> sources[] = {WordLanes<Word>(first), WordLanes<Word>(second)};
    for (Register* const to : {&even, &odd}) {
      WordLanes<Word> result;
      for (int i = 0; i < result.kCount; ++i) {
        const int from = 2 * i + (to == &odd);
        const auto& source = sources[from / result.kCount];
        result.set(i, source.values[from % result.kCount], source.garbage[from % result.kCount]);
      }
      result.write_to(*to);
    }
  });
}

void unpack(Type from_type, bool upper, Register& to, const Register& from) {
  if (from_type != Type::kU16) fault("this UnPack is not simulated");
  define(to, execute(cost::kUnpack, use(from)));
  const WordLanes<uint16_t> narrow(from);
  WordLanes<uint32_t> wide;
  for (int i = 0; i < wide.kCount; ++i)
    wide.set(i, narrow.values[i + upper * wide.kCount], narrow.garbage[i + upper * wide.kCount]);
  wide.write_to(to);
}

void load(Type type, Pattern pattern, Register& to, const void* ub) {
  define(to, execute(cost::kLoad));
  check_pattern(type, pattern);
  const uint8_t* const garbage = access_pattern(ub, pattern, Access::kRead, to);
  const auto spread = [&](uint8_t* target, const uint8_t* source) {
    if (pattern == Pattern::kWhole) {
      std::memcpy(target, source, kRegisterBytes);
    } else if (pattern == Pattern::kOneWord) {
      for (int i = 0; i < kRegisterBytes; i += 4) std::memcpy(target + i, source, 4);
    } else if (pattern == Pattern::kHalves) {
      std::memset(target, 0, kRegisterBytes);
      for (int i = 0; i < kRegisterBytes; i += 4) std::memcpy(target + i, source + i / 2, 2);
    } else {
      std::memset(target, 0, kRegisterBytes);
      for (int i = 0; i < kRegisterBytes; i += 4) target[i] = source[i / 4];
    }
  };
  spread(to.bytes, static_cast<const uint8_t*>(ub));
  spread(to.garbage, garbage);
}

void store(Type type, Pattern pattern, void* ub, const Register& from, const Mask& mask) {
  execute(cost::kStore, std::max(use(from), use(mask)));
  check_pattern(type, pattern);
  uint8_t* const garbage = access_pattern(ub, pattern, Access::kWrite, from);
  if (pattern == Pattern::kOneWord) {  // This ignores the mask.
    std::memcpy(ub, from.bytes, 4);
    std::memcpy(garbage, from.garbage, 4);
    return;
  }
  const bool halves = pattern == Pattern::kHalves;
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

void gather_words(Register& to, const uint32_t* ub, const Register& indices, const Mask& mask) {
  const Scattered places(ub, indices, mask);
  define(to, execute(places.cost(), std::max(use(indices), use(mask))));
  const uint8_t* const garbage = access_ub_lanes(ub, places.words(), Access::kRead, &to);
  std::memset(to.garbage, 1, kRegisterBytes);
  for (const int lane : std::span(places.lanes, places.size)) {
    const uint32_t index = places.index.values[lane];
    std::memcpy(to.bytes + 4 * lane, ub + index, 4);
    std::memcpy(to.garbage + 4 * lane, garbage + 4 * index, 4);
  }
}

void scatter_words(uint32_t* ub, const Register& from, const Register& indices, const Mask& mask) {
  Scattered places(ub, indices, mask);
  execute(places.cost(), std::max({use(from), use(indices), use(mask)}));
  uint8_t* const garbage = access_ub_lanes(ub, places.words(), Access::kWrite, &from);
  const std::span words(places.addresses, places.size);
  std::ranges::sort(words);
  if (std::ranges::adjacent_find(words) != words.end()) fault("a Scatter repeats an index");
  for (const int lane : std::span(places.lanes, places.size)) {
    const uint32_t index = places.index.values[lane];
    std::memcpy(ub + index, from.bytes + 4 * lane, 4);
    std::memcpy(garbage + 4 * index, from.garbage + 4 * lane, 4);
  }
}

}  // namespace sim
