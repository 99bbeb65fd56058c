#include "npu/accelerate.h"

#include <torch/library.h>

#include "common/operator.h"

namespace torch_ascend_ops::npu {
namespace {

// Stock operators that torch_npu would send to the CPU, each with ours of the same arguments.
constexpr std::pair<const char*, const char*> kServed[] = {
    {"special_erfcx", "erfcx"},
    {"special_log_ndtr", "log_ndtr"},
    {"special_ndtri", "ndtri"},
};

// Redispatching skips our autograd and autocast, which the stock operator has already been through.
struct Redirect : c10::OperatorKernel {
  explicit Redirect(const std::string& name) : ours(find_operator(name)) {}

  void operator()(const c10::OperatorHandle&, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
    ours.redispatchBoxed(keys, stack);
  }

  c10::OperatorHandle ours;
};

}  // namespace

void accelerate_torch(bool enabled) {
  static std::optional<torch::Library> library;
  if (!enabled) return library.reset();
  if (library) return;
  library.emplace(torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__);
  for (const auto& [stock, ours] : kServed) {
    for (const std::string overload : {"", ".out"}) {
      library->impl((stock + overload).c_str(), torch::CppFunction::makeFromBoxedFunctor(
                                                    std::make_unique<Redirect>(ours + overload)));
    }
  }
}

}  // namespace torch_ascend_ops::npu
