// expect: error 3 library::missing(int)
namespace library { __device__ int missing(int); }
__global__ void kernel(int* out) { *out = library::missing(1); }
