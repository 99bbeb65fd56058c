// Kernels that do the work of the vendor's measured samples. `measured_kernels KIND NUMBERS...
// [vector]` runs one and prints its modelled nanoseconds. measured.py has the published times.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "ascend/launch.h"
#include "ascend/queues.h"
#include "ascend/registers.h"
#include "costs.h"
#include "measured_softmax.h"
#include "simt_api/common_functions.h"
#include "simt_api/device_atomic_functions.h"
#include "simt_api/device_functions.h"
#include "simt_api/math_functions.h"

using namespace AscendC;
using namespace torch_ascend_ops::ascend;

extern "C" void sim_visit_counters(void (*visit)(const char* name, int64_t value));

constexpr uint32_t kAllUb = 216 << 10;

template <typename T, bool Returns>
__simt_vf__ void add_one(T* targets, uint32_t first_thread, uint32_t last_target) {
  const auto before = asc_atomic_add(targets + ((first_thread + threadIdx.x) & last_target), T{1});
  if (Returns) [[maybe_unused]]
    volatile T used = before;
}

template <typename T, bool Returns>
void gm_atomic_kernel(GM_ADDR out, uint32_t threads, uint32_t targets) {
  const uint32_t first_thread = GetBlockIdx() * threads;
  const uint32_t last_target = targets == threads * GetBlockNum() ? UINT32_MAX : targets - 1;
  asc_vf_call<add_one<T, Returns>>(dim3(threads), (T*)out, first_thread, last_target);
}

__simt_vf__ void clear_word(uint32_t* word) {
  *word = 0;
}

__simt_vf__ void add_word(uint32_t* total, uint32_t* word) {
  asc_atomic_add(total, *word);
}

template <bool Returns>
void ub_atomic_kernel(GM_ADDR out, uint32_t threads) {
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 4);
  uint32_t* const word = ub_pointer<uint32_t>(buffer.Get<uint8_t>());
  asc_vf_call<clear_word>(dim3(1), word);
  asc_vf_call<add_one<uint32_t, Returns>>(dim3(threads), word, 0u, 0u);
  if (GetBlockNum() > 1) asc_vf_call<add_word>(dim3(1), (uint32_t*)out, word);
}

__simt_vf__ void nothing() {}

void empty_kernel() {
  asc_vf_call<nothing>(dim3(2048));
}

void gelu(Floats& x, Reg::MaskReg& mask) {
  Floats y;
  Reg::Mul(y, x, x, mask);
  Reg::Mul(y, y, x, mask);
  Reg::Muls(y, y, 0.044715f, mask);
  Reg::Add(y, y, x, mask);
  Reg::Muls(y, y, -1.595769f, mask);
  Reg::Exp(y, y, mask);
  Reg::Adds(y, y, 1.0f, mask);
  Reg::Div(x, x, y, mask);
}

void bell_curve(Floats& x, Reg::MaskReg& mask) {
  Reg::Adds(x, x, 1.0f, mask);
  Reg::Mul(x, x, x, mask);
  Reg::Muls(x, x, -0.5f, mask);
  Reg::Adds(x, x, 2.0f, mask);
  Reg::Exp(x, x, mask);
}

template <auto... Steps>
void one_loop(Floats& x, float* out, float* input, uint32_t count) {
  for (uint16_t i = 0; count > 0; ++i) {
    Reg::MaskReg mask = Reg::UpdateMask<float>(count);
    Reg::LoadAlign(x, input + i * kLanes<float>);
    (Steps(x, mask), ...);
    Reg::StoreAlign(out + i * kLanes<float>, x, mask);
  }
}

enum Work { kGelu, kLongGelu, kSplitGelu, kDivide, kMultiply, kAdd, kMod, kStridedMod };

__simd_vf__ void gelu_loops(float* out, float* input, uint32_t count, int work) {
  Floats x;
  if (work == kLongGelu) return one_loop<gelu, bell_curve>(x, out, input, count);
  one_loop<gelu>(x, out, input, count);
  if (work == kSplitGelu) one_loop<bell_curve>(x, out, out, count);
}

// The sample adds float16, which has the cost of float32 byte for byte.
__simd_vf__ void add(float* out, float* first, float* second, uint32_t count) {
  Floats x, y;
  for (uint16_t i = 0; count > 0; ++i) {
    Reg::MaskReg mask = Reg::UpdateMask<float>(count);
    Reg::LoadAlign(x, first + i * kLanes<float>);
    Reg::LoadAlign(y, second + i * kLanes<float>);
    Reg::Add(x, x, y, mask);
    Reg::StoreAlign(out + i * kLanes<float>, x, mask);
  }
}

__simt_vf__ void divide(uint32_t* out, uint32_t* input, uint32_t divisor, bool by_multiplying) {
  const uint32_t i = threadIdx.x, x = input[i];
  out[i] = by_multiplying ? (x + __umulhi(x, divisor)) >> (divisor % 32) : x / divisor;
}

__simt_vf__ void floor_mod(int32_t* out, int32_t* x, int32_t* y, uint32_t count, uint32_t apart) {
  const uint32_t step = apart == 1 ? 1024 : 1, first = threadIdx.x * apart;
  const uint32_t end = apart == 1 ? count : first + apart;
  for (uint32_t i = first; i < end; i += step) {
    const int32_t divisor = y[i], rest = x[i] % divisor;
    out[i] = rest != 0 && (rest ^ divisor) < 0 ? rest + divisor : rest;
  }
}

// Each block takes `count` words of each array through UB.
void tiled_kernel(GM_ADDR out, GM_ADDR first, GM_ADDR second, int work, uint32_t count,
                  uint32_t tile, uint8_t buffers) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inbound[2];
  TQue<TPosition::VECOUT, 1> outbound;
  for (auto& queue : inbound) pipe.InitBuffer(queue, buffers, 4 * tile);
  pipe.InitBuffer(outbound, buffers, 4 * tile);
  const int inputs = work >= kAdd ? 2 : 1;
  const uint64_t block = GetBlockIdx();
  for (uint32_t done = 0; done < count; done += tile) {
    const uint32_t words = std::min(tile, count - done), bytes = 4 * words;
    const uint64_t offset = 4 * (block * count + done);
    LocalTensor<uint8_t> in[2];
    for (int i = 0; i < inputs; ++i) {
      in[i] = inbound[i].AllocTensor<uint8_t>();
      DataCopyPad(in[i], gm_bytes((i == 0 ? first : second) + offset), {1, bytes, 0, 0, 0}, {});
      inbound[i].EnQue(in[i]);
      in[i] = inbound[i].DeQue<uint8_t>();
    }
    auto result = outbound.AllocTensor<uint8_t>();
    const auto on = [&](auto type, auto call) {
      using T = decltype(type);
      call(ub_pointer<T>(result), ub_pointer<T>(in[0]), ub_pointer<T>(in[1]));
    };
    if (work == kAdd) {
      on(0.f, [&](auto z, auto x, auto y) { asc_vf_call<add>(z, x, y, words); });
    } else if (work >= kMod) {
      const uint32_t apart = work == kMod ? 1 : words / 1024;
      on(0, [&](auto z, auto x, auto y) {
        asc_vf_call<floor_mod>(dim3(1024), z, x, y, words, apart);
      });
    } else if (work >= kDivide) {
      on(0u, [&](auto z, auto x, auto) {
        asc_vf_call<divide>(dim3(words), z, x, 7u, work == kMultiply);
      });
    } else {
      on(0.f, [&](auto z, auto x, auto) { asc_vf_call<gelu_loops>(z, x, words, work); });
    }
    for (int i = 0; i < inputs; ++i) inbound[i].FreeTensor(in[i]);
    outbound.EnQue(result);
    result = outbound.DeQue<uint8_t>();
    DataCopyPad(gm_bytes(out + offset), result, {1, bytes, 0, 0, 0});
    outbound.FreeTensor(result);
  }
}

// Each block copies in `bytes`, `piece` at a time.
void copy_kernel(GM_ADDR input, uint32_t bytes, uint32_t piece) {
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, bytes);
  input += GetBlockIdx() * bytes;
  for (uint32_t i = 0; i < bytes; i += piece)
    DataCopyPad(buffer.Get<uint8_t>()[i], gm_bytes(input + i), {1, piece, 0, 0, 0}, {});
}

void direct_mod_kernel(int32_t* out, int32_t* x, int32_t* y, uint32_t count) {
  const uint64_t at = GetBlockIdx() * count;
  asc_vf_call<floor_mod>(dim3(1024), out + at, x + at, y + at, count, 1u);
}

__simt_vf__ void gather(uint32_t* out, uint32_t* table, uint32_t* indices, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += 2048) out[i] = table[indices[i]];
}

void gather_kernel(uint32_t* out, uint32_t* table, uint32_t* indices, uint32_t count) {
  const uint64_t at = GetBlockIdx() * count;
  asc_vf_call<gather>(dim3(std::min(count, 2048u)), out + at, table, indices + at, count);
}

constexpr uint32_t kBins = 100;

// Into a table for each warp.
__simt_vf__ void histogram(uint32_t* tables, float* values, uint32_t count, uint32_t threads) {
  for (uint32_t i = threadIdx.x; i < count; i += threads) {
    const float value = values[i];
    if (value < 0 || value > 20) continue;
    const uint32_t bin = std::min<int32_t>(fdividef(value * kBins, 20), kBins - 1);
    asc_atomic_add(tables + threadIdx.x / 32 * kBins + bin, 1u);
  }
}

__simt_vf__ void add_tables(uint32_t* out, uint32_t* tables, uint32_t warps) {
  uint32_t sum = 0;
  for (uint32_t warp = 0; warp < warps; ++warp) sum += tables[warp * kBins + threadIdx.x];
  asc_atomic_add(out + threadIdx.x, sum);
}

void histogram_kernel(uint32_t* out, float* values, uint32_t count, uint32_t threads) {
  TPipe pipe;
  uint32_t* const tables = allocate<uint32_t>(pipe, 32 * kBins);
  fill_words(tables, 32 * kBins);
  asc_vf_call<histogram>(dim3(threads), tables, values + GetBlockIdx() * count, count, threads);
  asc_vf_call<add_tables>(dim3(kBins), out, tables, threads / 32);
}

// The steps of a sine and cosine, with arbitrary constants. A large angle is reduced by Payne and
// Hanek's method: its mantissa times 96 bits of 2 / pi, chosen by its exponent.
__simt_vf__ void sine_and_cosine(float* out, float* angles, uint32_t* digits, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += 512) {
    float x = angles[i];
    uint32_t quadrant;
    if (std::fabs(x) > 71476) {
      const uint32_t bits = __float_as_uint(x), exponent = (bits >> 23 & 255) - 127;
      const uint32_t *const from = digits + exponent / 32, shift = exponent % 32;
      const auto word = [&](int at) { return from[at] << shift | from[at + 1] >> (32 - shift); };
      const uint64_t mantissa = bits << 8 | 1u << 31;
      const uint64_t turns =
          (mantissa * word(0) << 32) + mantissa * word(1) + (mantissa * word(2) >> 32);
      quadrant = (turns + (uint64_t{1} << 61)) >> 62;
      const int64_t rest = turns - (uint64_t{quadrant} << 62), high = static_cast<float>(rest);
      const int64_t low = static_cast<float>(rest - high);
      x = (x < 0 ? -3e-19f : 3e-19f) * (high + low);
    } else {
      const float turns = std::fma(x, 0.6f, 0x1.8p23f);
      quadrant = __float_as_uint(turns);
      for (const float part : {1.5f, 3e-7f, 5e-15f}) x = std::fma(0x1.8p23f - turns, part, x);
    }
    const float y = x * x;
    const float cosine = 1 + y * (-0.5f + y * (0.04f + y * (-1e-3f + y * 2e-5f)));
    const float sine = x + x * y * (-0.2f + y * (8e-3f + y * (-2e-4f + y * 3e-6f)));
    const float sign = quadrant & 2 ? -1 : 1;
    out[i] = sign * (quadrant & 1 ? cosine : sine);
    out[count + i] = sign * (quadrant & 1 ? -sine : cosine);
  }
}

void sincos_kernel(float* out, float* angles, uint32_t* digits, uint32_t count) {
  const uint64_t at = GetBlockIdx() * count;
  asc_vf_call<sine_and_cosine>(dim3(512), out + 2 * at, angles + at, digits, count);
}

// Of the 32-bit values make(0), make(1), and so on.
template <typename Make>
GM_ADDR array_of(size_t words, Make make) {
  std::vector<decltype(make(0))> values(words);
  for (size_t i = 0; i < words; ++i) values[i] = make(i);
  void* device = nullptr;
  if (aclrtMalloc(&device, 4 * words, ACL_MEM_MALLOC_HUGE_FIRST) ||
      aclrtMemcpy(device, 4 * words, values.data(), 4 * words, ACL_MEMCPY_HOST_TO_DEVICE)) {
    std::exit(1);
  }
  return static_cast<GM_ADDR>(device);
}

// Of random words from 1 to `largest`.
GM_ADDR array(size_t words, uint32_t largest = 1000) {
  return array_of(words, [&](size_t) { return 1 + std::rand() % largest; });
}

// Whether to print the mean time that a core's vector pipe is busy, and not the launch's.
bool vector_time = false;

int64_t modelled_ns() {
  static int64_t ns;
  if (aclrtSynchronizeStream(nullptr) != ACL_SUCCESS) {
    std::puts(aclGetRecentErrMsg());
    std::exit(1);
  }
  sim_visit_counters([](const char* name, int64_t value) {
    if (name == std::string(vector_time ? "vector_ns" : "modelled_ns")) ns = value;
  });
  return ns;
}

template <typename Kernel, typename... Arguments>
double timed(Kernel kernel, uint32_t blocks, Arguments... arguments) {
  const int64_t before = modelled_ns();
  ASCEND_LAUNCH(kernel, blocks, kAllUb, nullptr, arguments...);
  return (modelled_ns() - before) / (vector_time ? std::min(blocks, 64u) : 1.0);
}

double run(const std::string& kind, const std::vector<uint32_t>& n) {
  using namespace sim::cost;
  const uint32_t blocks = n[0];
  const double as_pure_simt = kPureSimtLaunchNs - kLaunchNs - kSimtStartCycles / cycles_per_ns(64);
  if (kind == "empty") return timed(empty_kernel, blocks);
  if (kind == "gm_atomic") {  // Blocks, threads, targets, bits, whether the result is used.
    const auto kernel =
        n[3] == 32 ? n[4] ? gm_atomic_kernel<uint32_t, true> : gm_atomic_kernel<uint32_t, false>
        : n[4]     ? gm_atomic_kernel<uint64_t, true>
                   : gm_atomic_kernel<uint64_t, false>;
    return timed(kernel, blocks, array(2 * n[2]), n[1], n[2]) + as_pure_simt;
  }
  if (kind == "ub_atomic") {  // Blocks, threads, whether the result is used.
    return timed(n[2] ? ub_atomic_kernel<true> : ub_atomic_kernel<false>, blocks, array(1), n[1]) +
           as_pure_simt;
  }
  if (kind == "softmax_by_sweeps")
    return timed(softmax::kernel<1>, blocks, softmax::kBySweeps, true);
  if (kind == "softmax" || kind == "long_softmax") {  // Blocks, rows at once, whether masks change.
    return timed(n[1] == 1 ? softmax::kernel<1> : softmax::kernel<2>, blocks,
                 kind == "softmax" ? softmax::kShortRows : softmax::kLongRows, n[2] != 0);
  }
  if (kind == "histogram") {  // Blocks, threads.
    constexpr uint32_t kValues = 1'000'000;
    const auto values = array_of(kValues, [](size_t) { return 20.0f * std::rand() / RAND_MAX; });
    return timed(histogram_kernel, blocks, (uint32_t*)array(kBins), (float*)values,
                 kValues / blocks, n[1]) +
           as_pure_simt;
  }
  if (kind == "sincos") {
    constexpr uint32_t kCount = 8192;
    const auto angles = array_of(blocks * kCount, [](size_t i) { return 1.2f * i; });
    return timed(sincos_kernel, blocks, (float*)array(2 * blocks * kCount), (float*)angles,
                 (uint32_t*)array(8), kCount) +
           as_pure_simt;
  }
  const size_t words = size_t{blocks} * n[1];
  if (kind == "gather") {  // Blocks, words in each, words in the table.
    return timed(gather_kernel, blocks, (uint32_t*)array(words), (uint32_t*)array(n[2]),
                 (uint32_t*)array(words, n[2] - 1), n[1]);
  }
  // The rest: blocks, words in each, and how many times more the sample has. Its time is found
  // from the growth between half of these words and all of them.
  const auto scaled = [&](auto time) {
    const double whole = time(n[1]);
    return n[2] == 1 ? whole : whole + 2 * (n[2] - 1) * (whole - time(n[1] / 2));
  };
  GM_ADDR const out = array(words);
  GM_ADDR const x = array(words);
  GM_ADDR const y = array(words);
  if (kind == "copy")  // Bytes in a piece.
    return scaled([&](uint32_t count) { return timed(copy_kernel, blocks, x, 4 * count, n[3]); });
  if (kind == "direct_mod") {
    return scaled([&](uint32_t count) {
      return timed(direct_mod_kernel, blocks, (int32_t*)out, (int32_t*)x, (int32_t*)y, count);
    });
  }
  const char* const kNames[] = {"gelu",     "long_gelu", "split_gelu", "divide",
                                "multiply", "add",       "mod",        "strided_mod"};
  const int work = std::find(std::begin(kNames), std::end(kNames), kind) - kNames;
  return scaled([&](uint32_t count) {  // Words in a tile, buffers.
    return timed(tiled_kernel, blocks, out, x, y, work, count, n[3], uint8_t(n[4]));
  });
}

int main(int count, char** arguments) {
  if (aclInit(nullptr) || aclrtSetDevice(0)) return 1;
  std::vector<uint32_t> numbers;
  vector_time = arguments[count - 1] == std::string("vector");
  for (int i = 2; i < count - vector_time; ++i) numbers.push_back(std::atoi(arguments[i]));
  std::printf("%.0f\n", run(arguments[1], numbers));
}
