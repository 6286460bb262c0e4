// about: a recursive call that is left in would make the size of the kernel's stack unknown. nvcc -G leaves none.
// flags: --device-opt=0
// expect: compiles
// ptx-lacks: call
// ptx-has: 9;
__host__ __device__ constexpr unsigned bits(unsigned x) { return x == 1 ? 0 : 1 + bits(x / 2); }
template <unsigned Size> __global__ void kernel(unsigned* out) { *out = bits(Size / 2); }
template __global__ void kernel<1024>(unsigned*);
