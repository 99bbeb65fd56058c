// at::parallel_for, for work that can take so long that the user may want to end it.
#pragma once

#include <c10/util/FunctionRef.h>

#include <cstdint>

namespace torch_ascend_ops {

// Takes the work done since its last call, in units of very roughly 0.01 to 1 ns. Once it returns
// false, the loop that was given it should return.
using GoOn = c10::function_ref<bool(int64_t work)>;

// Calls body(begin, end, go_on) on torch's thread pool, and throws what Host::check_interrupt does.
void interruptible_for(int64_t count, int64_t grain,
                       c10::function_ref<void(int64_t, int64_t, GoOn)> body);

}  // namespace torch_ascend_ops
