// Tells the scalar unit which rows a list names, in any order and however often.
#pragma once

#include "ascend/queues.h"
#include "ascend/registers.h"
#include "simt_api/common_functions.h"
#include "simt_api/device_atomic_functions.h"

namespace torch_ascend_ops::apply_bitmask {

using ascend::kThreads;

// UB has a flag for this many rows at a time.
constexpr uint32_t kWindowRows = 8192;

struct Listing {
  uint64_t entries;
  uint64_t rows;  // No later row counts as listed.
  bool is_given, is_wide, is_in_place;
};

template <typename Index>
__simt_vf__ __launch_bounds__(kThreads) inline void flag_rows(__ubuf__ uint32_t* flags,
                                                              __gm__ Index* list, uint64_t entries,
                                                              uint64_t first, uint32_t count) {
  for (uint64_t i = threadIdx.x; i < entries; i += kThreads) {
    const uint64_t place = static_cast<uint64_t>(list[i]) - first;  // Huge if it is negative.
    if (place < count) asc_atomic_max(flags + place, 1u);
  }
}

class ListedRows {
 public:
  __aicore__ inline ListedRows(AscendC::TPipe& pipe, GM_ADDR list, const Listing& listing)
      : pipe_(pipe), list_(list), listing_(listing) {
    if (listing.is_given) flags_ = ascend::allocate<uint32_t>(pipe, kWindowRows);
  }

  // Ask in rising order.
  __aicore__ inline bool contains(uint64_t row) {
    if (!listing_.is_given) return true;
    if (row >= listing_.rows || listing_.entries == 0) return false;
    if (row >= first_ + count_) start_window(row);
    return flags_[row - first_] != 0;
  }

 private:
  __aicore__ inline void start_window(uint64_t row) {
    first_ = row;
    count_ = ascend::lesser(listing_.rows - row, kWindowRows);
    ascend::order_pipes<AscendC::HardEvent::S_V>(pipe_);
    ascend::fill_words(flags_, count_);
    if (listing_.is_wide) {
      asc_vf_call<flag_rows<int64_t>>(dim3(kThreads), flags_, (__gm__ int64_t*)list_,
                                      listing_.entries, first_, count_);
    } else {
      asc_vf_call<flag_rows<int32_t>>(dim3(kThreads), flags_, (__gm__ int32_t*)list_,
                                      listing_.entries, first_, count_);
    }
    ascend::order_pipes<AscendC::HardEvent::V_S>(pipe_);
  }

  AscendC::TPipe& pipe_;
  GM_ADDR list_;
  Listing listing_;
  __ubuf__ uint32_t* flags_ = nullptr;
  uint64_t first_ = 0;
  uint32_t count_ = 0;
};

}  // namespace torch_ascend_ops::apply_bitmask
