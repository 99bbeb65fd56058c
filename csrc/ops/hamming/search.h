// hamming_topk on the CPU.
#pragma once

#include <ATen/core/TensorBase.h>

namespace torch_ascend_ops::hamming {

// Fills the contiguous `distances` and `indices`, which are not empty.
void search(const at::TensorBase& distances, const at::TensorBase& indices,
            const at::TensorBase& queries, const at::TensorBase& database);

}  // namespace torch_ascend_ops::hamming
