// The rules of ndtri that hold on every device.
#pragma once

#include "common/real_function.h"

namespace torch_ascend_ops::ndtri {

struct Ndtri : RealFunction<Ndtri> {
  static constexpr char kName[] = "ndtri";
  static constexpr char kBackwardName[] = "_ndtri_backward";
};

}  // namespace torch_ascend_ops::ndtri
