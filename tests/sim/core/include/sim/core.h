// The simulated vector core's interface to the stand-in Ascend C headers. Types are erased here, so
// that all the checking is compiled once and is not itself instrumented.
#pragma once

#include <cstdint>
#include <functional>

#pragma GCC visibility push(default)
namespace sim {

// Queues a kernel. `run_block` runs once for each block, in a different order each time.
void launch(uint32_t blocks, uint32_t dynamic_ub_bytes, void* stream,
            std::function<void()> run_block);
int64_t block_index();
int64_t block_count();

// Stops the kernel. Synchronising its stream then fails with this message.
[[noreturn, gnu::format(printf, 1, 2)]] void fault(const char* format, ...);

bool& global_saturation();

// UB and its queues.

enum Pipe { kScalar, kCopyIn, kVector, kCopyOut, kPipes };

struct Buffer {
  uint8_t* begin = nullptr;
  uint32_t bytes = 0;
};

void open_pipe();
void close_pipe();
Buffer allocate_ub(uint32_t bytes);
int create_queue(Pipe producer, Pipe consumer, int depth, int buffers, uint32_t bytes);
Buffer alloc_tensor(int queue);
void enqueue_tensor(int queue, Buffer buffer);
Buffer dequeue_tensor(int queue);
void free_tensor(int queue, Buffer buffer);
void set_flag(Pipe from, Pipe to, int event);
void wait_flag(Pipe from, Pipe to, int event);

struct Rows {
  uint32_t count, bytes;
  int64_t gm_gap;  // In bytes.
  int64_t ub_gap;  // In blocks of 32 bytes.
  uint32_t zeros;  // Bytes to append to each row in UB.
};

void copy_in(uint8_t* ub, const uint8_t* gm, const Rows& rows, bool bypasses_l2);
void copy_out(uint8_t* gm, const uint8_t* ub, const Rows& rows);

// Vector functions.

struct Callback {
  void (*function)(const void*);
  const void* closure;
};

void check_vf_pointer(const void* pointer, bool may_be_gm);
void run_simd(Callback body);
void run_simt(uint32_t threads, Callback body);
uint32_t thread_index();

enum class Type { kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kHalf, kBFloat, kFloat };
enum class Atomic { kAdd, kMax, kExchange };
uint64_t atomic(Atomic operation, Type type, void* address, uint64_t value);
// In between, copy_out adds to GM. The model charges that as a plain copy.
void set_copy_atomic(Type type);
void clear_copy_atomic();
void use_atomic_result();

float widened(Type half, uint16_t bits);
uint16_t narrowed(Type half, float value);
// counting/as matches these by name.
extern "C" float sim_thread_divide(float x, float y);
extern "C" float sim_thread_sqrt(float x);
extern "C" float sim_thread_log(float x);

// Registers.

constexpr int kRegisterBytes = 256;

// The SSA value that a register holds. Copying a register keeps the value, as in a compiler.
struct Value {
  uint32_t number = 0;  // Numbered from 1 within the vector function.
  int ready = 0;        // The cycle from which it can be used.
};

struct Register {
  Register();

  alignas(32) uint8_t bytes[kRegisterBytes];
  alignas(32) uint8_t garbage[kRegisterBytes];  // Nonzero where a byte came from uninitialised UB.
  Value value;
};

// An element is active if the flag of its first byte is set.
struct Mask {
  uint8_t active[kRegisterBytes];
  uint8_t garbage[kRegisterBytes];
  Value value;
};

enum class Op {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kExp,
  kLn,
  kSqrt,
  kAnd,
  kOr,
  kXor,
  kMin,
  kMax,
  kAbs,
  kNeg,
  kShiftLeft,
  kShiftRight,
  kMulDstAdd,
  kMulAddDst
};
enum class Comparison { kEqual, kNotEqual, kGreater, kLess };

// The second operand of an instruction: a register, or else the bits of a scalar.
struct Operand {
  const Register* source;
  uint64_t scalar;
};

struct CastMode {
  bool even_lanes;
  int saturation;  // 1, 0, or -1 if it is not given.
  bool zeroing;
  int rounding;  // 1 for ties to even, -1 if it is not given, else 0.
};

// How a register's lanes are laid out in UB.
enum class Pattern {
  kWhole,
  kHalves,   // Each 16 bits in UB are the low half of a 32-bit lane.
  kOneWord,  // One 32-bit word: a load broadcasts it, and a store writes the first lane.
  kQuarters  // Each byte in UB is the low byte of a 32-bit lane.
};

void fill_mask(Mask& mask, Type type, uint32_t lanes);
void duplicate(Type type, Register& to, uint64_t scalar);
void broadcast(Type type, Register& to, const Register& from, const Mask& mask);
void arange(Type type, Register& to, int64_t start);
void compute(Op op, Type type, Register& to, const Register& first, Operand second,
             const Mask& mask);
void compare(Comparison comparison, Type type, Mask& to, const Register& first, Operand second,
             const Mask& mask);
void select(Type type, Register& to, const Register& if_set, const Register& if_clear,
            const Mask& mask);
void gather(Type type, Register& to, const Register& table, const Register& indices);
void deinterleave(Type type, Register& even, Register& odd, const Register& first,
                  const Register& second);
void cast(Type to_type, Type from_type, CastMode mode, Register& to, const Register& from,
          const Mask& mask);
void unpack(Type from_type, bool upper, Register& to, const Register& from);
void reduce(Op op, Type type, Register& to, const Register& from, const Mask& mask);
void histogram(bool upper, Register& counts, const Register& keys, const Mask& mask);
void load(Type type, Pattern pattern, Register& to, const void* ub);
void store(Type type, Pattern pattern, void* ub, const Register& from, const Mask& mask);
void gather_words(Register& to, const uint32_t* ub, const Register& indices, const Mask& mask);
void scatter_words(uint32_t* ub, const Register& from, const Register& indices, const Mask& mask);
void memory_barrier();

// In UB, the first flag of a mask is the low bit of the first byte.
void load_mask(bool doubles_each_bit, Mask& to, const void* ub);
void store_mask(void* ub, const Mask& from);
void unpack_mask(bool upper, Mask& to, const Mask& from);
void deinterleave_masks(Mask& even, Mask& odd, const Mask& first, const Mask& second);

}  // namespace sim
#pragma GCC visibility pop
