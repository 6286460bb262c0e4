// expect: compiles
// ptx-has: +3584]
__global__ void kernel(const float* in, float* out, int row) {
  float total = 0;
  for (int i = 0; i < 8; i++) total += in[row * 1024 + i * 128 + int(threadIdx.x)];
  out[threadIdx.x] = total;
}
