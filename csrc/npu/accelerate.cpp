#include "npu/accelerate.h"

#include <ATen/native/TypeProperties.h>
#include <ATen/ops/full.h>
#include <c10/core/GradMode.h>
#include <torch/library.h>

#include "ascend/acl_dtypes.h"
#include "common/operator.h"
#include "npu/routing.h"

namespace torch_ascend_ops::npu {
namespace {

using torch::jit::Stack;
using Names = std::pair<const char*, const char*>;

// Stock operators that torch_npu would send to the CPU, each with ours of the same arguments. Torch
// builds their other forms (new result, in place, method, aliases) on these.
constexpr Names kServed[] = {
    {"digamma.out", "digamma.out"},
    {"igamma.out", "gammainc.out"},
    {"igammac.out", "gammaincc.out"},
    {"lgamma.out", "gammaln.out"},
    {"polygamma.out", "polygamma.out"},
    {"special_entr.out", "entr.out"},
    {"special_erfcx.out", "erfcx.out"},
    {"special_log_ndtr.out", "log_ndtr.out"},
    {"special_ndtri.out", "ndtri.out"},
    {"special_xlog1py.out", "xlog1py.out"},
    {"_dirichlet_grad", "_torch_ascend_samplers::dirichlet_gradient"},
    {"_sample_dirichlet", "_torch_ascend_samplers::dirichlet"},
    {"_standard_gamma", "_torch_ascend_samplers::gamma"},
    {"_standard_gamma_grad", "_torch_ascend_samplers::gamma_gradient"},
    {"binomial", "_torch_ascend_samplers::binomial"},
    {"poisson", "_torch_ascend_samplers::poisson"},
};

// These get our derivatives too. Torch has none by the first argument, which Gamma.cdf needs.
constexpr Names kDifferentiated[] = {
    {"igamma", "gammainc"},
    {"igammac", "gammaincc"},
};

bool is_served(c10::ScalarType dtype) {
  return !dtype_obstacle(dtype, ascend::kRealDtypes);
}

// The tensors that a call reads.
class StockInputs {
 public:
  StockInputs(const c10::FunctionSchema& schema, Stack& stack) {
    c10::IValue* argument = &stack.back() + 1 - schema.arguments().size();
    for (const c10::Argument& parameter : schema.arguments()) {
      if (argument->isGenerator()) fits_ &= argument->toGenerator().device().is_privateuseone();
      if (argument->isTensor() && !parameter.is_out()) add(*argument);
      ++argument;
    }
  }

  bool can_be_served() const {
    return fits_ && device_ && is_served(at::native::result_type(promotion_)) && !chip_obstacle();
  }
  bool need_derivatives() const { return need_derivatives_; }

  // Torch lets numbers stand beside NPU tensors. A fill takes them there without a wait.
  void move_numbers() const {
    const c10::ScalarType dtype = at::native::result_type(promotion_);
    for (c10::IValue* number : numbers_) {
      *number =
          at::full({}, number->toTensor().to(dtype).item(), at::dtype(dtype).device(*device_));
    }
  }

 private:
  void add(c10::IValue& argument) {
    const at::Tensor& tensor = argument.toTensor();
    promotion_ = at::native::update_result_type_state(tensor, promotion_);
    need_derivatives_ |= needs_derivative(&tensor);
    if (tensor.is_privateuseone()) {
      device_ = tensor.device();
      fits_ &= is_served(tensor.scalar_type());
    } else {
      numbers_.push_back(&argument);
      fits_ &= tensor.is_cpu() && tensor.dim() == 0 && !needs_derivative(&tensor);
    }
  }

  at::native::ResultTypeState promotion_;
  std::optional<c10::Device> device_;
  c10::SmallVector<c10::IValue*, 2> numbers_;
  bool fits_ = true, need_derivatives_ = false;
};

// Runs our operator where it can, and else whatever would have run without us.
class Redirect : public c10::OperatorKernel {
 public:
  Redirect(const c10::OperatorHandle& stock, c10::DispatchKey key, const char* ours)
      : ours_(find_operator(ours)),
        previous_(stock.getComputedKernelForDispatchKey(key)),
        differentiates_(key != c10::DispatchKey::PrivateUse1) {}

  void operator()(const c10::OperatorHandle& stock, c10::DispatchKeySet keys, Stack* stack) {
    // Below autograd, the stock operator has already seen to its derivatives.
    std::optional<c10::NoGradGuard> no_backward;
    std::optional<c10::AutoFwGradMode> no_forward;
    if (!differentiates_) no_backward.emplace(), no_forward.emplace(false);

    const StockInputs inputs(stock.schema(), *stack);
    if (!inputs.can_be_served() || (differentiates_ && !inputs.need_derivatives())) {
      return previous_.callBoxed(stock, keys, stack);
    }
    inputs.move_numbers();
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    ours_.redispatchBoxed(keys, stack);
  }

 private:
  c10::OperatorHandle ours_;
  c10::SafeKernelFunction previous_;
  bool differentiates_;
};

bool torch_npu_has(const std::string& name) {
  const auto has = [](const std::string& form) {
    const c10::OperatorHandle op = find_operator("aten::" + form);
    return op.hasKernelForDispatchKey(c10::DispatchKey::PrivateUse1) ||
           op.hasKernelForDispatchKey(c10::DispatchKey::AutogradPrivateUse1);
  };
  return has(name) || has(name.substr(0, name.find('.')));
}

}  // namespace

void accelerate_torch(bool enabled) {
  static std::optional<torch::Library> library;
  if (!enabled) return library.reset();
  if (library) return;

  // Ask before anything is registered, so that only torch_npu's kernels are found.
  std::vector<std::pair<c10::DispatchKey, Names>> wanted;
  for (const Names& names : kServed) {
    if (!torch_npu_has(names.first)) wanted.emplace_back(c10::DispatchKey::PrivateUse1, names);
  }
  for (const Names& names : kDifferentiated) {
    if (!torch_npu_has(c10::str(names.first, ".out"))) {
      wanted.emplace_back(c10::DispatchKey::AutogradPrivateUse1, names);
    }
  }
  library.emplace(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  for (const auto& [key, names] : wanted) {
    auto kernel = std::make_unique<Redirect>(find_operator(c10::str("aten::", names.first)), key,
                                             names.second);
    library->impl(
        names.first,
        torch::dispatch(key, torch::CppFunction::makeFromBoxedFunctor(std::move(kernel))));
  }
}

}  // namespace torch_ascend_ops::npu
