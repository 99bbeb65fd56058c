// The two phases of a stand-in aclnn operator.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "internal.h"
#include "nnopbase/descriptors.h"

namespace sim {

using Work = std::function<void()>;

// The work must hold copies of its descriptors: the caller destroys them before it runs.
inline aclnnStatus plan(uint64_t* workspace_size, aclOpExecutor** executor, Work work) {
  if (!workspace_size || !executor) return kNullPointer;
  *workspace_size = 0;
  *executor = reinterpret_cast<aclOpExecutor*>(new Work(std::move(work)));
  return ACL_SUCCESS;
}

inline aclnnStatus launch(aclOpExecutor* executor, aclrtStream stream) {
  if (!executor) return kNullPointer;
  const std::unique_ptr<Work> work(reinterpret_cast<Work*>(executor));
  return guarded(kRuntimeError, [&] { enqueue(stream, std::move(*work)); });
}

}  // namespace sim
