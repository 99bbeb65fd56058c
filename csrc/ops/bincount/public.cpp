// The public overloads of bincount. They find the number of bins, then call the operators of op.h.
#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/ops/_assert_async.h>
#include <ATen/ops/_local_scalar_dense.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>

#include "common/definition.h"
#include "ops/bincount/op.h"

namespace torch_ascend_ops::bincount {
namespace {

using Size = std::optional<c10::SymInt>;

void check_options(const at::Tensor& input, const Weights& weights, const c10::SymInt& minlength,
                   const Size& size, Dim dim, Dtype dtype) {
  check_inputs(input, weights, dim);
  sum_dtype(kBincount, natural_dtype(weights), dtype);
  check_not_negative(kBincount, "minlength", minlength);
  TORCH_CHECK_VALUE(minlength.maybe_as_int().value_or(0) <= kMaxBins, kBincount, ": minlength is ",
                    minlength, ", but the limit is ", kMaxBins, " bins");
  if (!size) return;
  TORCH_CHECK_VALUE(minlength.sym_eq(0).expect_true(__FILE__, __LINE__), kBincount,
                    ": minlength is ", minlength, ", but must be 0 when size is given");
  check_not_negative(kBincount, "size", *size);
}

void check_size(const at::Tensor& input, const at::Tensor& size) {
  check_ids(input);
  check_tensor(kBincount, {size, "size"}, Dtypes<int32_t, int64_t>());
  TORCH_CHECK_VALUE(size.dim() == 0, kBincount, ": size has shape ", size.sym_sizes(),
                    ", but must be an int or a 0-d tensor");
  TORCH_CHECK_VALUE(size.is_cpu() || size.device() == input.device(), kBincount, ": size is on ",
                    size.device(), ", but must be on the CPU or on the device of input, ",
                    input.device());
  TORCH_CHECK_VALUE(!size.key_set().has(c10::DispatchKey::FuncTorchBatched), kBincount,
                    ": size is batched, but must be the same for the whole batch");
}

Size read_size(const at::Tensor& input, const at::Tensor& size) {
  // torch.ops passes None to the tensor overloads as an undefined tensor.
  if (!size.defined()) return std::nullopt;
  check_size(input, size);
  if (!size.key_set().has(c10::DispatchKey::Python)) {
    BinsNeeded::check_capture(size.device());
    return size.item().toSymInt();
  }
  // Reading a partial DTensor would give only this rank's term. BinsNeeded forces the reduction.
  const at::Tensor one_more = BinsNeeded::call(size, 0);
  return at::_local_scalar_dense(one_more.sub(one_more.clamp(0, 1))).toSymInt();
}

at::Tensor count(const at::Tensor& input, const Weights& weights, c10::SymInt minlength, Size size,
                 Dim dim, Dtype dtype) {
  check_options(input, weights, minlength, size, dim, dtype);
  if (!size && !is_given(weights) && !dim && !dtype && !at::isTensorSubclassLike(input) &&
      !input.is_meta()) {
    return Unsized::call(input, minlength.expect_int());
  }
  return Bincount::call(input, weights, size ? *size : bins_for(input, minlength), dim, dtype);
}

bool is_traced() {
  return c10::impl::TorchDispatchModeTLS::get_mode(c10::impl::TorchDispatchModeKey::FAKE)
      .has_value();
}

// Tracing rejects an unbacked size that appears in no output, and cannot resize `out`. So take the
// number of bins from `out`, and assert at run time that it equals `needed`.
c10::SymInt bins_of(const at::Tensor& out, const at::Tensor& input, Dim dim,
                    const at::Tensor& needed) {
  check_dense(kBincount, {out, "out"});
  const int64_t along = counted_dim(input, dim).value_or(0);
  const c10::SymInt bins = along < out.dim() ? out.sym_size(along) : 0;
  at::_assert_async(needed.eq(bins),
                    "bincount: when traced, out must have as many bins as the result");
  return bins;
}

at::Tensor& count_out(const at::Tensor& input, const Weights& weights, c10::SymInt minlength,
                      Size size, Dim dim, at::Tensor& out, Dtype dtype) {
  check_options(input, weights, minlength, size, dim, dtype);
  dtype = sum_dtype_for(kBincount, natural_dtype(weights), dtype, out);
  if (!size) {
    size = is_traced() ? bins_of(out, input, dim, BinsNeeded::call(input, minlength))
                       : bins_for(input, minlength);
  }
  return Bincount::call_with_out(input, weights, *size, dim, dtype, out);
}

at::Tensor with_tensor_size(const at::Tensor& input, const Weights& weights, c10::SymInt minlength,
                            const at::Tensor& size, Dim dim, Dtype dtype) {
  return count(input, weights, minlength, read_size(input, size), dim, dtype);
}

at::Tensor& with_tensor_size_out(const at::Tensor& input, const Weights& weights,
                                 c10::SymInt minlength, const at::Tensor& size, Dim dim,
                                 at::Tensor& out, Dtype dtype) {
  if (!size.defined() || !is_traced()) {
    return count_out(input, weights, minlength, read_size(input, size), dim, out, dtype);
  }
  check_size(input, size);
  check_inputs(input, weights, dim);
  return count_out(input, weights, minlength, bins_of(out, input, dim, size), dim, out, dtype);
}

}  // namespace

c10::SymInt bins_for(const at::Tensor& input, const c10::SymInt& minlength) {
  if (input.sym_numel().maybe_as_int() == 0) return minlength;
  // While tracing, this gives an unbacked symbol. DTensor refuses item() in inference mode.
  c10::SymInt bins = at::_local_scalar_dense(BinsNeeded::call(input, minlength)).toSymInt();
  TORCH_CHECK_VALUE(bins.sym_ge(0).expect_true(__FILE__, __LINE__), kBincount,
                    ": input holds the id ", bins,
                    ", but ids must not be negative unless size is given");
  return bins;
}

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  const auto define = [&](const char* name, const char* size, const char* ending, auto kernel) {
    define_schema(m, name, "(Tensor input, Tensor? weights=None, SymInt minlength=0, *, ", size,
                  ", int? dim=None", ending);
    implement_composite(m, name, kernel);
    if (std::string_view(name).ends_with("out"))
      m.impl(name, c10::DispatchKey::Functionalize, kernel);
  };
  const char* const plain = ", ScalarType? dtype=None) -> Tensor";
  const char* const with_out = ", Tensor(a!) out, ScalarType? dtype=None) -> Tensor(a!)";
  // torch.ops tries overloads in this order, and would read any one-element tensor as an int.
  define("bincount.tensor_size", "Tensor size", plain, with_tensor_size);
  define("bincount.tensor_size_out", "Tensor size", with_out, with_tensor_size_out);
  define("bincount", "SymInt? size=None", plain, count);
  define("bincount.out", "SymInt? size=None", with_out, count_out);
}

}  // namespace torch_ascend_ops::bincount
