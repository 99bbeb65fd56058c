// The part of Ascend C that the kernels use: tensors, queues, copies and flags.
#pragma once

#include "sim/language.h"
#include "sim/reg.h"

struct dim3;
enum pipe_t { PIPE_ALL };

template <auto Function, typename... Arguments,
          typename = std::enable_if_t<!(std::is_same_v<Arguments, dim3> || ...)>>
void asc_vf_call(Arguments... arguments) {
  (sim::check_vf_argument(arguments, false), ...);
  sim::run_simd(sim::callback([&] { Function(arguments...); }));
}

namespace AscendC {

namespace Std {
using std::conditional;
}

inline int64_t GetBlockIdx() {
  return sim::block_index();
}

inline int64_t GetBlockNum() {
  return sim::block_count();
}

template <int8_t First, int8_t Last>
int64_t GetCtrlSpr() {
  static_assert(First == 60 && Last == 60, "not simulated");
  return sim::global_saturation();
}

template <int8_t First, int8_t Last>
void SetCtrlSpr(int64_t value) {
  static_assert(First == 60 && Last == 60, "not simulated");
  sim::global_saturation() = value != 0;
}

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };

template <typename T>
struct GlobalTensor {
  void SetGlobalBuffer(T* address, uint64_t /*count*/ = 0) { data = address; }
  T GetValue(uint64_t i) const { return data[i]; }
  void SetL2CacheHint(CacheMode mode) { bypasses_l2 = mode == CacheMode::CACHE_MODE_DISABLE; }

  T* data = nullptr;
  bool bypasses_l2 = false;
};

template <typename T>
struct LocalTensor {
  uint64_t GetPhyAddr() const { return reinterpret_cast<uint64_t>(buffer.begin); }
  T GetValue(uint32_t i) const { return reinterpret_cast<T*>(buffer.begin)[i]; }
  void SetValue(uint32_t i, T value) const { reinterpret_cast<T*>(buffer.begin)[i] = value; }
  LocalTensor operator[](uint32_t offset) const {
    const uint32_t bytes = offset * sizeof(T);
    return {{buffer.begin + bytes, buffer.bytes - bytes}};
  }

  sim::Buffer buffer;
};

enum class TPosition { VECIN, VECOUT, VECCALC };

template <TPosition Position, int32_t Depth>
struct TQue {
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return {sim::alloc_tensor(id)};
  }
  template <typename T>
  void EnQue(const LocalTensor<T>& tensor) {
    sim::enqueue_tensor(id, tensor.buffer);
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return {sim::dequeue_tensor(id)};
  }
  template <typename T>
  void FreeTensor(LocalTensor<T>& tensor) {
    sim::free_tensor(id, tensor.buffer);
  }

  int id = -1;
};

template <TPosition Position>
struct TBuf {
  template <typename T>
  LocalTensor<T> Get() {
    return {buffer};
  }

  sim::Buffer buffer;
};

enum class HardEvent {
  S_MTE3 = sim::kScalar * sim::kPipes + sim::kCopyOut,
  S_V = sim::kScalar * sim::kPipes + sim::kVector,
  V_S = sim::kVector * sim::kPipes + sim::kScalar,
  MTE2_V = sim::kCopyIn * sim::kPipes + sim::kVector,
  V_MTE3 = sim::kVector * sim::kPipes + sim::kCopyOut,
};

template <HardEvent Event>
void SetFlag(int32_t id) {
  sim::set_flag(sim::Pipe(int(Event) / sim::kPipes), sim::Pipe(int(Event) % sim::kPipes), id);
}

template <HardEvent Event>
void WaitFlag(int32_t id) {
  sim::wait_flag(sim::Pipe(int(Event) / sim::kPipes), sim::Pipe(int(Event) % sim::kPipes), id);
}

// A no-op, so that no kernel can rely on it to order its copies.
template <pipe_t Pipe>
void PipeBarrier() {}

struct TPipe {
  TPipe() { sim::open_pipe(); }
  ~TPipe() { sim::close_pipe(); }

  template <TPosition Position, int32_t Depth>
  void InitBuffer(TQue<Position, Depth>& queue, uint8_t buffers, uint32_t bytes) {
    static_assert(Position != TPosition::VECCALC, "not simulated");
    queue.id = Position == TPosition::VECIN
                   ? sim::create_queue(sim::kCopyIn, sim::kVector, Depth, buffers, bytes)
                   : sim::create_queue(sim::kVector, sim::kCopyOut, Depth, buffers, bytes);
  }
  template <TPosition Position>
  void InitBuffer(TBuf<Position>& buffer, uint32_t bytes) {
    buffer.buffer = sim::allocate_ub(bytes);
  }
  int8_t FetchEventID(HardEvent) { return 0; }
};

struct DataCopyExtParams {
  uint16_t blockCount;
  uint32_t blockLen;
  int64_t srcStride;
  int64_t dstStride;
  uint32_t rsv;
};

template <typename T>
struct DataCopyPadExtParams {
  bool isPad;
  uint8_t leftPadding;
  uint8_t rightPadding;
  T paddingValue;
};

template <typename T>
void DataCopyPad(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                 const DataCopyExtParams& copy, const DataCopyPadExtParams<T>& pad) {
  if (pad.leftPadding != 0 || (pad.rightPadding != 0 && (!pad.isPad || pad.paddingValue != 0)))
    sim::fault("this padding is not simulated");
  sim::copy_in(to.buffer.begin, reinterpret_cast<const uint8_t*>(from.data),
               {copy.blockCount, copy.blockLen, copy.srcStride, copy.dstStride,
                uint32_t{sizeof(T)} * pad.rightPadding},
               from.bypasses_l2);
}

template <typename T>
void SetAtomicAdd() {
  sim::set_copy_atomic(sim::type_of<T>());
}

inline void DisableDmaAtomic() {
  sim::clear_copy_atomic();
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from,
                 const DataCopyExtParams& copy) {
  sim::copy_out(reinterpret_cast<uint8_t*>(to.data), from.buffer.begin,
                {copy.blockCount, copy.blockLen, copy.dstStride, copy.srcStride, 0});
}

}  // namespace AscendC
