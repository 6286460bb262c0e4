// expect: compiles
// ptx-has: nounroll
// The loop's remainder has the pragma. Its atomics cannot change what it loads, so several loads can be in flight.
__global__ void histogram(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[in[i] % 256], 1);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}
