// The two sets of codes that both C functions take.
#pragma once

#include "ascend/wrapper.h"

namespace torch_ascend_ops::hamming {

using namespace ascend;

struct Codes {
  Codes(const aclTensor* first, const aclTensor* second)
      : a(read_tensor(first, kIntegerDtypes)), b(read_tensor(second, {a.dtype})) {
    require(a.shape.size() == 2 && b.shape.size() == 2);
    const uint64_t columns = a.shape[1];
    require(b.shape[1] == a.shape[1] && columns <= INT32_MAX / 8 / a.element_size);
    bytes = columns * a.element_size;
  }

  // Reads and checks an output matrix, which has a row for each code of `a`.
  Tensor read_result(const aclTensor* descriptor, aclDataType dtype) const {
    const Tensor out = read_tensor(descriptor, {dtype});
    require(out.shape.size() == 2 && out.shape[0] == a.shape[0]);
    require_no_overlap(out, a);
    require_no_overlap(out, b);
    return out;
  }

  Tensor a, b;
  uint32_t bytes;
};

}  // namespace torch_ascend_ops::hamming
