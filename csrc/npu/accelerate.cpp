#include "npu/accelerate.h"

#include <ATen/ExpandUtils.h>
#include <c10/core/GradMode.h>
#include <torch/library.h>

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "include/special/functions.h"
#include "npu/routing.h"
#include "npu/stock_call.h"

namespace torch_ascend_ops::npu {
namespace {

using c10::DispatchKey;
using torch::jit::Stack;

// A stock operator that torch_npu would send to the CPU, and ours that takes the same arguments.
struct Served {
  std::string_view stock, ours, kernel;
  Integers integers;
};

// Unlike the other special functions, torch's igamma and igammac reject all-integer arguments.
constexpr Integers integer_rule(std::string_view stock) {
  return stock.starts_with("igamma") ? Integers::kOnlyWithFloats : Integers::kPromoted;
}

#define ENTRY(name, F, kind, stock, ...) {stock, #name, #name, integer_rule(stock)},
constexpr Served kSpecialFunctions[] = {SPECIAL_FUNCTIONS(ENTRY)};
#undef ENTRY

constexpr Served kSamplers[] = {
    {"_dirichlet_grad", "_torch_ascend_samplers::dirichlet_gradient", "sample_dirichlet",
     Integers::kRefused},
    {"_sample_dirichlet", "_torch_ascend_samplers::dirichlet", "sample_dirichlet",
     Integers::kRefused},
    {"_standard_gamma", "_torch_ascend_samplers::gamma", "sample_gamma", Integers::kRefused},
    {"_standard_gamma_grad", "_torch_ascend_samplers::gamma_gradient", "sample_gamma",
     Integers::kRefused},
    {"binomial", "_torch_ascend_samplers::binomial", "sample_binomial", Integers::kRefused},
    {"cauchy_", "_torch_ascend_samplers::cauchy", "sample_cauchy", Integers::kRefused},
    {"poisson", "_torch_ascend_samplers::poisson", "sample_poisson", Integers::kRefused},
};

struct Route {
  Integers integers;
  c10::OperatorHandle ours;
  c10::SafeKernelFunction previous;  // What would have run without us.
};

// The dispatcher takes no lock for a call, so another thread may be mid-call while its table
// changes. Our kernels are therefore stateless and never removed. They look up their route in these
// maps, which are complete before the first kernel is registered, and are never freed.
template <DispatchKey Key>
auto& routes = *new std::unordered_map<c10::OperatorHandle, Route>();
std::atomic<bool> is_enabled = false;
std::set<std::string> served_names;

template <DispatchKey Key>
void serve(const c10::OperatorHandle& stock, c10::DispatchKeySet keys, Stack* stack) {
  constexpr bool kDifferentiates = Key == DispatchKey::AutogradPrivateUse1;
  const Route& route = routes<Key>.at(stock);
  if (is_enabled) {
    // Below autograd, the stock operator has already recorded its derivatives.
    std::optional<c10::NoGradGuard> no_backward;
    std::optional<c10::AutoFwGradMode> no_forward;
    if (!kDifferentiates) no_backward.emplace(), no_forward.emplace(false);

    const StockCall call(stock.schema(), *stack, route.integers);
    if (call.can_be_served() && (!kDifferentiates || call.needs_derivatives())) {
      at::Tensor result = call.run(route.ours, keys);
      torch::jit::drop(*stack, stock.schema().arguments().size());
      return stack->push_back(std::move(result));
    }
  }
  route.previous.callBoxed(stock, keys, stack);
}

template <DispatchKey Key>
void add_route(const c10::OperatorHandle& stock, const Served& served, const char* overload = "") {
  served_names.emplace(served.stock);
  routes<Key>.emplace(stock, Route{served.integers, find_operator(c10::str(served.ours, overload)),
                                   stock.getComputedKernelForDispatchKey(Key)});
}

// The overloads and in-place variant that this torch has. Methods and aliases call these.
std::vector<c10::OperatorHandle> forms_of(const Served& served) {
  constexpr std::pair<const char*, const char*> kForms[] = {
      {"", ""}, {"_", ""}, {"", "out"}, {"", "self_scalar"}, {"", "other_scalar"}};
  std::vector<c10::OperatorHandle> forms;
  for (const auto& [suffix, overload] : kForms) {
    const c10::OperatorName name(c10::str("aten::", served.stock, suffix), overload);
    if (const auto form = c10::Dispatcher::singleton().findSchema(name)) forms.push_back(*form);
  }
  return forms;
}

bool has_npu_kernel(const c10::OperatorHandle& op) {
  return op.hasKernelForDispatchKey(DispatchKey::PrivateUse1) ||
         op.hasKernelForDispatchKey(DispatchKey::AutogradPrivateUse1);
}

// The meta kernel of any sampler. Without one, torch.compile cannot trace a dynamic shape.
void broadcast_empty(const c10::OperatorHandle& op, Stack* stack) {
  const Stack arguments = torch::jit::pop(*stack, op.schema().arguments().size());
  c10::SymDimVector shape;
  for (const c10::IValue& argument : arguments) {
    if (argument.isTensor())
      shape = at::infer_size_symdimvector(shape, argument.toTensor().sym_sizes());
  }
  stack->push_back(at::empty_symint(shape, arguments[0].toTensor().options()));
}

template <auto Kernel>
void register_kernel(const c10::OperatorHandle& op, DispatchKey key) {
  static auto& library =
      *new torch::Library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  library.impl(toString(op.operator_name()).c_str(),
               torch::dispatch(key, torch::CppFunction::makeFromBoxedFunction<Kernel>()));
}

template <DispatchKey Key>
void register_routes() {
  for (const auto& [stock, route] : routes<Key>) register_kernel<serve<Key>>(stock, Key);
}

void register_kernels() {
  for (const Served& served : kSpecialFunctions) {
    if (served.stock.empty() || left_out_reason(served.kernel)) continue;
    const auto forms = forms_of(served);
    if (std::ranges::any_of(forms, has_npu_kernel)) continue;
    for (const c10::OperatorHandle& form : forms) {
      add_route<DispatchKey::PrivateUse1>(form, served, form.schema().is_mutable() ? ".out" : "");
      if (form.schema().overload_name() != "out")
        add_route<DispatchKey::AutogradPrivateUse1>(form, served);
    }
  }
  for (const Served& served : kSamplers) {
    const c10::OperatorHandle stock = find_operator(c10::str("aten::", served.stock));
    if (!has_npu_kernel(stock) && !left_out_reason(served.kernel))
      add_route<DispatchKey::PrivateUse1>(stock, served);
    if (!stock.hasKernelForDispatchKey(DispatchKey::Meta))
      register_kernel<broadcast_empty>(stock, DispatchKey::Meta);
  }
  register_routes<DispatchKey::PrivateUse1>();
  register_routes<DispatchKey::AutogradPrivateUse1>();
}

}  // namespace

std::set<std::string> accelerate_torch(bool enabled) {
  static std::once_flag registered;
  if (enabled) std::call_once(registered, register_kernels);
  is_enabled = enabled;
  return enabled && !chip_fallback_reason() ? served_names : std::set<std::string>();
}

}  // namespace torch_ascend_ops::npu
