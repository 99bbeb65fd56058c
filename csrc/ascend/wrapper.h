// The two phases of an aclnn function, as described in include/ascend/aclnn.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "ascend/target.h"
#include "ascend/tiling.h"
#include "include/ascend/aclnn.h"

namespace torch_ascend_ops::ascend {

struct Tensor {
  uint64_t bytes() const { return count * element_size; }

  uint8_t* data;
  aclDataType dtype;
  uint64_t element_size;
  std::vector<int64_t> shape;
  uint64_t count;
  uint64_t span;  // Elements from the first to the last, with any gaps.
};

// A tensor of two dimensions, whose rows are contiguous.
struct Matrix : Tensor {
  uint64_t rows() const { return shape[0]; }
  uint64_t row_bytes() const { return shape[1] * element_size; }

  // The row stride in elements. 0 if there is only one row, or it is broadcast.
  uint64_t pitch;
};

// A tensor of three dimensions: matrices that start `batch_pitch` elements apart. `pitch` is as
// for a Matrix.
struct Batch : Tensor {
  uint64_t batch_pitch, pitch;
};

// The executor: everything that phase two needs. It holds addresses, not descriptors.
struct Plan {
  uint64_t workspace_bytes = 0;
  std::function<void(uint8_t* workspace, aclrtStream stream)> launch;  // Empty if there is no work.
};

// On failure these throw, which ends the current phase with the matching status code.
void require(bool valid);
void require_not_null(const void* pointer);
void require_no_overlap(const Tensor& out, const Tensor& input);
// Requires equal shapes, and either exact aliasing or no overlap.
void require_elementwise(const Tensor& out, const Tensor& input);

Tensor read_tensor(const aclTensor* descriptor);
Matrix read_matrix(const aclTensor* descriptor);
Batch read_batch(const aclTensor* descriptor);

template <typename Kind, size_t Size>
Kind require_dtype(Kind tensor, const aclDataType (&accepted)[Size]) {
  require(std::find(std::begin(accepted), std::end(accepted), tensor.dtype) != std::end(accepted));
  return tensor;
}

template <size_t Size>
Tensor read_tensor(const aclTensor* descriptor, const aclDataType (&accepted)[Size]) {
  return require_dtype(read_tensor(descriptor), accepted);
}

template <size_t Size>
Matrix read_matrix(const aclTensor* descriptor, const aclDataType (&accepted)[Size]) {
  return require_dtype(read_matrix(descriptor), accepted);
}

inline std::vector<Tensor> read_tensors(std::initializer_list<const aclTensor*> descriptors,
                                        aclDataType dtype) {
  std::vector<Tensor> tensors;
  for (const aclTensor* each : descriptors) tensors.push_back(read_tensor(each, {dtype}));
  return tensors;
}

// Places arrays in a workspace, each at the start of a cache line.
class Layout {
 public:
  uint64_t add(uint64_t bytes) {
    const uint64_t offset = round_up(bytes_, 128);
    bytes_ = offset + bytes;
    return offset;
  }

  uint64_t bytes() const { return bytes_; }

 private:
  uint64_t bytes_ = 0;
};

// Calls make_plan(Word()) for the unsigned integer of `bytes` bytes.
template <typename MakePlan>
Plan plan_for_width(uint64_t bytes, MakePlan make_plan) {
  if (bytes == 1) return make_plan(uint8_t());
  if (bytes == 2) return make_plan(uint16_t());
  if (bytes == 4) return make_plan(uint32_t());
  return make_plan(uint64_t());
}

aclnnStatus prepare(uint64_t* workspace_size, aclOpExecutor** executor,
                    const std::function<Plan(const Chip&)>& make_plan);
aclnnStatus execute(void* workspace, uint64_t workspace_size, aclOpExecutor* executor,
                    aclrtStream stream);

}  // namespace torch_ascend_ops::ascend

// Phase two is the same for every operator.
#define DEFINE_PHASE_TWO(Name)                                                              \
  aclnnStatus aclnn##Name##Custom(void* workspace, uint64_t workspaceSize,                  \
                                  aclOpExecutor* executor, aclrtStream stream) {            \
    return ::torch_ascend_ops::ascend::execute(workspace, workspaceSize, executor, stream); \
  }
