#include "ops/bincount/aclnn.h"

#include "ascend/launch.h"
#include "ascend/wrapper.h"
#include "ops/bincount/ascend_kernel.h"
#include "ops/bincount/device_dtypes.h"
#include "ops/bincount/limits.h"

using namespace torch_ascend_ops::ascend;
using namespace torch_ascend_ops::bincount;

namespace {

Encoding encoding_of(const Tensor& tensor) {
  const Encoding bytes = tensor.element_size;
  switch (tensor.dtype) {
    case ACL_INT8:
    case ACL_INT16:
    case ACL_INT32:
    case ACL_INT64:
      return bytes | kSigned;
    case ACL_BF16:
      return bytes | 7 << kFractionBitsShift;
    case ACL_FLOAT16:
      return bytes | 10 << kFractionBitsShift;
    case ACL_FLOAT:
      return bytes | 23 << kFractionBitsShift;
    default:
      return bytes;
  }
}

// One pass over the ids.
struct Scatter {
  template <Pass P>
  void launch(aclrtStream stream, uint8_t* result, uint8_t* scales = nullptr,
              int32_t precision = 0) const {
    ASCEND_LAUNCH(scatter_kernel<P>, tiling.cores, tiling.table_slots * kSlotBytes, stream, result,
                  ids, id_encoding, weights, weight_encoding, scales, precision, tiling);
  }

  uint8_t* ids;
  Encoding id_encoding;
  uint8_t* weights;
  Encoding weight_encoding;
  Tiling tiling;
};

template <Pass P>
Plan plan_integer_sums(const Tensor& out, const Scatter& scatter) {
  return {0, [=](uint8_t*, aclrtStream stream) {
            zero_async(out.data, out.count * out.element_size, stream);
            scatter.launch<P>(stream, out.data);
          }};
}

Plan plan_float_sums(const Chip& chip, const Tensor& out, const Scatter& scatter, uint64_t length) {
  // As many bits as leave room for the sum of `length` weights.
  int32_t precision = 62;
  for (; length > 0; length /= 2) --precision;
  const uint64_t bytes = out.count * (sizeof(uint64_t) + sizeof(uint32_t));
  return {bytes, [=](uint8_t* sums, aclrtStream stream) {
            uint8_t* const scales = sums + out.count * sizeof(uint64_t);
            zero_async(sums, bytes, stream);
            scatter.launch<kScale>(stream, scales);
            scatter.launch<kFixed>(stream, sums, scales, precision);
            ASCEND_LAUNCH(round_kernel, cores_for(chip, out.count), 0, stream, out.data, sums,
                          scales, scatter.weight_encoding, precision, out.count);
          }};
}

Plan plan_bincount(const Chip& chip, const Tensor& ids, const aclTensor* weight_descriptor,
                   size_t dim, const Tensor& out) {
  const Tensor weights =
      weight_descriptor ? read_tensor(weight_descriptor, kDeviceWeightDtypes) : ids;
  const bool is_float = encoding_of(weights) >> kFractionBitsShift != 0;
  const bool keeps_dtype = weight_descriptor && (is_float || weights.element_size >= 4);
  require(out.dtype == (keeps_dtype ? weights.dtype : ACL_INT64) && weights.shape == ids.shape);
  require(dim < ids.shape.size() && out.shape.size() == ids.shape.size() && out.count <= kMaxBins);
  uint64_t slabs = 1;
  uint64_t inner = 1;
  for (size_t d = 0; d < ids.shape.size(); ++d) {
    if (d == dim) continue;
    require(out.shape[d] == ids.shape[d]);
    (d < dim ? slabs : inner) *= ids.shape[d];
  }
  require_apart(out, ids);
  require_apart(out, weights);
  if (out.count == 0) return {};

  const uint64_t length = ids.shape[dim];
  const Scatter scatter{ids.data, encoding_of(ids), weights.data, encoding_of(weights),
                        make_tiling(chip, slabs, length, inner, out.shape[dim])};
  if (!weight_descriptor) return plan_integer_sums<kCount>(out, scatter);
  if (is_float) return plan_float_sums(chip, out, scatter, length);
  if (out.dtype == ACL_INT32) return plan_integer_sums<kSum32>(out, scatter);
  return plan_integer_sums<kSum64>(out, scatter);
}

}  // namespace

aclnnStatus aclnnBincountCustomGetWorkspaceSize(const aclTensor* input, const aclTensor* weights,
                                                int64_t dim, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    return plan_bincount(chip, read_tensor(input, kBoolAndIntegerDtypes), weights, dim,
                         read_tensor(out));
  });
}

DEFINE_PHASE_TWO(Bincount)

aclnnStatus aclnnBincountBinsCustomGetWorkspaceSize(const aclTensor* input, int64_t minlength,
                                                    aclTensor* out, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor) {
  return prepare(workspaceSize, executor, [&](const Chip& chip) {
    const Tensor ids = read_tensor(input, kBoolAndIntegerDtypes);
    const Tensor bins = read_tensor(out, {ACL_INT64});
    require(bins.count == 1 && minlength >= 0);
    require_apart(bins, ids);
    return Plan{0, [=](uint8_t*, aclrtStream stream) {
                  zero_async(bins.data, sizeof(int64_t), stream);
                  ASCEND_LAUNCH(bins_kernel, cores_for(chip, ids.count), kBinsKernelUbBytes, stream,
                                bins.data, ids.data, encoding_of(ids),
                                static_cast<uint64_t>(minlength), ids.count);
                }};
  });
}

DEFINE_PHASE_TWO(BincountBins)
