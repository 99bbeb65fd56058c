// The samplers as operators, with the arguments of torch's own. Only accelerate_torch calls them,
// and only for a chip and dtypes that have kernels.
#include <ATen/ExpandUtils.h>
#include <torch_npu/csrc/aten/NPUGeneratorImpl.h>

#include "common/bit_rows.h"
#include "npu/kernel.h"
#include "samplers/half_shares.h"
#include "samplers/private_aclnn.h"

namespace torch_ascend_ops::samplers {
namespace {

using Generator = std::optional<at::Generator>;

// Broadcast and contiguous, so that an element's draw does not depend on the layout.
std::vector<at::Tensor> broadcast_contiguous(const char* op, at::TensorList given) {
  std::vector<at::Tensor> plain;
  for (const at::Tensor& tensor : given) {
    check_same_device(op, {tensor, "an argument"}, {given[0], "the first"});
    check_same_dtype(op, {tensor, "an argument"}, {given[0], "the first"});
    plain.push_back(in_base_format(tensor));
  }
  plain = at::expand_outplace(plain);
  for (at::Tensor& tensor : plain) tensor = tensor.contiguous();
  return plain;
}

// Each call advances the offset by one step. An element counts its blocks in other counter bits.
at_npu::PhiloxNpuState advance(const Generator& given, c10::Device device) {
  constexpr uint64_t kSmallestStep = 4;
  auto* const generator = at::get_generator_or_default<at_npu::NPUGeneratorImpl>(
      given, at_npu::detail::getDefaultNPUGenerator(device.index()));
  const std::lock_guard lock(generator->mutex_);
  return generator->philox_npu_state(kSmallestStep);
}

at::Tensor draw(const char* op, const auto& aclnn, at::TensorList given,
                const Generator& generator) {
  const c10::DeviceGuard guard(given[0].device());
  const std::vector<at::Tensor> parameters = broadcast_contiguous(op, given);
  const at::Tensor out = at::empty(parameters[0].sizes(), parameters[0].options());
  if (out.numel() == 0) return out;

  const int64_t length = row_length(out), shape[] = {out.numel() / length, length};
  const at_npu::PhiloxNpuState state = advance(generator, out.device());
  npu::Call call;
  const auto describe = [&](const at::Tensor& tensor) { return call.describe(tensor, shape); };
  Draws draws{describe(parameters.front()),
              describe(parameters.back()),
              describe(out),
              0,
              0,
              nullptr,
              nullptr};
  if (state.captured_) {
    draws.offset = state.offset_intragraph_;
    draws.seed_at = call.describe_flat(*state.seed_.ptr);
    draws.offset_at = call.describe_flat(*state.offset_.ptr);
  } else {
    draws.seed = state.seed_.val;
    draws.offset = state.offset_.val;
  }
  call.run(aclnn, draws);
  return out;
}

at::Tensor gamma(const at::Tensor& concentration, Generator generator) {
  TORCH_CHECK_NOT_IMPLEMENTED(
      concentration.scalar_type() != at::kHalf,
      "_standard_gamma is not implemented for float16, because torch.distributions raises every "
      "sample to at least 6.1e-5. Use float32 parameters.");
  return draw("_standard_gamma", ACLNN(SampleGamma), concentration, generator);
}

at::Tensor dirichlet(const at::Tensor& concentration, Generator generator) {
  const c10::ScalarType dtype = concentration.scalar_type();
  const int64_t length = row_length(concentration);
  TORCH_CHECK_NOT_IMPLEMENTED(dtype != at::kHalf || length <= kMaxFloat16Shares,
                              "_sample_dirichlet is not implemented for more than ",
                              kMaxFloat16Shares,
                              " categories in "
                              "float16, which cannot hold such small shares, but got ",
                              length, ". Use float32 parameters.");
  const at::Tensor shares =
      draw("_sample_dirichlet", ACLNN(SampleDirichlet), concentration.to(at::kFloat), generator);
  return dtype == at::kFloat ? shares : round_shares(shares, dtype);
}

at::Tensor poisson(const at::Tensor& rate, Generator generator) {
  return draw("poisson", ACLNN(SamplePoisson), rate, generator);
}

at::Tensor binomial(const at::Tensor& count, const at::Tensor& prob, Generator generator) {
  return draw("binomial", ACLNN(SampleBinomial), {count, prob}, generator);
}

const at::Tensor& cauchy(const at::Tensor&, double median, double sigma, Generator generator,
                         const at::Tensor& out) {
  TORCH_CHECK(sigma > 0, "cauchy_ expects sigma > 0.0, but found sigma=", sigma);
  const at::Tensor like = at::empty(out.sizes(), out.options().dtype(at::kFloat));
  const at::Tensor samples = draw("cauchy_", ACLNN(SampleCauchy), like, generator);
  if (sigma != 1) samples.mul_(sigma);
  if (median != 0) samples.add_(median);
  return out.copy_(samples);
}

template <size_t... I>
at::Tensor differentiate(const char* op, const auto& aclnn, at::TensorList given) {
  const c10::DeviceGuard guard(given[0].device());
  const std::vector<at::Tensor> x = broadcast_contiguous(op, given);
  const at::Tensor out = at::empty(x[0].sizes(), x[0].options());
  if (out.numel() > 0) npu::call_flat(aclnn, out, x[I]...);
  return out;
}

at::Tensor gamma_gradient(const at::Tensor& concentration, const at::Tensor& sample) {
  return differentiate<0, 1>("_standard_gamma_grad", ACLNN(GammaGradient), {concentration, sample});
}

at::Tensor dirichlet_gradient(const at::Tensor& sample, const at::Tensor& concentration,
                              const at::Tensor& total) {
  TORCH_CHECK_NOT_IMPLEMENTED(
      !kHalves.contains(sample.scalar_type()),
      "The gradient of a Beta or Dirichlet sample is not implemented for ",
      dtype_name(sample.scalar_type()),
      ", because torch.distributions would round its digits away. Use float32 parameters.");
  return differentiate<0, 1, 2>("_dirichlet_grad", ACLNN(DirichletGradient),
                                {sample, concentration, total});
}

}  // namespace

TORCH_LIBRARY(_torch_ascend_samplers, m) {
  m.def("gamma", gamma);
  m.def("dirichlet", dirichlet);
  m.def("poisson", poisson);
  m.def("binomial", binomial);
  m.def(
      "cauchy(Tensor self, float median, float sigma, Generator? generator, Tensor(a!) out) -> "
      "Tensor(a!)",
      cauchy);
  m.def("gamma_gradient", gamma_gradient);
  m.def("dirichlet_gradient", dirichlet_gradient);
}

}  // namespace torch_ascend_ops::samplers
