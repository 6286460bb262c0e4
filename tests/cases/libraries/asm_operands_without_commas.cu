// about: nvcc accepts asm operands with no comma between them, and libcu++ 2.3 has such a statement.
// expect: compiles
// ptx-has: sub.s32
__global__ void subtract(int* out, int a, int b) { asm("sub.s32 %0, %1, %2;" : "=r"(*out) : "r"(a) "r"(b)); }
