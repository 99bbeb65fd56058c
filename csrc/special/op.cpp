// Defines the value and gradient operators of every special function.
#include <cfloat>

#include "common/definition.h"
#include "cpu/fill_blocks.h"
#include "special/cpu/kernel.h"
#include "special/derivatives.h"

namespace torch_ascend_ops::special {

// A second derivative (`curvature`) calls the operators through these.

template <typename F, typename... Arguments>
TensorLanes value_of(Traits<F>, const Arguments&... arguments) {
  return {Operators<F>::Value::call(arguments...)};
}

template <typename F, int Tensor, typename... Arguments>
TensorLanes gradient_of(Traits<F>, By<Tensor>, const Arguments&... arguments) {
  if constexpr (Traits<F>::kTensors == 1) {
    return {Operators<F>::Gradient::call(arguments...)};
  } else {
    return {Operators<F>::Gradient::call(arguments..., Tensor)};
  }
}

namespace {

constexpr int64_t kElementsPerThread = 8192;
constexpr int64_t kSlowElementsPerThread = 1024;

void fill_with(void (*evaluate)(const Run&), const at::Tensor& out, const Operands& operands,
               int64_t per_thread) {
  const auto order = memory_order(out);
  const auto dtype = out.scalar_type(), working = working_dtype(operands.tensors, dtype);
  c10::SmallVector<at::Tensor, kMaxInputs> changed;
  c10::SmallVector<BlockReader, kMaxInputs> readers;
  uint32_t wide_inputs = 0;
  for (const at::Tensor* input : operands.tensors) {
    // The kernel itself widens a half type, a block at a time.
    const auto wanted = input->scalar_type() == dtype ? dtype : working;
    if (wanted != dtype) wide_inputs |= 1 << readers.size();
    if (input->scalar_type() != wanted || input->sizes() != out.sizes()) {
      const bool fits_out = operands.tensors.size() == 1 && wanted == dtype;
      input =
          &changed.emplace_back(fits_out ? out.copy_(*input) : input->to(wanted).expand_as(out));
    }
    readers.emplace_back(*input, order);
  }
  fill_blocks(
      out, readers, per_thread, c10::elementSize(working), /*any_length=*/true,
      [&](void* to, const Tile& tile) {
        Block scratch[kMaxInputs];
        const void* from[kMaxInputs];
        for (size_t i = 0; i < readers.size(); ++i) from[i] = readers[i].read(tile, scratch[i]);
        evaluate({dtype, operands.wrt, int32_t(operands.n), tile.count(), to, from, wide_inputs});
      });
}

// Where every input repeats along a dimension, computes one slice and copies it to the others.
void fill_distinct(void (*evaluate)(const Run&), const at::Tensor& out, const Operands& operands,
                   int64_t per_thread) {
  constexpr int64_t kFewElements = 8192, kFewRepeats = 15;  // These do not repay the extra calls.
  for (int64_t dim = -1; dim >= -out.dim() && out.numel() > kFewElements; --dim) {
    const auto repeats = [&](const at::Tensor* x) {
      return x->dim() < -dim || x->size(dim) == 1 || x->stride(dim) == 0;
    };
    if (out.size(dim) <= kFewRepeats || !std::ranges::all_of(operands.tensors, repeats)) continue;
    at::Tensor slices[kMaxInputs];
    Operands sliced = operands;
    for (size_t i = 0; i < operands.tensors.size(); ++i) {
      const at::Tensor& x = *operands.tensors[i];
      sliced.tensors[i] = &(slices[i] = x.dim() < -dim ? x : x.narrow(dim, 0, 1));
    }
    const at::Tensor slice = out.new_empty(out.narrow(dim, 0, 1).sizes());
    fill_distinct(evaluate, slice, sliced, per_thread);
    out.copy_(slice);
    return;
  }
  fill_with(evaluate, out, operands, per_thread);
}

// Returns function(n, x...) or function(x...), whichever F takes.
template <typename F, typename Function>
auto with_arguments(int64_t n, at::TensorList x, Function function) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    if constexpr (Traits<F>::kHasInt) {
      return function(n, TensorLanes{x[I]}...);
    } else {
      return function(TensorLanes{x[I]}...);
    }
  }(std::make_index_sequence<Traits<F>::kTensors>());
}

template <typename F>
at::Tensor gradient(int64_t by, In grad, int64_t n, at::TensorList x) {
  return with_wrt<F, 0>(by, [&](auto i) {
    return with_arguments<F>(n, x, [&](const auto&... arguments) {
      return gradient_of(Traits<F>(), By<i>(), grad, arguments...).tensor;
    });
  });
}

template <typename F, int I, int J, typename... Arguments>
Factors<TensorLanes> curvature_or_error(By<I> i, By<J> j, const Arguments&... arguments) {
  if constexpr (requires { F::curvature(i, j, arguments...); }) {
    return F::curvature(i, j, arguments...);
  } else {
    const auto& names = Traits<F>::kArguments;
    C10_THROW_ERROR(NotImplementedError,
                    c10::str(Traits<F>::kName, ": there is no second derivative by ", names[I],
                             " and ", names[J]));
  }
}

template <typename F>
Factors<TensorLanes> curvature(int64_t first, int64_t second, In a, In b, int64_t n,
                               at::TensorList x) {
  return with_wrt<F, 0>(first, [&](auto i) {
    return with_wrt<F, i>(second, [&](auto j) {
      return with_arguments<F>(n, x, [&](const auto&... arguments) {
        return curvature_or_error<F>(By<i>(), By<j>(), TensorLanes{a}, TensorLanes{b},
                                     arguments...);
      });
    });
  });
}

template <typename F>
int64_t derivatives_id() {
  static const int64_t number = add_derivatives({gradient<F>, curvature<F>});
  return number;
}

std::string parameters(c10::ArrayRef<const char*> names, bool has_int, bool is_gradient) {
  std::vector<std::string> all(is_gradient, "Tensor grad");
  for (const char* name : names) {
    all.push_back(c10::str(has_int && name == names[0] ? "int " : "Tensor ", name));
  }
  if (is_gradient && names.size() - has_int > 1) all.push_back("int by");
  return c10::Join(", ", all);
}

[[maybe_unused]] int64_t for_autocast(int64_t n) {
  return n;
}
at::Tensor for_autocast(const at::Tensor& x) {
  return x.defined() && kHalves.contains(x.scalar_type()) ? x.to(at::kFloat) : x;
}

template <typename Op>
struct Kernels;

template <typename F, bool IsGradient, typename... Arguments>
struct Kernels<SpecialOp<F, IsGradient, Arguments...>> {
  using Op = SpecialOp<F, IsGradient, Arguments...>;

  static void fill(const at::Tensor& out, Arguments... arguments) {
    Operands operands = Op::operands(arguments...);
    if (F::kConverges) operands.n = out.scalar_type() == at::kDouble ? DBL_MANT_DIG : FLT_MANT_DIG;
    fill_distinct(CPU_KERNEL(evaluate<F>), out, operands,
                  F::kUseSimt ? kSlowElementsPerThread : kElementsPerThread);
  }

  static at::Tensor with_autograd(Arguments... arguments) {
    at::Tensor out = Op::call_below_autograd(arguments...);
    differentiate(derivatives_id<F>(), Op::operands(arguments...), out);
    return out;
  }

  static at::Tensor with_autocast(Arguments... arguments) {
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    return Op::call(for_autocast(arguments)...);
  }

  static void define(torch::Library& library) {
    derivatives_id<F>();
    Definition<Op, fill>::define(
        library, parameters(Traits<F>::kArguments, Traits<F>::kHasInt, IsGradient), with_autograd);
    if constexpr (!IsGradient) {
      for (const c10::DispatchKey key : c10::autocast_dispatch_keyset) {
        library.impl(Op::kName, key, with_autocast);
      }
    }
  }
};

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
#define ENTRY(name, F, ...)                \
  Kernels<Operators<F>::Value>::define(m); \
  Kernels<Operators<F>::Gradient>::define(m);
  SPECIAL_FUNCTIONS(ENTRY)
#undef ENTRY
}

}  // namespace torch_ascend_ops::special
