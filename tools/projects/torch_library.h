#include <torch/library.h>

inline at::Tensor twice(const at::Tensor& input) { return input + input; }

TORCH_LIBRARY(example, library) { library.def("twice(Tensor input) -> Tensor"); }
TORCH_LIBRARY_IMPL(example, CUDA, library) { library.impl("twice", twice); }
