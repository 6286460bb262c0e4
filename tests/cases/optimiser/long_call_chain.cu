// expect: compiles
// ptx-lacks: call
// ptx-has: 45150
template <int N> __device__ int sum(volatile int* log) { return (*log = N, sum<N - 1>(log) + N); }
template <> __device__ int sum<0>(volatile int*) { return 0; }
__global__ void kernel(int* out) { *out = sum<300>(out + 1); }
