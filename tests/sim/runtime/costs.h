// Every constant of the cost model, with its source. docs/cost-model.md says how they are used.
//
// A name in brackets is a sample under examples/ in the vendor's asc-devkit, measured on a 950PR.
// Numbers after [atomic_add_perf] are its scenarios. "Guide" is that repository's documentation.
// No constant may be tuned to favour our kernels.
#pragma once

#include <cstdint>

namespace sim::cost {

// The chip. Clocks are from the runtime's platform files.

constexpr double cycles_per_ns(uint32_t vector_cores) {
  return vector_cores == 72 ? 1.8 : 1.65;
}
constexpr double kGmBytesPerNs = 1600;  // [data_copy]
constexpr double kL2BytesPerNs = 5200;  // [data_copy]
constexpr double kCoreBytesPerNs = kL2BytesPerNs / 64;
constexpr uint64_t kL2Bytes = 96 << 20;  // Minimum over the large chips' platform files.
constexpr uint32_t kLineBytes = 128;     // Guide: architecture 3510.

// Launches. In [simd_simt_grid_dim_config] an empty kernel takes 3.9 us with 1 block and 13.7 us
// with 1,024, and a second SIMT function adds 80 to 270 ns.

constexpr double kLaunchNs = 3850;
constexpr double kBlockDispatchNs = 10;
constexpr double kSimtStartCycles = 200;
// Replaces kLaunchNs and kSimtStartCycles for a pure SIMT kernel. None of ours is one, but the
// vendor's atomic samples are. [atomic_add_perf] 2 and 8.
constexpr double kPureSimtLaunchNs = 900;

// Copies between GM and UB.

constexpr double kCopyIssueNs = 24;     // [data_copy] in pieces of 128 bytes.
constexpr double kCopyLatencyNs = 220;  // [add_high_performance] on one core.

// Register instructions: cycles for one register, and where they issue. Guide: the appendices on
// theoretical performance and on dual issue.

enum class Port { kEitherOfTwo, kBoth, kUbRead, kUbAlone };

struct Instruction {
  int cycles;
  Port port;
  int pipelined_cycles = 0;  // The last of its cycles, in which the port is free again.
};

constexpr Instruction kPlain{1, Port::kEitherOfTwo};  // Float arithmetic, logic, comparisons.
constexpr Instruction kIntegerArithmetic{2, Port::kEitherOfTwo};
// Exp, Ln, Sqrt and Div. If they held a port for all 4 cycles, [gelu_high_performance] could not be
// as fast as it is.
constexpr Instruction kTranscendental{4, Port::kEitherOfTwo, 2};
constexpr Instruction kReduce{1, Port::kBoth};
constexpr Instruction kUnpack{1, Port::kBoth};
constexpr Instruction kDeinterleave{2, Port::kBoth};  // It handles two registers.
constexpr Instruction kMaskShuffle{1, Port::kBoth};   // UnPack and DeInterleave of masks.
constexpr Instruction kRegisterGather{4, Port::kBoth};
constexpr Instruction kHistogram{8, Port::kBoth};
constexpr Instruction kLoad{1, Port::kUbRead};
constexpr Instruction kStore{1, Port::kUbAlone};
constexpr Instruction kScattered{2, Port::kUbAlone};  // More if the lanes' banks conflict.
constexpr int kIssuedPerCycle = 2;
constexpr int kIssueQueue = 64;  // Instructions that can wait. Guide: dual issue.
// Added to an instruction's cycles, before its result can be used. With the queue, it decides how
// much [gelu_eltwise_high_performance] gains by splitting its loop.
constexpr int kResultLatencyCycles = 6;
constexpr double kSimdStartCycles = 30;  // [add_high_performance] at two tile sizes.

// UB serves one row per bank group per cycle. [simd_simt_high_performance]
constexpr uint32_t kBankRowBytes = 32;
constexpr uint32_t kBankGroups = 8;

// SIMT. Counts the instructions that the host compiler emits for the same code, excluding moves.

constexpr uint32_t kWarpThreads = 32;             // Guide: architecture 3510.
constexpr double kWarpInstructionsPerCycle = 2;   // [simd_simt_high_performance]
constexpr uint32_t kDivisionInstructions = 17;    // [simd_simt_integer_fast_div]
constexpr double kThreadGmLatencyNs = 350;        // [simd_simt_high_performance] straight from GM.
constexpr uint32_t kDataCacheBytes = 32 << 10;    // Guide: the minimum for SIMT.
constexpr double kUbAtomicCycles = 1.5;           // Per thread. [atomic_add_perf] 2 and 8.
constexpr double kUbReturningAtomicCycles = 1.8;  // [atomic_add_perf] 7.
// GM atomics serialise per cache line. [atomic_add_perf] 5, 11 and 13.
constexpr double kGmAtomicNs = 200;
constexpr double kGmAtomicChipNs = 0.6;  // Per atomic, on any line. [atomic_add_perf] 9 and 13.
// 32-bit atomics whose result is unused run a warp at a time, unless they share an address.
constexpr double kGmQuickAtomicNs = 65;  // [atomic_add_perf] 1, 6 and 17.

// No source gives these, so they are pessimistic guesses.

constexpr int kMemoryBarrierCycles = 20;
constexpr int kWideLaneFactor = 4;  // Registers emulate 64-bit lanes.
constexpr uint32_t kWideInstructions = 2;
constexpr uint32_t kWideDivisionInstructions = 8 * kDivisionInstructions;
// Between two instructions of one warp: each waits for the last, as a register instruction would.
constexpr double kThreadInstructionCycles = kPlain.cycles + kResultLatencyCycles;
constexpr double kThreadUbLatencyCycles = 20;  // Also for the scalar unit.
constexpr double kScalarInstructionCycles = 1;
constexpr double kHostBytesPerNs = 20;  // CANN 9.1 fills memory by a copy from the host.

// Copies and fills by the runtime.

constexpr double device_copy_ns(uint64_t bytes) {
  return kLaunchNs + 2 * bytes / kGmBytesPerNs;
}

constexpr double host_copy_ns(uint64_t bytes) {
  return kLaunchNs + bytes / kHostBytesPerNs;
}

}  // namespace sim::cost
