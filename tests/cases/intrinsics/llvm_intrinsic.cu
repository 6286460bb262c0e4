// about: a function bound to an intrinsic that libdevice uses becomes its instruction.
// flags:
// expect: compiles
// ptx-has: rsqrt.approx.f32
__device__ float inverse_root(float) asm("llvm.nvvm.rsqrt.approx.f");
__global__ void kernel(float* x) { *x = inverse_root(*x); }
