// about: the 128-bit floating-point functions are refused.
// flags:
// arch: sm_100
// expect: error 6 __float128
#include <crt/device_fp128_functions.h>
__global__ void kernel(__float128* x) { *x = __nv_fp128_sqrt(*x); }
int main() {}
