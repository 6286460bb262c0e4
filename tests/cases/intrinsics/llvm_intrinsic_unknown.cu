// about: any other LLVM intrinsic is refused by name.
// flags:
// expect: error 5 llvm.nvvm.texsurf.handle.internal.p1i64
__device__ unsigned long long handle(void*) asm("llvm.nvvm.texsurf.handle.internal.p1i64");
__global__ void kernel(unsigned long long* x) { *x = handle(x); }
int main() {}
