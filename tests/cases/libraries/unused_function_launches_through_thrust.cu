// about: a header's unused function calls Thrust, so the device code has Thrust's kernel, as under nvcc.
// expect: compiles
// ptx-has: for_each13static_kernel
#include "unused_function_launches_through_thrust.h"

__global__ void plain() {}
