// expect: compiles
// ptx-lacks: .nc
__device__ void step(const float* __restrict__ in, float* __restrict__ out) { out[threadIdx.x] = in[threadIdx.x ^ 1]; }

// The host may pass one buffer as both `first` and `last`.
__global__ void kernel(const float* first, float* middle, float* last) {
  step(first, middle);
  __syncthreads();
  step(middle, last);
}
