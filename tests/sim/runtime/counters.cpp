// Named counters and settings, and the C functions through which Python reaches them.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "internal.h"

namespace {

using Values = std::map<std::string, int64_t, std::less<>>;

struct Tables {
  std::mutex mutex;
  Values counters{{"blocks", 0},           {"gm_bytes_past_l2", 0},
                  {"gm_bytes_read", 0},    {"gm_bytes_written", 0},
                  {"host_waits", 0},       {"launches", 0},
                  {"live_descriptors", 0}, {"modelled_ns", 0},
                  {"stock_add_n", 0},      {"tasks", 0},
                  {"vector_cycles", 0},    {"vector_ns", 0}};
  Values settings;
};

Tables& tables() {
  return sim::immortal<Tables>();
}

// Creating this file tells a test that a process which it started has launched a kernel.
const char* const launch_file = std::getenv("ASCEND_SIM_LAUNCH_FILE");

}  // namespace

void sim::count(const char* counter, int64_t amount) {
  const std::lock_guard lock(tables().mutex);
  int64_t& value = tables().counters[counter];
  if (launch_file && value == 0 && std::string_view(counter) == "launches") {
    const std::ofstream created(launch_file);
  }
  value += amount;
}

int64_t sim::counter(const char* name) {
  const std::lock_guard lock(tables().mutex);
  return tables().counters[name];
}

void sim::count_time(double ns) {
  count("modelled_ns", std::llround(ns));
}

int64_t sim::setting(const char* name) {
  const std::lock_guard lock(tables().mutex);
  const auto found = tables().settings.find(std::string_view(name));
  return found == tables().settings.end() ? 0 : found->second;
}

extern "C" void sim_visit_counters(void (*visit)(const char* name, int64_t value)) {
  std::unique_lock lock(tables().mutex);
  const Values counters = tables().counters;
  lock.unlock();  // Avoids deadlock: the visitor takes the GIL, whose holder may call count().
  for (const auto& [name, value] : counters) visit(name.c_str(), value);
}

extern "C" void sim_set_setting(const char* name, int64_t value) {
  const std::lock_guard lock(tables().mutex);
  tables().settings[name] = value;
}
