#include "composed/integers.h"

namespace torch_ascend_ops::composed {
namespace {

c10::ScalarType signed_dtype(int64_t bytes) {
  return bytes == 1 ? at::kChar : bytes == 2 ? at::kShort : bytes == 4 ? at::kInt : at::kLong;
}

// A cast to a half type goes through float32. Rounding to odd there makes the second rounding
// right.
at::Tensor round_to_odd(const at::Tensor& sums) {
  const at::Tensor nearest = sums.to(at::kFloat), bits = nearest.view(at::kInt);
  const at::Tensor exact = sums.abs(), rounded = nearest.abs().to(sums.scalar_type());
  const at::Tensor outwards = exact.gt(rounded).to(at::kInt).sub_(exact.lt(rounded).to(at::kInt));
  return bits.add(outwards.masked_fill_(bits.bitwise_and(1).ne(0), 0)).view(at::kFloat);
}

}  // namespace

void narrow_into(const at::Tensor& out, const at::Tensor& sums) {
  const c10::ScalarType to = out.scalar_type(), from = sums.scalar_type();
  if (kIntegers.contains(to)) {
    // CANN does not say whether a narrowing cast wraps.
    const c10::ScalarType dtype = signed_dtype(out.element_size());
    const bool narrows = out.element_size() < sums.element_size();
    out.view(dtype).copy_(narrows ? parts_of(sums, dtype).select(-1, 0) : sums);
  } else if (from == at::kDouble && kHalves.contains(to)) {
    out.copy_(round_to_odd(sums));
  } else if (kIntegers.contains(from) && to == at::kBFloat16) {  // float16 ends below 2^24.
    out.copy_(round_to_odd(sums.to(at::kLong)));
  } else {
    out.copy_(sums);
  }
}

}  // namespace torch_ascend_ops::composed
