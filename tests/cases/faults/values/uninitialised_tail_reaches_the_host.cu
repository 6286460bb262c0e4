// flags: -lineinfo -std=c++17
// expect: fault 5
// about: the input's last elements are never written, and their results are copied out.

__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x] + 1; }

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  int *in, *out, host[32];
  cudaMalloc(&in, sizeof host), cudaMalloc(&out, sizeof host);
  cudaMemcpy(in, cells, 30 * sizeof(int), cudaMemcpyDeviceToDevice);
  twice<<<1, 32>>>(in, out);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
}
