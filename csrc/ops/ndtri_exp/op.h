// The rules of ndtri_exp that hold on every device.
#pragma once

#include "common/real_function.h"

namespace torch_ascend_ops::ndtri_exp {

struct NdtriExp : RealFunction<NdtriExp> {
  static constexpr char kName[] = "ndtri_exp";
  static constexpr char kBackwardName[] = "_ndtri_exp_backward";
};

}  // namespace torch_ascend_ops::ndtri_exp
