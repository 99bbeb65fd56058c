/* Reads every input and writes the output, with next to no arithmetic. Sizes are in 64-byte lines.
 */
#include <stddef.h>
#include <stdint.h>

typedef uint64_t Half __attribute__((vector_size(32), aligned(1)));

enum { kBlockLines = 64, kParallelLines = 2048 };

void plain_pass(const Half** inputs, const size_t* lines, size_t count, Half* out,
                size_t out_lines) {
  size_t total = out_lines;
  for (size_t k = 0; k < count; ++k) total += lines[k];
  const size_t blocks = total / kBlockLines + 1;
#pragma omp parallel for schedule(static) if (total > kParallelLines)
  for (size_t block = 0; block < blocks; block += 8) {
    const size_t next = block + 8 < blocks ? block + 8 : blocks;
    Half a = {0}, b = {0};
    for (size_t k = 0; k < count; ++k) {
      const size_t end = lines[k] * next / blocks;
      for (size_t i = lines[k] * block / blocks; i < end; ++i) {
        a |= inputs[k][2 * i];
        b |= inputs[k][2 * i + 1];
      }
    }
    __asm__ volatile("" : : "m"(a), "m"(b)); /* Keeps the reads when there is little to write. */
    const size_t end = out_lines * next / blocks;
    for (size_t i = out_lines * block / blocks; i < end; ++i) out[2 * i] = a, out[2 * i + 1] = b;
  }
}
