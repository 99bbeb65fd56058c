#include "python/direct_call.h"

#include <ATen/PythonTorchFunctionTLS.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/pybind.h>

#include "common/operator.h"

namespace torch_ascend_ops {
namespace {

bool push(torch::jit::Stack& stack, const c10::Type& type, PyObject* value) {
  switch (type.kind()) {
    case c10::TypeKind::TensorType:
      if (!THPVariable_CheckExact(value)) return false;
      stack.emplace_back(THPVariable_Unpack(value));
      return true;
    case c10::TypeKind::ScalarTypeType:
      if (!THPDtype_Check(value)) return false;
      stack.emplace_back(reinterpret_cast<THPDtype*>(value)->scalar_type);
      return true;
    case c10::TypeKind::SymIntType:
    case c10::TypeKind::IntType: {
      if (!PyLong_CheckExact(value)) return false;
      int overflow = 0;
      stack.emplace_back(static_cast<int64_t>(PyLong_AsLongLongAndOverflow(value, &overflow)));
      return overflow == 0;
    }
    case c10::TypeKind::OptionalType:
      if (value != Py_None) {
        return push(stack, *type.expectRef<c10::OptionalType>().getElementType(), value);
      }
      stack.emplace_back();
      return true;
    case c10::TypeKind::ListType: {  // Our schemas have lists of tensors alone.
      if (!PyList_CheckExact(value) && !PyTuple_CheckExact(value)) return false;
      c10::List<at::Tensor> tensors;
      tensors.reserve(PySequence_Fast_GET_SIZE(value));
      for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(value); ++i) {
        PyObject* const item = PySequence_Fast_GET_ITEM(value, i);
        if (!THPVariable_CheckExact(item)) return false;
        tensors.push_back(THPVariable_Unpack(item));
      }
      stack.emplace_back(std::move(tensors));
      return true;
    }
    default:
      return false;
  }
}

PyObject* call(PyObject* capsule, PyObject* const* values, Py_ssize_t count) {
  HANDLE_TH_ERRORS
  const auto& op = *static_cast<c10::OperatorHandle*>(PyCapsule_GetPointer(capsule, nullptr));
  const auto& parameters = op.schema().arguments();
  if (count != std::ssize(parameters) || at::impl::torch_function_mode_enabled()) Py_RETURN_NONE;
  torch::jit::Stack stack;
  stack.reserve(count);
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (!push(stack, *parameters[i].real_type(), values[i])) Py_RETURN_NONE;
  }
  {
    const pybind11::gil_scoped_release no_gil;
    op.callBoxed(stack);
  }
  if (stack.size() == 1) return THPVariable_Wrap(std::move(stack[0]).toTensor());
  return pybind11::make_tuple(stack[0].toTensor(), stack[1].toTensor()).release().ptr();
  END_HANDLE_TH_ERRORS
}

}  // namespace

pybind11::object make_direct_call(const std::string& name) {
  const auto function = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call));
  static PyMethodDef method{"direct_call", function, METH_FASTCALL, nullptr};
  const pybind11::capsule handle(new c10::OperatorHandle(find_operator(name)), [](void* held) {
    delete static_cast<c10::OperatorHandle*>(held);
  });
  return pybind11::reinterpret_steal<pybind11::object>(PyCFunction_New(&method, handle.ptr()));
}

}  // namespace torch_ascend_ops
