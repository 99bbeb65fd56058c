// Each pipe has a clock. Work starts when its pipe is free, the scalar unit has reached it, and its
// dependencies are done. The two copy pipes split the core's share of GM's bandwidth.
#include <algorithm>
#include <cmath>
#include <queue>

#include "timing.h"

namespace sim {
namespace {

struct Interval {
  double begin, end;
};

struct Timeline {
  std::array<double, kPipes> free{}, done{};
  std::vector<Interval> idle{{0, HUGE_VAL}};  // When the path to GM is idle.
};

thread_local Timeline timeline;

double start_of_next(Pipe pipe) {
  return std::max(timeline.free[pipe], timeline.free[kScalar]);
}

// Copies arrive in program order, but one may run before an earlier one that is still waiting.
double transfer(double start, double ns) {
  constexpr size_t kRememberedGaps = 16;
  std::vector<Interval>& idle = timeline.idle;
  if (idle.size() > kRememberedGaps) idle.erase(idle.begin(), idle.end() - kRememberedGaps);
  for (auto gap = idle.begin();; ++gap) {
    const double begin = std::max(start, gap->begin), end = gap->end;
    if (begin >= end) continue;
    gap->end = begin;
    if (begin + ns <= end) {
      idle.insert(gap + 1, {begin + ns, end});
      std::erase_if(idle, [](const Interval& left) { return left.begin >= left.end; });
      return begin + ns;
    }
    ns -= end - begin;
  }
}

}  // namespace

void start_timeline() {
  timeline = {};
}

void finish_timeline() {
  running->block_ns[running->block] = std::ranges::max(timeline.done);
}

// Blocks are handed out in turn, each to the core that is free first.
double launch_ns() {
  std::priority_queue<double, std::vector<double>, std::greater<>> cores;
  for (uint32_t i = 0; i < chip().vector_cores; ++i) cores.push(0);
  double slowest = 0, dispatched = 0;
  for (const double ns : running->block_ns) {
    dispatched += cost::kBlockDispatchNs;
    const double end = std::max(cores.top(), dispatched) + ns;
    cores.pop();
    cores.push(end);
    slowest = std::max(slowest, end);
  }
  return cost::kLaunchNs +
         std::max({slowest, bytes_beyond_l2() / cost::kGmBytesPerNs, finish_gm_atomics_ns()});
}

void spend_ns(Pipe pipe, double ns) {
  if (pipe == kVector) running->vector_ns += ns;
  timeline.done[pipe] = timeline.free[pipe] = start_of_next(pipe) + ns;
}

void spend_cycles(Pipe pipe, double cycles) {
  spend_ns(pipe, cycles / running->cycles_per_ns);
}

void spend_on_copy(Pipe pipe, uint64_t lines) {
  timeline.free[pipe] = transfer(start_of_next(pipe) + cost::kCopyIssueNs,
                                 lines * cost::kLineBytes / core_share(cost::kGmBytesPerNs));
  timeline.done[pipe] = timeline.free[pipe] + cost::kCopyLatencyNs;
}

double done_at(Pipe pipe) {
  return std::max(timeline.done[pipe], start_of_next(pipe));
}

void wait_until(Pipe pipe, double ns) {
  timeline.free[pipe] = std::max(timeline.free[pipe], ns);
}

double core_share(double bytes_per_ns) {
  return std::min(cost::kCoreBytesPerNs,
                  bytes_per_ns / std::min(running->blocks, chip().vector_cores));
}

}  // namespace sim
