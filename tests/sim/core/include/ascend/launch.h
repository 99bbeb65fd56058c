// Stands in for csrc/ascend/launch.h, whose launch syntax g++ cannot parse.
#pragma once

#include "sim/language.h"

namespace sim {

template <typename... Parameters, typename... Arguments>
void launch_kernel(void (*kernel)(Parameters...), uint32_t blocks, uint32_t dynamic_ub_bytes,
                   void* stream, Arguments... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...),
                "kernel parameters must be plain data");
  static_assert((sizeof(Parameters) + ... + 0) <= 2624, "the runtime's argument slot is too small");
  launch(blocks, dynamic_ub_bytes, stream, [=] { kernel(arguments...); });
}

}  // namespace sim

#define ASCEND_LAUNCH(kernel, ...) ::sim::launch_kernel(kernel, __VA_ARGS__)
