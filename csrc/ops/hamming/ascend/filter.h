// Which codes a search may return.
#pragma once

#include "ascend/registers.h"
#include "ascend/wrapper.h"

namespace torch_ascend_ops::hamming {

namespace Reg = AscendC::Reg;

struct Filter {
  ascend::Matrix mask;  // Empty if there is none.
  uint32_t max_distance;
};

// Of the lanes that are present, finds those with a distance below `limit` and a nonzero flag.
template <bool HasMask>
SIMD_CALLEE void apply_filter(Reg::MaskReg& qualifies, ascend::Words& distances, uint32_t limit,
                              __ubuf__ uint8_t* mask, Reg::MaskReg& present) {
  Reg::Compares<uint32_t, AscendC::CMPMODE::LT>(qualifies, distances, limit, present);
  if constexpr (HasMask) {
    ascend::Words flags;
    Reg::LoadAlign<uint8_t, Reg::LoadDist::DIST_UNPACK4_B8>((ascend::Bytes&)flags, mask);
    Reg::Compares<uint32_t, AscendC::CMPMODE::NE>(qualifies, flags, 0u, qualifies);
  }
}

}  // namespace torch_ascend_ops::hamming
