// expect: error 3 cleanup
__device__ void release(int*);
__global__ void kernel() { int handle __attribute__((cleanup(release))) = 0; }
