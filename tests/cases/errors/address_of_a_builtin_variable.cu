// expect: error 2 has no address
__global__ void kernel(const uint3** out) { *out = &threadIdx; }
