#include "calls.h"

#include <ATen/record_function.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>

#include <set>

#include "internal.h"

namespace {

thread_local int depth = 0;  // Of calls of our operators.

std::string name_of(c10::ScalarType dtype) {
  return std::string(c10::getDtypeNames(dtype).first);
}

void count_stock(const std::string& what) {
  sim::count(("stock " + what).c_str(), 1);
}

bool has_npu_input(const at::RecordFunction& call) {
  const c10::IValue& first = call.inputs()[0];
  if (first.isTensorList())
    return first.toListRef().size() > 0 && first.toListRef()[0].toTensor().is_privateuseone();
  return first.isTensor() && first.toTensor().is_privateuseone();
}

struct OurCall : at::ObserverContext {
  int64_t waits = sim::counter("host_waits");
};

std::unique_ptr<at::ObserverContext> enter(const at::RecordFunction& call) {
  const std::string_view name = call.name();
  if (depth > 0 && name == "aten::copy_") {
    const at::Tensor &to = call.inputs()[0].toTensor(), &from = call.inputs()[1].toTensor();
    if (to.is_privateuseone() && from.is_privateuseone() && to.dtype() != from.dtype())
      count_stock("cast " + name_of(from.scalar_type()) + " " + name_of(to.scalar_type()));
  }
  // These two read the number of bins, which is the one wait that the docs allow.
  if (!name.starts_with("torch_ascend_ops::") || name.ends_with("::bincount") ||
      name.ends_with("::_bincount_unsized"))
    return nullptr;
  // A mode's own calls are not the operator's. It will call the operator again, without itself.
  if (c10::impl::TorchDispatchModeTLS::stack_len() > 0) return nullptr;
  ++depth;
  sim::count("npu_calls", has_npu_input(call));
  return std::make_unique<OurCall>();
}

void leave(const at::RecordFunction&, at::ObserverContext* context) {
  if (context == nullptr) return;
  --depth;
  sim::count("waits_in_operators",
             sim::counter("host_waits") - static_cast<OurCall*>(context)->waits);
}

}  // namespace

void sim::record_stock_call(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments,
                            c10::ArrayRef<c10::IValue> results) {
  if (depth == 0) return;
  std::set<c10::ScalarType> dtypes;
  const auto add = [&](const c10::IValue& value) {
    if (value.isTensor() && value.toTensor().defined() && !value.toTensor().is_cpu())
      dtypes.insert(value.toTensor().scalar_type());
    if (value.isTensorList()) dtypes.insert(value.toTensorList().get(0).scalar_type());
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    const c10::Argument& parameter = op.schema().arguments()[i];
    const std::string& name = parameter.name();
    if (!parameter.is_out() && name != "index" && name != "mask" && name != "condition")
      add(arguments[i]);
  }
  // A sum is computed in the dtype of its result.
  if (dtypes.empty() || op.schema().name() == "aten::sum") add(results[0]);
  std::string name = op.schema().name().substr(sizeof("aten::") - 1);
  if (name.ends_with("_")) name.pop_back();
  for (const c10::ScalarType dtype : dtypes) count_stock(name + " " + name_of(dtype));
}

extern "C" void sim_record_stock_calls() {
  [[maybe_unused]] static const auto once =
      at::addGlobalCallback(at::RecordFunctionCallback(enter, leave).needsInputs(true));
}
