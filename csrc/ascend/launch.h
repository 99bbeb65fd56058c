// The only code that is not C++. `dynamic_ub_bytes` is all the UB that a kernel with SIMT code
// allocates, and 0 for any other.
#pragma once

#define ASCEND_LAUNCH(kernel, blocks, dynamic_ub_bytes, stream, ...) \
  kernel<<<blocks, dynamic_ub_bytes, stream>>>(__VA_ARGS__)
