#include "npu/tensors.h"

#include "common/bit_rows.h"

namespace torch_ascend_ops::npu {

aclDataType acl_dtype(c10::ScalarType dtype) {
  constexpr std::pair<c10::ScalarType, aclDataType> kPairs[] = {
      {at::kBool, ACL_BOOL},     {at::kChar, ACL_INT8},     {at::kShort, ACL_INT16},
      {at::kInt, ACL_INT32},     {at::kLong, ACL_INT64},    {at::kByte, ACL_UINT8},
      {at::kUInt16, ACL_UINT16}, {at::kUInt32, ACL_UINT32}, {at::kUInt64, ACL_UINT64},
      {at::kHalf, ACL_FLOAT16},  {at::kBFloat16, ACL_BF16}, {at::kFloat, ACL_FLOAT}};
  for (const auto& [ours, theirs] : kPairs) {
    if (ours == dtype) return theirs;
  }
  return ACL_DT_UNDEFINED;
}

std::optional<at::Tensor> view_as_matrix(const at::Tensor& tensor) {
  const int64_t length = row_length(tensor);
  int64_t rows = 1, pitch = length;
  bool is_even = length < 2 || tensor.stride(-1) == 1;
  for (int64_t d = tensor.dim() - 2; d >= 0; --d) {
    if (tensor.size(d) == 1) continue;
    if (rows == 1) pitch = tensor.stride(d);
    is_even &= tensor.stride(d) == rows * pitch;
    rows *= tensor.size(d);
  }
  if (tensor.numel() > 0 && (!is_even || (pitch > 0 && pitch < length))) return std::nullopt;
  return tensor.dim() == 2 ? tensor : tensor.as_strided({rows, length}, {pitch, 1});
}

at::Tensor as_matrix(const at::Tensor& tensor) {
  const at::Tensor plain = in_base_format(tensor);
  const std::optional<at::Tensor> view = view_as_matrix(plain);
  return view ? *view : *view_as_matrix(plain.contiguous());
}

}  // namespace torch_ascend_ops::npu
