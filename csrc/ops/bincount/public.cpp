// The overloads of bincount. They settle the number of bins.
#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/ops/_local_scalar_dense.h>

#include "cpu/definition.h"
#include "ops/bincount/op.h"

namespace torch_ascend_ops::bincount {
namespace {

using Size = std::optional<c10::SymInt>;

void check_options(const at::Tensor& input, const Weights& weights, const c10::SymInt& minlength,
                   const Size& size, Dim dim, Dtype dtype) {
  check_inputs(input, weights, dim);
  sum_dtype(kBincount, natural_dtype(weights), dtype);
  check_not_negative("minlength", minlength);
  TORCH_CHECK_VALUE(minlength.maybe_as_int().value_or(0) <= kMaxBins, kBincount, ": minlength is ",
                    minlength, ", but the limit is ", kMaxBins, " bins");
  if (!size) return;
  TORCH_CHECK_VALUE(minlength.sym_eq(0).expect_true(__FILE__, __LINE__), kBincount,
                    ": minlength is ", minlength, ", but must be 0 when size is given");
  check_not_negative("size", *size);
}

c10::SymInt settle_bins(const at::Tensor& input, const c10::SymInt& minlength, const Size& size) {
  if (size) return *size;
  if (input.sym_numel().maybe_as_int() == 0) return minlength;
  // While tracing, this gives an unbacked symbol. DTensor refuses item() in inference mode.
  c10::SymInt bins = at::_local_scalar_dense(BinsNeeded::call(input, minlength)).toSymInt();
  TORCH_CHECK_VALUE(bins.sym_ge(0).expect_true(__FILE__, __LINE__), kBincount,
                    ": input holds the id ", bins,
                    ", but ids must not be negative unless size is given");
  return bins;
}

Size read_size(const at::Tensor& input, const at::Tensor& size) {
  // torch.ops passes None to the tensor overloads as an undefined tensor.
  if (!size.defined()) return std::nullopt;
  check_ids(input);
  check_tensor(kBincount, {size, "size"}, Dtypes<int32_t, int64_t>());
  TORCH_CHECK_VALUE(size.dim() == 0, kBincount, ": size has shape ", size.sym_sizes(),
                    ", but must be an int or a 0-d tensor");
  TORCH_CHECK_VALUE(size.is_cpu() || size.device() == input.device(), kBincount, ": size is on ",
                    size.device(), ", but must be on the CPU or on the device of input, ",
                    input.device());
  TORCH_CHECK_VALUE(!size.key_set().has(c10::DispatchKey::FuncTorchBatched), kBincount,
                    ": size is batched, but must be the same for the whole batch");
  if (!size.key_set().has(c10::DispatchKey::Python)) {
    BinsNeeded::check_capture(size.device());
    return size.item().toSymInt();
  }
  // A DTensor would give this rank's part of a pending reduction, but BinsNeeded completes it.
  const at::Tensor one_more = BinsNeeded::call(size, 0);
  return at::_local_scalar_dense(one_more.sub(one_more.clamp(0, 1))).toSymInt();
}

at::Tensor count(const at::Tensor& input, const Weights& weights, c10::SymInt minlength, Size size,
                 Dim dim, Dtype dtype) {
  check_options(input, weights, minlength, size, dim, dtype);
  if (!size && !has_weights(weights) && !dim && !dtype && input.is_cpu() &&
      !at::isTensorSubclassLike(input) && input.numel() >= 16 * kGuessedBins) {
    if (at::Tensor counts = IfSmall::call(input, minlength.expect_int()); counts.defined())
      return counts;
  }
  return Bincount::call(input, weights, settle_bins(input, minlength, size), dim, dtype);
}

at::Tensor& count_out(const at::Tensor& input, const Weights& weights, c10::SymInt minlength,
                      Size size, Dim dim, at::Tensor& out, Dtype dtype) {
  check_options(input, weights, minlength, size, dim, dtype);
  dtype = sum_dtype_for(kBincount, natural_dtype(weights), dtype, out);
  return Bincount::call_with_out(input, weights, settle_bins(input, minlength, size), dim, dtype,
                                 out);
}

at::Tensor with_tensor_size(const at::Tensor& input, const Weights& weights, c10::SymInt minlength,
                            const at::Tensor& size, Dim dim, Dtype dtype) {
  return count(input, weights, minlength, read_size(input, size), dim, dtype);
}

at::Tensor& with_tensor_size_out(const at::Tensor& input, const Weights& weights,
                                 c10::SymInt minlength, const at::Tensor& size, Dim dim,
                                 at::Tensor& out, Dtype dtype) {
  return count_out(input, weights, minlength, read_size(input, size), dim, out, dtype);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(torch_ascend_ops, m) {
  const auto define = [&](const char* name, const char* size, const char* ending, auto kernel) {
    define_schema(m, name, "(Tensor input, Tensor? weights=None, SymInt minlength=0, *, ", size,
                  ", int? dim=None", ending);
    m.impl(name, kComposite, kernel);
    m.impl(name, c10::DispatchKey::FuncTorchBatchedDecomposition, kernel);
    if (std::string_view(name).ends_with("out"))
      m.impl(name, c10::DispatchKey::Functionalize, kernel);
  };
  const char* const plain = ", ScalarType? dtype=None) -> Tensor";
  const char* const with_out = ", Tensor(a!) out, ScalarType? dtype=None) -> Tensor(a!)";
  // torch.ops tries overloads in this order, and would read any one-element tensor as an int.
  define("bincount.tensor_size", "Tensor size", plain, TORCH_FN(with_tensor_size));
  define("bincount", "SymInt? size=None", plain, TORCH_FN(count));
  define("bincount.tensor_size_out", "Tensor size", with_out, TORCH_FN(with_tensor_size_out));
  define("bincount.out", "SymInt? size=None", with_out, TORCH_FN(count_out));
}

}  // namespace torch_ascend_ops::bincount
