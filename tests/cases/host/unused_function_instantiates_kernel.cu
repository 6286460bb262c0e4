// about: a header's unused function instantiates a kernel template, so the device code has that instance, as under nvcc.
// expect: compiles
// ptx-has: .entry _Z4fillIiEvPT_
// ptx-has: .entry _Z4fillIfEvPT_
// ptx-has: .entry _Z4fillIdEvPT_
#include "unused_function_instantiates_kernel.h"

__global__ void plain() {}
