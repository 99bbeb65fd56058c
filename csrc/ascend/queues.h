// Double-buffered copies between GM and UB, at any alignment and length.
#pragma once

#include "ascend/tiling.h"
#include "kernel_operator.h"

namespace torch_ascend_ops::ascend {

template <typename T>
__aicore__ inline __ubuf__ T* ub_pointer(const AscendC::LocalTensor<uint8_t>& tensor) {
  return (__ubuf__ T*)tensor.GetPhyAddr();
}

__aicore__ inline AscendC::GlobalTensor<uint8_t> gm_bytes(GM_ADDR address) {
  AscendC::GlobalTensor<uint8_t> tensor;
  tensor.SetGlobalBuffer(address);
  return tensor;
}

template <typename T>
__aicore__ inline __ubuf__ T* allocate(AscendC::TPipe& pipe, uint32_t count) {
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return ub_pointer<T>(buffer.Get<uint8_t>());
}

// Makes the second pipe named in Event wait for all work issued so far to the first.
template <AscendC::HardEvent Event>
__aicore__ inline void order_pipes(AscendC::TPipe& pipe) {
  const auto id = pipe.FetchEventID(Event);
  AscendC::SetFlag<Event>(id);
  AscendC::WaitFlag<Event>(id);
}

__aicore__ inline uint32_t lesser(uint64_t a, uint32_t b) {
  return a < b ? static_cast<uint32_t>(a) : b;
}

constexpr uint32_t kBlockBytes = 32;

constexpr uint32_t kMaxRowsPerCopy = 4095;

// A strided copy, in elements. In UB each row starts on a 32-byte boundary.
struct Rows {
  template <typename T>
  __aicore__ inline uint32_t bytes() const {
    return length * sizeof(T);
  }
  template <typename T>
  __aicore__ inline int64_t gm_gap() const {
    return count == 1 ? 0 : (gm_pitch - length) * sizeof(T);
  }
  template <typename T>
  __aicore__ inline int64_t ub_gap() const {
    return (ub_pitch - length) * sizeof(T) / kBlockBytes;
  }

  uint32_t count;
  uint32_t length;
  uint64_t gm_pitch;
  uint32_t ub_pitch;
};

// Call fetch, use the tile in vector functions, then call release.
template <typename T>
class InputQueue {
 public:
  __aicore__ inline void init(AscendC::TPipe& pipe, uint32_t tile, uint8_t buffers = kBuffers) {
    pipe.InitBuffer(queue_, buffers, tile * sizeof(T));
  }

  // See Chip::overflows_l2.
  __aicore__ inline void bypass_l2(bool bypasses) { bypasses_l2_ = bypasses; }

  // What follows the `count` elements in UB is garbage.
  __aicore__ inline __ubuf__ T* fetch(GM_ADDR array, uint64_t begin, uint32_t count) {
    return copy(array, begin, {1, count, count, count}, 0);
  }

  // Each row is followed by zeros up to a whole 32-bit word, and then by garbage.
  __aicore__ inline __ubuf__ T* fetch_rows(GM_ADDR array, uint64_t begin, const Rows& rows) {
    return copy(array, begin, rows, (4 - rows.bytes<T>() % 4) % 4);
  }

  __aicore__ inline void release() { queue_.FreeTensor(tile_); }

 private:
  __aicore__ inline __ubuf__ T* copy(GM_ADDR array, uint64_t begin, const Rows& rows,
                                     uint8_t zeros) {
    tile_ = queue_.AllocTensor<uint8_t>();
    AscendC::GlobalTensor<uint8_t> from = gm_bytes(array + begin * sizeof(T));
    if (bypasses_l2_) from.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
    AscendC::DataCopyPad(
        tile_, from,
        AscendC::DataCopyExtParams{static_cast<uint16_t>(rows.count), rows.bytes<T>(),
                                   rows.gm_gap<T>(), rows.ub_gap<T>(), 0},
        AscendC::DataCopyPadExtParams<uint8_t>{zeros > 0, 0, zeros, 0});
    queue_.EnQue(tile_);
    tile_ = queue_.DeQue<uint8_t>();
    return ub_pointer<T>(tile_);
  }

  AscendC::TQue<AscendC::TPosition::VECIN, 1> queue_;
  AscendC::LocalTensor<uint8_t> tile_;
  bool bypasses_l2_ = false;
};

// Call reserve, fill the tile in vector functions, then call send.
template <typename T>
class OutputQueue {
 public:
  __aicore__ inline void init(AscendC::TPipe& pipe, uint32_t tile) {
    pipe.InitBuffer(queue_, kBuffers, tile * sizeof(T));
  }

  __aicore__ inline __ubuf__ T* reserve() {
    tile_ = queue_.AllocTensor<uint8_t>();
    return ub_pointer<T>(tile_);
  }

  // Exactly `count` elements reach GM, so vector functions may fill whole registers.
  __aicore__ inline void send(GM_ADDR array, uint64_t begin, uint32_t count) {
    send_rows(array, begin, {1, count, count, count});
  }

  __aicore__ inline void send_rows(GM_ADDR array, uint64_t begin, const Rows& rows) {
    queue_.EnQue(tile_);
    tile_ = queue_.DeQue<uint8_t>();
    AscendC::DataCopyPad(
        gm_bytes(array + begin * sizeof(T)), tile_,
        AscendC::DataCopyExtParams{static_cast<uint16_t>(rows.count), rows.bytes<T>(),
                                   rows.ub_gap<T>(), rows.gm_gap<T>(), 0});
    queue_.FreeTensor(tile_);
  }

 private:
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> queue_;
  AscendC::LocalTensor<uint8_t> tile_;
};

// Walks through this core's tiles: for (TileCursor at(tiles); at.count > 0; at.advance()).
class TileCursor {
 public:
  __aicore__ inline explicit TileCursor(const Tiles& tiles)
      : begin(AscendC::GetBlockIdx() * tiles.per_core), count(0), tile_(tiles.tile) {
    end_ = begin + tiles.per_core < tiles.count ? begin + tiles.per_core : tiles.count;
    advance();
  }

  __aicore__ inline void advance() {
    begin += count;
    count = end_ - begin < tile_ ? static_cast<uint32_t>(end_ - begin) : tile_;
  }

  // How many registers of `lanes` elements cover the tile.
  __aicore__ inline uint16_t registers(uint32_t lanes) const { return (count + lanes - 1) / lanes; }

  uint64_t begin;
  uint32_t count;

 private:
  uint32_t tile_;
  uint64_t end_;
};

}  // namespace torch_ascend_ops::ascend
