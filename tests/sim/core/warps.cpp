// SIMT timing. Threads run sequentially here, but on the chip 32 run in lockstep. So a warp is
// charged for a basic block as often as the thread that runs it most, and its threads' nth accesses
// at one site (code address) coalesce into one request.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "timing.h"

namespace sim {
namespace {

enum class Kind { kBlock, kRead, kWrite, kAtomic };

struct Request {
  uint32_t size;
  uintptr_t addresses[cost::kWarpThreads];
};

struct Site {
  const void* code;
  Kind kind;
  uint32_t instructions;  // Basic blocks only.
  bool is_wide, returns;  // Atomics only: 64-bit, and result used.
  uint32_t by_thread, by_warp;
  std::vector<Request> requests;
};

// Either the core's busy time over all warps, or one warp's latency from start to end.
struct Time {
  double cycles = 0, ns = 0;

  double total_ns() const { return cycles / running->cycles_per_ns + ns; }
};

struct Warps {
  std::array<Site, 1024> table{};  // Open addressing.
  std::vector<Site*> used;         // Sites that the running warp has visited.
  Site* last_atomic;
  Time busy;
  double slowest_warp_ns;
  std::array<uintptr_t, cost::kDataCacheBytes / cost::kLineBytes> cache;
  std::unordered_map<uintptr_t, double> queue_ns;  // Serialised time of atomics, by GM line.
  uint64_t gm_atomics;
};

thread_local constinit Warps* warps = nullptr;

Site& visit(const void* code, Kind kind) {
  Warps& all = *warps;
  size_t at = reinterpret_cast<uintptr_t>(code) % all.table.size();
  while (all.table[at].code != nullptr && all.table[at].code != code)
    at = (at + 1) % all.table.size();
  Site& site = all.table[at];
  if (site.code == nullptr) {
    if (all.used.size() + 1 == all.table.size()) fault("a SIMT function is too long to model");
    site.code = code;
    site.kind = kind;
    site.returns = false;
    all.used.push_back(&site);
  }
  site.by_warp = std::max(site.by_warp, ++site.by_thread);
  return site;
}

Site& add_to_request(const void* code, Kind kind, const void* address) {
  Site& site = visit(code, kind);
  if (site.requests.size() < site.by_thread) site.requests.emplace_back();
  Request& request = site.requests[site.by_thread - 1];
  request.addresses[request.size++] = reinterpret_cast<uintptr_t>(address);
  return site;
}

bool misses_cache(uintptr_t line) {
  return std::exchange(warps->cache[line % warps->cache.size()], line) != line;
}

// Calls visit(line, its addresses) for each GM line of a sorted request.
template <typename Visit>
void each_line(std::span<const uintptr_t> addresses, Visit visit) {
  while (!addresses.empty()) {
    const uintptr_t line = addresses[0] / cost::kLineBytes;
    const size_t size =
        std::ranges::lower_bound(addresses, (line + 1) * cost::kLineBytes) - addresses.begin();
    visit(line, addresses.first(size));
    addresses = addresses.subspan(size);
  }
}

void queue_atomics(const Site& site, uintptr_t line, std::span<const uintptr_t> addresses) {
  const bool quick = !site.is_wide && !site.returns;
  size_t turns = quick ? 0 : addresses.size();
  for (const uintptr_t address : addresses)
    turns = std::max<size_t>(turns, std::ranges::count(addresses, address));
  warps->queue_ns[line] += turns * (quick ? cost::kGmQuickAtomicNs : cost::kGmAtomicNs);
  warps->gm_atomics += turns;
}

void serve_from_gm(const Site& site, std::span<uintptr_t> addresses, Time& warp) {
  std::ranges::sort(addresses);
  int moved = 0;
  each_line(addresses, [&](uintptr_t line, std::span<const uintptr_t> in_line) {
    ++warps->busy.cycles;
    if (site.kind == Kind::kAtomic) return queue_atomics(site, line, in_line);
    if (site.kind == Kind::kRead && !misses_cache(line)) return;
    ++moved;
    move_lines(reinterpret_cast<const void*>(in_line[0]), 1);
  });
  warps->busy.ns += moved * cost::kLineBytes / core_share(cost::kL2BytesPerNs);
  if (site.returns || (site.kind == Kind::kRead && moved > 0)) warp.ns += cost::kThreadGmLatencyNs;
}

double ub_cycles(const Site& site, std::span<const uintptr_t> addresses) {
  if (site.kind != Kind::kAtomic) return bank_cycles(addresses);
  // The constants are those of atomics on one address. All are assumed to be that slow.
  return addresses.size() * (site.returns ? cost::kUbReturningAtomicCycles : cost::kUbAtomicCycles);
}

}  // namespace

void start_warps() {
  thread_local Warps owner;
  warps = &owner;
}

void start_data_cache() {
  warps->cache = {};
}

void note_access(const void* site, const void* address, Access access) {
  if (running->unit == Unit::kSimt) {
    add_to_request(site, access == Access::kRead ? Kind::kRead : Kind::kWrite, address);
    return;
  }
  spend_cycles(kScalar, cost::kThreadUbLatencyCycles);
  if (is_gm(address) && misses_cache(reinterpret_cast<uintptr_t>(address) / cost::kLineBytes))
    spend_ns(kScalar, cost::kThreadGmLatencyNs);
}

void note_atomic(const void* site, const void* address, size_t bytes) {
  warps->last_atomic = &add_to_request(site, Kind::kAtomic, address);
  warps->last_atomic->is_wide = bytes == 8;
}

void use_atomic_result() {
  warps->last_atomic->returns = true;
}

void finish_thread() {
  for (Site* const site : warps->used) site->by_thread = 0;
}

void finish_warp() {
  Time warp;
  for (Site* const site : warps->used) {
    if (site->kind == Kind::kBlock) {
      const double instructions = double(site->by_warp) * site->instructions;
      warps->busy.cycles += instructions / cost::kWarpInstructionsPerCycle;
      warp.cycles += instructions * cost::kThreadInstructionCycles;
    }
    for (Request& request : site->requests) {
      const std::span addresses(request.addresses, request.size);
      if (is_ub(reinterpret_cast<const void*>(addresses[0]))) {
        warps->busy.cycles += ub_cycles(*site, addresses);
      } else {
        serve_from_gm(*site, addresses, warp);
      }
      if (site->kind == Kind::kRead || site->returns) warp.cycles += cost::kThreadUbLatencyCycles;
    }
    site->code = nullptr;
    site->by_thread = site->by_warp = 0;
    site->requests.clear();
  }
  warps->used.clear();
  warps->slowest_warp_ns = std::max(warps->slowest_warp_ns, warp.total_ns());
}

double finish_simt_ns() {
  return cost::kSimtStartCycles / running->cycles_per_ns +
         std::max(std::exchange(warps->busy, {}).total_ns(),
                  std::exchange(warps->slowest_warp_ns, 0));
}

double finish_gm_atomics_ns() {
  double longest = 0;
  for (const auto& [line, ns] : std::exchange(warps->queue_ns, {})) longest = std::max(longest, ns);
  return longest + std::exchange(warps->gm_atomics, 0) * cost::kGmAtomicChipNs;
}

}  // namespace sim

// See counting/as.
extern "C" [[gnu::visibility("default"), gnu::flatten]] void sim_basic_block(
    uint32_t narrow, uint32_t wide, uint32_t narrow_divisions, uint32_t wide_divisions) {
  using namespace sim;
  // In a SIMD function the hardware handles loops and addressing, so they cost nothing.
  if (running == nullptr || running->unit == Unit::kSimd) return;
  const uint32_t instructions = narrow + wide * cost::kWideInstructions +
                                narrow_divisions * cost::kDivisionInstructions +
                                wide_divisions * cost::kWideDivisionInstructions;
  if (running->unit == Unit::kSimt) {
    visit(__builtin_return_address(0), Kind::kBlock).instructions = instructions;
  } else {
    spend_cycles(kScalar, instructions * cost::kScalarInstructionCycles);
  }
}
