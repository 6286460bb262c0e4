// expect: compiles
// ptx-has: cvta.const
// ptx-lacks: ld.const
__constant__ int substitutions[256];
__constant__ float samples[8192];

__global__ void differs_between_threads(int* data) { data[threadIdx.x] = substitutions[data[threadIdx.x] & 255]; }

__global__ void runs_over_a_large_table(float* sum, int count) {
  for (int i = 0; i < count; i++) *sum += samples[i];
}
