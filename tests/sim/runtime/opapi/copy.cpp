// The aclnn operators that torch_npu's own copy_ calls.
#include <cstring>

#include "opapi/elements.h"
#include "opapi/executor.h"

namespace {

// Rewrites `from` to have the given shape, if it broadcasts to it.
bool broadcast(aclTensor& from, const std::vector<int64_t>& shape) {
  if (from.shape.size() > shape.size()) return false;
  const size_t new_axes = shape.size() - from.shape.size();
  from.shape.insert(from.shape.begin(), new_axes, 1);
  from.strides.insert(from.strides.begin(), new_axes, 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (from.shape[axis] == shape[axis]) continue;
    if (from.shape[axis] != 1) return false;
    from.shape[axis] = shape[axis];
    from.strides[axis] = 0;
  }
  return true;
}

void copy(const aclTensor& to, const aclTensor& from) {
  sim::Cursor target(to), source(from);
  const int64_t size = sim::element_size(to.dtype);
  for (int64_t left = sim::product(to.shape); left > 0; --left) {
    if (to.dtype == from.dtype) {
      std::memmove(target.next(), source.next(), size);
    } else {
      sim::store(to.dtype, target.next(), sim::load(from.dtype, source.next()));
    }
  }
  sim::count_copy(to, from);
}

void join(const aclTensor& out, const aclTensor& real, const aclTensor& imaginary) {
  sim::Cursor target(out), reals(real), imaginaries(imaginary);
  for (int64_t left = sim::product(out.shape); left > 0; --left) {
    sim::store(out.dtype, target.next(),
               {sim::load(real.dtype, reals.next()).real(),
                sim::load(imaginary.dtype, imaginaries.next()).real()});
  }
}

}  // namespace

extern "C" {

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor* to, const aclTensor* from,
                                             uint64_t* workspace_size, aclOpExecutor** executor) {
  if (!to || !from) return sim::kNullPointer;
  aclTensor source = *from;
  if (!broadcast(source, to->shape)) {
    return sim::fail(sim::kInvalidParameter, "the source does not broadcast to the destination");
  }
  return sim::plan(workspace_size, executor, [target = *to, source] { copy(target, source); });
}

aclnnStatus aclnnInplaceCopy(void*, uint64_t, aclOpExecutor* executor, aclrtStream stream) {
  return sim::launch(executor, stream);
}

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* from, aclDataType, aclTensor* to,
                                      uint64_t* workspace_size, aclOpExecutor** executor) {
  return aclnnInplaceCopyGetWorkspaceSize(to, from, workspace_size, executor);
}

aclnnStatus aclnnCast(void*, uint64_t, aclOpExecutor* executor, aclrtStream stream) {
  return sim::launch(executor, stream);
}

// Used to copy from a conjugated view.
aclnnStatus aclnnComplexGetWorkspaceSize(const aclTensor* real, const aclTensor* imaginary,
                                         aclTensor* out, uint64_t* workspace_size,
                                         aclOpExecutor** executor) {
  if (!real || !imaginary || !out) return sim::kNullPointer;
  if (real->shape != out->shape || imaginary->shape != out->shape) return sim::kInvalidParameter;
  return sim::plan(workspace_size, executor, std::bind(join, *out, *real, *imaginary));
}

aclnnStatus aclnnComplex(void*, uint64_t, aclOpExecutor* executor, aclrtStream stream) {
  return sim::launch(executor, stream);
}
}
