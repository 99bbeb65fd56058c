// Double-buffered copies between GM and UB, at any alignment and length.
#pragma once

#include "ascend/tiling.h"
#include "kernel_operator.h"

namespace torch_ascend_ops::ascend {

template <typename T>
__aicore__ inline __ubuf__ T* ub_pointer(const AscendC::LocalTensor<uint8_t>& tensor) {
  return (__ubuf__ T*)tensor.GetPhyAddr();
}

__aicore__ inline AscendC::GlobalTensor<uint8_t> gm_bytes(GM_ADDR address, uint32_t bytes) {
  AscendC::GlobalTensor<uint8_t> tensor;
  tensor.SetGlobalBuffer(address, bytes);
  return tensor;
}

// Call fetch, use the tile in vector functions, then call release.
template <typename T>
class Inbound {
 public:
  __aicore__ inline void init(AscendC::TPipe& pipe, uint32_t tile) {
    pipe.InitBuffer(queue_, kBuffers, tile * sizeof(T));
  }

  // What follows the `count` elements in UB is garbage.
  __aicore__ inline __ubuf__ T* fetch(GM_ADDR array, uint64_t begin, uint32_t count) {
    const uint32_t bytes = count * sizeof(T);
    tile_ = queue_.AllocTensor<uint8_t>();
    AscendC::DataCopyPad(tile_, gm_bytes(array + begin * sizeof(T), bytes),
                         AscendC::DataCopyExtParams{1, bytes, 0, 0, 0},
                         AscendC::DataCopyPadExtParams<uint8_t>{false, 0, 0, 0});
    queue_.EnQue(tile_);
    tile_ = queue_.DeQue<uint8_t>();
    return ub_pointer<T>(tile_);
  }

  __aicore__ inline void release() { queue_.FreeTensor(tile_); }

 private:
  AscendC::TQue<AscendC::TPosition::VECIN, 1> queue_;
  AscendC::LocalTensor<uint8_t> tile_;
};

// Call reserve, fill the tile in vector functions, then call send.
template <typename T>
class Outbound {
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
    const uint32_t bytes = count * sizeof(T);
    queue_.EnQue(tile_);
    tile_ = queue_.DeQue<uint8_t>();
    AscendC::DataCopyPad(gm_bytes(array + begin * sizeof(T), bytes), tile_,
                         AscendC::DataCopyExtParams{1, bytes, 0, 0, 0});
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
