// A PyTorch extension that uses type dispatch and a device lambda.
#include <torch/extension.h>

#include <ATen/OpMathType.h>
#include <ATen/native/cuda/Loops.cuh>

torch::Tensor swish(const torch::Tensor& input, double slope) {
  torch::Tensor output = torch::empty_like(input);
  auto iterator = at::TensorIteratorConfig().add_output(output).add_const_input(input).build();
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, input.scalar_type(), "swish", [&] {
    using wide_t = at::opmath_type<scalar_t>;
    auto beta = static_cast<wide_t>(slope);
    at::native::gpu_kernel(iterator, [=] GPU_LAMBDA(scalar_t value) -> scalar_t {
      wide_t x = value;
      return x / (wide_t(1) + ::exp(-beta * x));
    });
  });
  return output;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("swish", &swish); }
