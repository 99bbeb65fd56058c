/* Reads every input and writes the output, with next to no arithmetic. Sizes are in vectors. */
#include <stddef.h>
#include <stdint.h>

typedef uint64_t Vector __attribute__((vector_size(32), aligned(1)));

enum { kStreams = 8, kStep = 4, kBlock = 256, kParallelVectors = 4096 };

/* Each of `count` inputs has `ratio` vectors for each of `length`. The output has at most `length`.
 */
void plain_pass(const Vector** inputs, size_t count, size_t length, size_t ratio, Vector* out,
                size_t out_length) {
#pragma omp parallel for schedule(static) if (count * length * ratio > kParallelVectors)
  for (size_t block = 0; block < length; block += kBlock) {
    const size_t end = block + kBlock < length ? block + kBlock : length;
    for (size_t first = 0; first < count; first += kStreams) {
      const size_t last = first + kStreams < count ? first + kStreams : count;
      for (size_t i = block; i + kStep <= end; i += kStep) {
        Vector sum[kStep] = {0};
        for (size_t k = first; k < last; ++k) {
          const Vector* from = inputs[k] + i * ratio;
          for (size_t r = 0; r < ratio; ++r, from += kStep) {
            for (int v = 0; v < kStep; ++v) sum[v] |= from[v];
          }
        }
        if (i + kStep <= out_length) {
          for (int v = 0; v < kStep; ++v) out[i + v] = sum[v];
        } else {
          const Vector all = sum[0] | sum[1] | sum[2] | sum[3];
          __asm__ volatile("" : : "m"(all)); /* Keeps the reads. */
        }
      }
    }
  }
}
