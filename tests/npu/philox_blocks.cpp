// philox_blocks COUNTER... KEY...: prints the block of four and two words, all in hexadecimal.
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "ascend/launch.h"
#include "samplers/ascend/philox.h"

using namespace torch_ascend_ops::samplers;

__simt_vf__ void print_block(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint64_t key) {
  const Block block = philox({a, b, c, d}, key);
  std::printf("%08x %08x %08x %08x", block.a, block.b, block.c, block.d);
}

void block_kernel(Block counter, uint64_t key) {
  asc_vf_call<print_block>(dim3{1}, counter.a, counter.b, counter.c, counter.d, key);
}

int main(int, char** arguments) {
  const auto word = [&](int i) -> uint32_t { return std::strtoul(arguments[i], nullptr, 16); };
  if (aclInit(nullptr) || aclrtSetDevice(0)) return 1;
  const Block counter{word(1), word(2), word(3), word(4)};
  ASCEND_LAUNCH(block_kernel, 1, 0, nullptr, counter, word(5) | uint64_t{word(6)} << 32);
  return aclrtSynchronizeStream(nullptr);
}
