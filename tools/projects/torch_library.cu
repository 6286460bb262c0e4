// All of libtorch's C++ interface, and an operator that only an included file registers.
#include <torch/torch.h>

#include "torch_library.h"
