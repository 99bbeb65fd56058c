// Runs the blocks of a kernel and the vector functions within them.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <numeric>
#include <stdexcept>

#include "internal.h"
#include "timing.h"

namespace sim {
namespace {

constexpr uint32_t kMaxThreads = 2048;

// A fault uses longjmp, because the compiler assumes that instrumentation never throws.
thread_local std::jmp_buf on_fault;
thread_local char fault_text[400];

// Reuses `order`, so that a fault leaks nothing.
const std::vector<uint32_t>& shuffled(std::vector<uint32_t>& order, uint32_t count) {
  order.resize(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), running->random);
  return order;
}

[[gnu::noinline]] void run_blocks(const std::function<void()>& run_block) {
  if (chip().arch != 3510) fault("the kernel is built for arch 3510");
  if (running->blocks < 1 || running->blocks > 65535)
    fault("%u blocks are not allowed", running->blocks);
  if (running->dynamic_ub_bytes > chip().ub_bytes - cost::kDataCacheBytes) {
    fault("UB overflow: %u dynamic bytes leave no room for the data cache",
          running->dynamic_ub_bytes);
  }
  running->cycles_per_ns = cost::cycles_per_ns(chip().vector_cores);
  running->block_ns.resize(running->blocks);
  thread_local std::vector<uint32_t> order;
  for (const uint32_t block : shuffled(order, running->blocks)) {
    running->block = block;
    running->global_saturation = true;
    start_ub();
    start_pipes();
    start_timeline();
    start_data_cache();
    run_block();
    if (running->copy_atomic) fault("illegal atomic: a kernel leaves its copies atomic");
    finish_pipes();
    finish_timeline();
  }
  check_gm_races();
  count("modelled_ns", std::llround(launch_ns()));
}

bool run_until_fault(const std::function<void()>& run_block) {
  if (setjmp(on_fault) != 0) return false;
  run_blocks(run_block);
  return true;
}

void run_launch(Launch state, const std::function<void()>& run_block) {
  running = &state;
  start_warps();
  const bool finished = run_until_fault(run_block);
  if (!finished) {  // Reset the timing state for the next launch.
    finish_warp();
    finish_simt_ns();
    finish_simd_cycles();
    finish_gm_atomics_ns();
  }
  running = nullptr;
  count("launches", 1);
  count("blocks", state.blocks);
  count("gm_bytes_read", state.gm_bytes_read);
  count("gm_bytes_written", state.gm_bytes_written);
  count("gm_bytes_past_l2", state.gm_bytes_past_l2);
  count("vector_cycles", state.vector_cycles);
  count("vector_ns", std::llround(state.vector_ns));
  if (!finished) throw std::runtime_error(std::string("simulated kernel fault: ") + fault_text);
}

void enter(Unit unit) {
  require_unit(Unit::kScalar, "asc_vf_call");
  running->unit = unit;
  ++running->function;
}

}  // namespace

thread_local constinit Launch* running = nullptr;

// Like the launch syntax, this reports a failure only through aclrtGetLastError.
void launch(uint32_t blocks, uint32_t dynamic_ub_bytes, void* stream,
            std::function<void()> run_block) {
  static std::atomic<uint32_t> seed;
  guarded(ACL_ERROR_INVALID_PARAM, [&] {
    enqueue(stream, [=, memory = reachable_memory(stream), seed = seed++] {
      start_gm(memory);
      run_launch({blocks, dynamic_ub_bytes, std::mt19937(seed), setting("push_ln"),
                  setting("push_sqrt"), setting("push_div")},
                 run_block);
    });
  });
}

void fault(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(fault_text, sizeof(fault_text), format, arguments);
  va_end(arguments);
  if (running == nullptr) throw std::logic_error(fault_text);
  std::longjmp(on_fault, 1);
}

void require_unit(Unit unit, const char* what) {
  constexpr const char* kPlaces[] = {"a kernel's scalar code", "a SIMD vector function",
                                     "a SIMT vector function"};
  if (running == nullptr || running->unit != unit)
    fault("%s belongs in %s", what, kPlaces[static_cast<int>(unit)]);
}

int64_t block_index() {
  require_unit(Unit::kScalar, "GetBlockIdx");
  return running->block;
}

int64_t block_count() {
  require_unit(Unit::kScalar, "GetBlockNum");
  return running->blocks;
}

bool& global_saturation() {
  require_unit(Unit::kScalar, "the control register");
  return running->global_saturation;
}

uint32_t thread_index() {
  require_unit(Unit::kSimt, "threadIdx");
  return running->thread;
}

void check_vf_pointer(const void* pointer, bool may_be_gm) {
  if (pointer != nullptr && !is_ub(pointer) && !(may_be_gm && is_gm(pointer))) {
    fault("a vector function was given a pointer that it cannot use");
  }
}

void run_simd(Callback body) {
  enter(Unit::kSimd);
  start_values();
  body.function(body.closure);
  check_spills();
  running->unit = Unit::kScalar;
  spend_cycles(kVector, finish_simd_cycles());
}

// Each thread runs to completion in turn. That is one valid schedule, as there is no barrier.
void run_simt(uint32_t threads, Callback body) {
  if (threads < 1 || threads > kMaxThreads) fault("%u threads are not allowed", threads);
  if (allocated_ub_bytes() > running->dynamic_ub_bytes) {
    fault("UB overflow: the launch declares %u bytes of %u, so the rest overlaps SIMT's data cache",
          running->dynamic_ub_bytes, allocated_ub_bytes());
  }
  enter(Unit::kSimt);
  thread_local std::vector<uint32_t> warps, lanes;
  for (const uint32_t warp : shuffled(warps, (threads - 1) / cost::kWarpThreads + 1)) {
    const uint32_t first = warp * cost::kWarpThreads;
    for (const uint32_t lane : shuffled(lanes, std::min(threads - first, cost::kWarpThreads))) {
      running->thread = first + lane;
      body.function(body.closure);
      finish_thread();
    }
    finish_warp();
  }
  running->unit = Unit::kScalar;
  spend_ns(kVector, finish_simt_ns());
}

}  // namespace sim
